// Written by `scripts/series generate`.
//! Stages cranelift-codegen 0.135 and compiles shiftfold's rules into it.

const RELEASE: &str = "0.135.12";
pub const SERIES: u16 = 135;

include!(concat!(env!("SHIFTFOLD_ROOT"), "/build/lib.rs"));
