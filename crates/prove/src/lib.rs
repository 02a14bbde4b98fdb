//! Proves ISLE rules with an SMT solver, from the source that is compiled.
//!
//! Not a stable interface: it serves the `shiftfold` command.
//!
//! ```no_run
//! use shiftfold_prove::{Options, Prover};
//!
//! let mut options = Options::default();
//! options.names = vec!["shift_pairs".into()];
//! for proof in Prover::new(&options)?.run(|_| {})? {
//!     assert!(proof.is_accepted(), "{proof:?}");
//! }
//! # Ok::<(), anyhow::Error>(())
//! ```

mod counterexample;
mod explore;
mod goals;
mod isle;
mod judge;
mod models;
mod prover;
mod report;
mod run;
mod spec;

// Cranelift's macro of helpers, which the tests expand, looks for this.
#[cfg(test)]
use cranelift_codegen::ir;
pub use prover::{Options, Prover, Rules};
pub use report::{Binding, Counterexample, Proof, Verdict};
