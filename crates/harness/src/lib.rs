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
//! What these pages show follows semantic versioning. Hidden items serve shiftfold's own tools, and may
//! change in any release.

#![warn(missing_docs)]

mod compile;
mod execute;
mod input;
mod interpret;
mod panic;
mod parallel;
mod target;

pub mod compare;
#[doc(hidden)]
pub mod filetest;

pub use compile::{RuleSet, UnknownRule};
pub use cranelift_codegen;
pub use cranelift_codegen::settings::OptLevel;
pub use input::{ClifFile, InputError, load};
use internals::*;
pub use target::{Cpu, Target, TargetError, TargetOptions};

/// What shiftfold's own tools build on. Not a stable interface.
#[doc(hidden)]
pub mod internals {
    pub use shiftfold::tooling::{RULES, Rule};

    pub use crate::compile::{CompileError, Compiled, Compiler, Length, Optimized};
    pub use crate::execute::{DEFAULT_TIMEOUT, Outcome, Program, Sandbox, sandbox, show_values};
    pub use crate::filetest;
    pub use crate::input::{ClifFunction, Expected, RunLine, find_files, parse_arguments};
    pub use crate::panic::catch_panic;
    pub use crate::parallel::{parallel_for_each, parallel_map};
}
