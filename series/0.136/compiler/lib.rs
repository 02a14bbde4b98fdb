// Written by `scripts/series generate`.
//! cranelift-codegen 0.136 with LLVM's shift folds and x86-64 selections.
//!
//! It adds [`tune_for_host`], [`host_tunings`] and [`SHIFTFOLD_VERSION`] to Cranelift's interface.
#![no_std]

include!(concat!(env!("SHIFTFOLD_ROOT"), "/src/lib.rs"));
