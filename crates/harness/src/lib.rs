//! Compiles CLIF with stock Cranelift and with shiftfold, and runs the result where it can do no
//! harm.
//!
//! Functions, types and values are stock `cranelift-codegen`'s throughout.
//!
//! ```
//! use cranelift_codegen::data_value::DataValue;
//! use shiftfold_harness::{ClifFile, Compiler, DEFAULT_TIMEOUT, Outcome, Program, Target, sandbox};
//!
//! let file = ClifFile::parse(
//!     "example",
//!     "function %double(i32) -> i32 {
//!      block0(v0: i32):
//!          v1 = iadd v0, v0
//!          return v1
//!      }",
//! )?;
//! let function = &file.functions[0].ir;
//! let target = Target::host(&Default::default());
//! let compiled = Compiler::ours().compile(function, &target)?;
//! if target.runnable().is_ok() {
//!     let program = Program::link([(function, Some(&compiled))]);
//!     let outcomes = sandbox(DEFAULT_TIMEOUT, 1, |sandbox, _| {
//!         sandbox.call(&program, 0, &[DataValue::I32(21)], 0)
//!     });
//!     assert_eq!(outcomes, [Ok(Outcome::Returned(vec![DataValue::I32(42)]))]);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compile;
mod execute;
mod input;
mod interpret;
mod panic;
mod parallel;
mod target;

pub mod compare;
pub mod filetest;

pub use compile::{CompileError, Compiled, Compiler, Optimized, RuleSet, UnknownRule};
pub use cranelift_codegen::settings::OptLevel;
pub use execute::{DEFAULT_TIMEOUT, Outcome, Program, Sandbox, sandbox, show_values};
pub use input::{ClifFile, ClifFunction, Expected, InputError, RunLine, find_files, load, parse_arguments};
pub use panic::catch_panic;
pub use parallel::{parallel_for_each, parallel_map};
pub use shiftfold::tooling::{RULES, Rule};
pub use target::{Cpu, Target, TargetOptions};
