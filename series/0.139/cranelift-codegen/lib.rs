// Written by `scripts/series generate`.
//! shiftfold under the name cranelift-codegen, for a patch line.
#![no_std]

pub use shiftfold::*;
