//! Takes the name `cranelift-assembler-x64`. Winch hands that crate's instructions to `cranelift-codegen`,
//! so the two have to be patched together.
#![no_std]

pub use shiftfold_assembler::*;
