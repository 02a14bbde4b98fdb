// Written by `scripts/series generate`.
//! Stages cranelift-codegen 0.139 and compiles shiftfold's rules into it.

const RELEASE: &str = "0.139.1";
pub const SERIES: u16 = 139;

include!(concat!(env!("SHIFTFOLD_ROOT"), "/build/lib.rs"));
