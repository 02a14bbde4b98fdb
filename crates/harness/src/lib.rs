//! Compiles a function with stock Cranelift and with shiftfold, runs both where they can do no harm,
//! and checks them against Cranelift's interpreter.
//!
//! Start at [`compare::function`], or at [`load`] and [`compare::files`] for CLIF text. Functions and
//! types are those of stock [`cranelift_codegen`].
//!
//! ```
#![doc = include_str!("../examples/frontend.rs")]
//! ```
//!
//! What these pages show follows semantic versioning.

pub use shiftfold_core::cranelift_codegen;
#[doc(inline)]
pub use shiftfold_core::{
    ClifFile, Cpu, InputError, OptLevel, RuleSet, Target, TargetError, TargetOptions, UnknownRule, load,
};

/// A function before and after: compiled by both compilers, run, and judged against Cranelift's interpreter.
pub mod compare {
    #[doc(inline)]
    pub use shiftfold_core::compare::{
        Comparison, Listing, Mismatch, Options, Status, Timing, Verdict, files, function,
    };
}
