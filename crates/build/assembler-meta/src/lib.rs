//! cranelift-assembler-x64-meta with more instructions.
#![allow(warnings, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));
