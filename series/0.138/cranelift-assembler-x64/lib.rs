// Written by `scripts/series generate`.
//! shiftfold-assembler under the name cranelift-assembler-x64, for a patch line.
#![no_std]

pub use shiftfold_assembler::*;
