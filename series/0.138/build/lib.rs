// Written by `scripts/series generate`.
//! Stages cranelift-codegen 0.138 and compiles shiftfold's rules into it.

const RELEASE: &str = "0.138.2";
pub const SERIES: u16 = 138;

include!(concat!(env!("SHIFTFOLD_ROOT"), "/build/lib.rs"));
