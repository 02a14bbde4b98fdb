//! Our changes to the crates beside cranelift-codegen. Not a stable interface.
//!
//! They stand apart from its own, so that an edit to one of those does not build the assembler again.

pub mod assembler;
pub mod assembler_meta;
pub mod borrowed;
pub mod codegen_meta;

/// Where this crate's source is, which in a registry is anywhere.
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");
