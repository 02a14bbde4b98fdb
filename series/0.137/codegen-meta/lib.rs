// Written by `scripts/series generate`.
//! cranelift-codegen-meta 0.137.5 with shiftfold's changes.
#![allow(warnings, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));
