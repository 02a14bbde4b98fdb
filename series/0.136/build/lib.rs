// Written by `scripts/series generate`.
//! Stages cranelift-codegen 0.136 and compiles shiftfold's rules into it.

const RELEASE: &str = "0.136.7";
pub const SERIES: u16 = 136;

include!(concat!(env!("SHIFTFOLD_ROOT"), "/build/lib.rs"));
