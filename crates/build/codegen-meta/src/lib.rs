//! cranelift-codegen-meta with more instructions and x86 settings.
#![allow(warnings, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));

/// The path of the module that lists our changes, which the exporter compiles too.
pub const CHANGES_MODULE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/changes.rs");
