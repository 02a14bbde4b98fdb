// Written by `scripts/series generate`.
//! cranelift-assembler-x64-meta 0.135.12 with shiftfold's changes.
#![allow(warnings, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));
