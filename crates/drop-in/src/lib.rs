//! Takes the name `cranelift-codegen`, so that one `[patch.crates-io]` line switches a whole build over.
#![no_std]

pub use shiftfold::*;
