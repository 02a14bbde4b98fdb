// The root of the crate `shiftfold`, which each series includes.

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));

mod analysis;
mod embedding;
mod glue;
mod passes;
#[cfg(not(feature = "without-speedups"))]
mod speedups;
#[cfg(feature = "tooling")]
#[doc(hidden)]
pub mod tooling;

pub use embedding::tuning::{host_tunings, tune_for_host};

/// The version of shiftfold. Stock Cranelift has no such constant.
///
/// Cargo only warns about a `[patch]` that it does not use. This line makes that an error:
///
/// ```ignore
/// const _: &str = cranelift_codegen::SHIFTFOLD_VERSION;
/// ```
pub const SHIFTFOLD_VERSION: &str = env!("SHIFTFOLD_VERSION");
