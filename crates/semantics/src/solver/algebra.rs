//! Refutes formulas over the integers, where products and divisions are not circuits.

use std::time::{Duration, Instant};

use super::split::{Case, Split};
use super::{Answer, SPLIT_DEPTH, Solver, SolverError, Theory, share_of};
use crate::Term;
use crate::term::{Graph, with_scratch_terms};

/// The integers settle a query soon, or not at all.
const LINEAR_ATTEMPT: Duration = Duration::from_secs(3);
const NONLINEAR_ATTEMPT: Duration = Duration::from_secs(20);
/// How many signs and choices within factors are fixed in turn.
const SIGN_DEPTH: u32 = 4;

impl Solver {
    /// Whether `formula` divides by a constant, and is unsatisfiable over the integers.
    pub(super) fn refutes_division(&mut self, formula: Term, deadline: Instant) -> Result<bool, SolverError> {
        Ok(Graph::new(formula).divides_by_a_constant()
            && self.refutes_choices(Case::new(formula), SPLIT_DEPTH, share_of(deadline, 2, LINEAR_ATTEMPT))?)
    }

    fn refutes_choices(&mut self, case: Case, depth: u32, deadline: Instant) -> Result<bool, SolverError> {
        match case.split_on_choice().filter(|_| depth > 0) {
            Some(split) => every_case(&split, |case| self.refutes_choices(case, depth - 1, deadline)),
            None => self.refutes_over_integers(case, deadline),
        }
    }

    /// Whether `formula` multiplies unknowns, and is unsatisfiable as a claim about polynomials.
    pub(crate) fn refutes_products(&mut self, formula: Term, deadline: Instant) -> Result<bool, SolverError> {
        if !Graph::new(formula).is_algebraic() {
            return Ok(false);
        }
        let (case, deadline) = (Case::new(formula).resolved(), share_of(deadline, 2, Duration::MAX));
        // What a shift gives may not matter, and then one query does for all its amounts.
        Ok(case.split().is_some() && self.refutes_over_integers(case, share_of(deadline, 4, LINEAR_ATTEMPT))?
            || self.refutes_polynomials(case, SIGN_DEPTH, deadline)?)
    }

    fn refutes_polynomials(&mut self, case: Case, depth: u32, deadline: Instant) -> Result<bool, SolverError> {
        let case = case.resolved();
        if case.is_refuted() || Graph::new(case.whole()).cancels_to_false() {
            return Ok(true);
        }
        if Instant::now() >= deadline {
            return Ok(false);
        }
        if let Some(split) = case.split() {
            return every_case(&split, |case| self.refutes_polynomials(case, depth, deadline));
        }
        match case.split_within_factors().filter(|_| depth > 0) {
            Some(split) => every_case(&split, |case| self.refutes_polynomials(case, depth - 1, deadline)),
            None => self.refutes_over_integers(case, share_of(deadline, 1, NONLINEAR_ATTEMPT)),
        }
    }

    fn refutes_over_integers(&mut self, case: Case, deadline: Instant) -> Result<bool, SolverError> {
        Ok(self.config.dialect.has_integers()
            && self.ask_in(Theory::Integers, case.whole(), deadline)? == Answer::Unsat)
    }
}

fn every_case(split: &Split, mut test: impl FnMut(Case) -> Result<bool, SolverError>) -> Result<bool, SolverError> {
    for value in split.values() {
        if !with_scratch_terms(|| test(split.case(value)))? {
            return Ok(false);
        }
    }
    Ok(true)
}
