//! cranelift-codegen-meta with more instructions and x86 settings.
#![allow(warnings, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));
