// Written by `scripts/series generate`.
//! cranelift-interpreter 0.137.1 with shiftfold's changes.
#![allow(warnings, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));
