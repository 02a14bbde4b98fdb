//! What CLIF and x86-64 instructions mean, as terms that an SMT solver can decide.
//!
//! The rule prover and the machine-code validator share these definitions.
//!
//! Not a stable interface: it serves the `shiftfold` command.
//!
//! ```
//! use std::time::Duration;
//! use shiftfold_semantics::{Answer, Solver, SolverConfig, Term};
//!
//! let (x, n) = (Term::var("x", 64), Term::var("n", 6));
//! let claim = x.lshr(n).shl(n).equals(x & Term::ones(64).shl(n));
//! let mut solver = Solver::new(&SolverConfig::find(None)?);
//! assert_eq!(solver.check(!claim, Duration::from_secs(60))?, Answer::Unsat);
//! # Ok::<(), shiftfold_semantics::SolverError>(())
//! ```

mod bits;
pub mod clif;
mod lanes;
mod solver;
mod term;
pub mod x86;

pub use bits::{Bits, Model};
pub use solver::{Answer, Solver, SolverConfig, SolverError, end_with_parent};
pub use term::{Term, with_fresh_terms};
