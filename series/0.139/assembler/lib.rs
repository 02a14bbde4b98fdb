// Written by `scripts/series generate`.
//! cranelift-assembler-x64 0.139.1 with shiftfold's changes.
#![no_std]
#![allow(warnings, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));
