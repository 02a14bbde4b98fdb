//! cranelift-assembler-x64, generated from the longer instruction list.
#![no_std]
#![allow(warnings, clippy::all)]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));
