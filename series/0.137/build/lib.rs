// Written by `scripts/series generate`.
//! Stages cranelift-codegen 0.137 and compiles shiftfold's rules into it.

const RELEASE: &str = "0.137.5";
pub const SERIES: u16 = 137;

include!(concat!(env!("SHIFTFOLD_ROOT"), "/build/lib.rs"));
