//! `cranelift-codegen` with LLVM's shift folds and x86-64 selections compiled in.
//!
//! The interface is Cranelift's, with three additions: [`tune_for_host`], [`host_tunings`] and [`SHIFTFOLD_VERSION`].
//! Most rules run only at `opt_level=speed` or `speed_and_size`.
#![no_std]

include!(concat!(env!("OUT_DIR"), "/upstream/src/lib.rs"));

mod amount_sums;
mod byte_provenance;
mod classes;
mod costs;
mod dead_stores;
mod glue;
#[cfg(feature = "tooling")]
#[doc(hidden)]
pub mod helper_calls;
mod known_bits;
mod lowering;
mod memory;
mod operand_orders;
mod reciprocals;
mod reported_flags;
mod sharing;
mod slot_alignment;
#[cfg(feature = "x86")]
mod sole_users;
mod speedups;
#[cfg(feature = "tooling")]
#[doc(hidden)]
pub mod tooling;
mod tuning;

pub use tuning::{host_tunings, tune_for_host};

/// The version of shiftfold. Stock Cranelift has no such constant.
///
/// Cargo only warns about a `[patch]` that it does not use. This line makes that an error:
///
/// ```ignore
/// const _: &str = cranelift_codegen::SHIFTFOLD_VERSION;
/// ```
pub const SHIFTFOLD_VERSION: &str = env!("CARGO_PKG_VERSION");
