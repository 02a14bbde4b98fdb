//! Proves that an integer function's x86-64 code means what its CLIF means. Of a loop, it covers the first turns.
//!
//! The CLIF and the bytes are executed symbolically from one initial state. The solver then looks
//! for an input on which they differ in results, final memory or traps.
//!
//! Not a stable interface: it serves the `shiftfold` command.

mod abi;
mod behaviour;
mod counterexample;
mod heap;
mod machine;
mod obligations;
mod oracle;
mod source;

use std::time::Duration;

use cranelift_codegen::ir::Function;
use serde::Serialize;
use shiftfold_core::{Compiled, Target};
use shiftfold_semantics::{Solver, SolverError, Term, with_fresh_terms};

pub use counterexample::{Argument, Counterexample, Region};

use abi::Abi;
use heap::Heap;
use oracle::Oracle;

/// What became of a function.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    /// The code and the CLIF agree on every input.
    Proved,
    /// The function has a loop. They agree on every run that ends soon, and there is such a run.
    Bounded {
        /// A run is covered if it goes back to the start of a loop at most this many times.
        turns: usize,
    },
    /// They differ.
    Refuted {
        /// An input on which they do.
        counterexample: Counterexample,
    },
    /// The function has a call or something else that is not modelled.
    Unsupported {
        /// What that is.
        reason: String,
    },
    /// The solver gave no answer in time.
    Undecided {
        /// What it left open.
        reason: String,
    },
}

/// Why a validation ends before its verdict.
enum Stop {
    Unsupported(String),
    Undecided(String),
    Solver(SolverError),
}

fn unsupported<T>(reason: impl ToString) -> Result<T, Stop> {
    Err(Stop::Unsupported(reason.to_string()))
}

/// Compares `compiled.bytes` with `function`, from which they were compiled for `target`.
///
/// The solver gets about `timeout` for the whole function.
pub fn validate(
    function: &Function,
    compiled: &Compiled,
    target: &Target,
    solver: &mut Solver,
    timeout: Duration,
) -> Result<Verdict, SolverError> {
    let mut oracle = Oracle::new(solver, timeout);
    match with_fresh_terms(|| compare(function, compiled, target, &mut oracle)) {
        Ok(verdict) => Ok(verdict),
        Err(Stop::Unsupported(reason)) => Ok(Verdict::Unsupported { reason }),
        Err(Stop::Undecided(reason)) => Ok(Verdict::Undecided { reason }),
        Err(Stop::Solver(error)) => Err(error),
    }
}

fn compare(function: &Function, compiled: &Compiled, target: &Target, oracle: &mut Oracle) -> Result<Verdict, Stop> {
    if !target.is_x86_64() {
        return unsupported("the target is not x86-64");
    }
    let abi = Abi::new(function, compiled, target)?;
    let mut heap = Heap::new(function, abi.stack_pointer, abi.slots.clone());
    let source = source::execute(function, &abi, &mut heap)?;
    let covered = source.defined & !source.unfinished;
    let is_whole = source.unfinished.as_bool() == Some(false);
    if !is_whole && oracle.find_in(covered, &heap)?.is_none() {
        return unsupported("the function has a loop, and no run of it is short enough to follow");
    }
    let machine = machine::execute(compiled, &abi, source.has_loop.then_some(covered), &mut heap, oracle)?;

    let mut open = None;
    for obligation in obligations::list(&source, &machine, &mut heap) {
        match oracle.find_in(Term::all([covered, obligation.broken]), &heap) {
            Ok(None) => {}
            Ok(Some(model)) => {
                return Ok(Verdict::Refuted { counterexample: Counterexample::new(&obligation, &abi, &heap, &model) });
            }
            // A later obligation may still be refuted.
            Err(Stop::Undecided(why)) => open = open.or(Some(format!("{}: {why}", obligation.subject))),
            Err(stop) => return Err(stop),
        }
    }
    let verdict = if is_whole { Verdict::Proved } else { Verdict::Bounded { turns: source::TURNS } };
    open.map_or(Ok(verdict), |why| Err(Stop::Undecided(why)))
}
