//! Carries `build/`, `isle/` and `src/` to the packages under `series/`, which each compile them for one Cranelift.
//!
//! Those cannot name the files by a relative path: `cargo vendor` and registries move each package apart.
//! Not a stable interface.

/// The folder that holds them.
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// shiftfold's own version.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// For a build script: lets its crate `include!` a file under `SHIFTFOLD_ROOT`.
pub fn announce() {
    println!("cargo::rustc-env=SHIFTFOLD_ROOT={ROOT}");
    println!("cargo::rerun-if-changed=build.rs");
}

// These are never compiled from here. They lead `cargo fmt` to the files.
#[cfg(any())]
#[path = "lib.rs"]
mod build;
#[cfg(any())]
#[path = "../src/lib.rs"]
mod compiler;
