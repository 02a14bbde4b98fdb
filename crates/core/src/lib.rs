//! Loads CLIF, compiles it with stock Cranelift and with shiftfold, runs it, interprets it and compares.
//!
//! Not a stable interface: all of shiftfold's tools build on it. `shiftfold-harness` shows the part that is promised.

#![warn(missing_docs)]

pub mod compare;
mod compat;
mod compile;
mod execute;
pub mod filetest;
mod input;
mod interpret;
mod interrupt;
mod panic;
mod parallel;
mod target;

pub use compat::stack_limit;
pub use compile::{
    CompileError, Compiled, Compiler, Length, Optimized, RuleSet, UnknownRule, known_bits, path_goes_by,
};
pub use cranelift_codegen;
pub use cranelift_codegen::settings::OptLevel;
pub use execute::{DEFAULT_TIMEOUT, JUNK, Loadable, Outcome, Program, Sandbox, sandbox, show_values};
pub use input::{ClifFile, ClifFunction, Expected, InputError, RunLine, find_files, load, load_all, parse_arguments};
pub use interrupt::{tidy_on_interrupt, uninterrupted};
pub use panic::catch_panic;
pub use parallel::{in_order, parallel_for_each, parallel_map};
pub use shiftfold::tooling::{RULES, Rule};
pub use target::{Cpu, Platform, Setting, Target, TargetError, TargetLine, TargetOptions};
