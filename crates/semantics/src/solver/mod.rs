//! Decides formulas, with an SMT solver for whatever normalisation leaves.

mod algebra;
mod config;
mod process;
pub(crate) mod sample;
mod split;

use std::fmt;
use std::time::{Duration, Instant};

pub use config::SolverConfig;
pub(crate) use process::Theory;
#[cfg(test)]
pub(crate) use process::UNSETTLED;
pub use process::end_with_parent;
use process::{Failure, Process};
use split::Case;

use crate::term::{Graph, with_scratch_terms};
use crate::{Model, Term};

/// When this many cases in a row do not fold, the solver first gets the formula whole, briefly.
const PROBES: usize = 3;
const WHOLE_ATTEMPT: Duration = Duration::from_millis(500);
/// How many splits that only help the solver may be nested.
const SPLIT_DEPTH: u32 = 2;
/// Starting a query costs as much as solving an easy case.
const CASES_PER_QUERY: usize = 8;

/// Whether a formula can hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// It holds under this model, which has been checked by evaluation.
    Sat(Model),
    /// It holds for no input.
    Unsat,
    /// It was not decided, for this reason.
    Unknown(String),
}

/// The solver is missing or misbehaves.
#[derive(Clone, Debug)]
pub struct SolverError(String);

impl fmt::Display for SolverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SolverError {}

/// A connection to a solver. Its process starts when first needed and ends on drop.
pub struct Solver {
    config: SolverConfig,
    process: Option<Process>,
}

impl Solver {
    /// A connection to the solver that `config` names.
    pub fn new(config: &SolverConfig) -> Self {
        Self { config: config.clone(), process: None }
    }

    /// Decides whether the one-bit `formula` can be true, in about `timeout` at most.
    pub fn check(&mut self, formula: Term, timeout: Duration) -> Result<Answer, SolverError> {
        assert_eq!(formula.width(), 1, "only a condition can be checked");
        if formula.as_bool() == Some(false) {
            return Ok(Answer::Unsat);
        }
        let graph = Graph::new(formula);
        if let Some(model) = sample::find_model(&graph) {
            return Ok(Answer::Sat(model));
        }
        let deadline = Instant::now() + timeout.min(Duration::from_secs(u32::MAX.into()));
        match with_scratch_terms(|| self.search(formula, deadline))? {
            Answer::Sat(model) if graph.eval(&model).is_zero() => {
                Err(SolverError(format!("{} gave a model that does not satisfy the formula", self.config.describe())))
            }
            Answer::Unknown(_) if Instant::now() >= deadline => {
                Ok(Answer::Unknown(format!("timed out after {timeout:?}")))
            }
            answer => Ok(answer),
        }
    }

    fn search(&mut self, formula: Term, deadline: Instant) -> Result<Answer, SolverError> {
        if self.refutes_products(formula, deadline)? {
            return Ok(Answer::Unsat);
        }
        let case = Case::new(formula);
        let Some(split) = case.split() else {
            return self.ask(case.whole(), SPLIT_DEPTH, deadline);
        };
        let mut open = Vec::new();
        for (tried, value) in split.values().enumerate() {
            if !with_scratch_terms(|| split.case(value).folds(deadline)) {
                open.push(value);
            }
            // Where the cases do not fold, the shifts are often not the hard part.
            if tried + 1 == PROBES && open.len() == PROBES {
                match self.ask(case.whole(), 0, share_of(deadline, 8, WHOLE_ATTEMPT))? {
                    Answer::Unknown(_) => {}
                    answer => return Ok(answer),
                }
            }
        }
        let queries =
            open.chunks(CASES_PER_QUERY).map(|values| Term::any(values.iter().map(|&value| split.case(value).whole())));
        self.ask_each(queries, SPLIT_DEPTH, deadline)
    }

    /// Tries the formula whole, and if that is slow, its alternatives one by one, `depth` levels down.
    fn ask(&mut self, formula: Term, depth: u32, deadline: Instant) -> Result<Answer, SolverError> {
        if self.refutes_division(formula, deadline)? {
            return Ok(Answer::Unsat);
        }
        let has_time = deadline > Instant::now() + WHOLE_ATTEMPT;
        if let Some(alternatives) = split::alternatives(formula).filter(|_| depth > 0 && has_time) {
            let mut answer = self.ask_in(Theory::BitVectors, formula, share_of(deadline, 4, WHOLE_ATTEMPT))?;
            if matches!(answer, Answer::Unknown(_)) {
                // Alternatives that share their hard part are slower apart, so keep time in hand.
                answer = self.ask_each(alternatives, depth - 1, share_of(deadline, 2, Duration::MAX))?;
            }
            if !matches!(answer, Answer::Unknown(_)) {
                return Ok(answer);
            }
        }
        self.ask_in(Theory::BitVectors, formula, deadline)
    }

    /// Decides the disjunction of `formulas`.
    fn ask_each(
        &mut self,
        formulas: impl IntoIterator<Item = Term>,
        depth: u32,
        deadline: Instant,
    ) -> Result<Answer, SolverError> {
        for formula in formulas {
            match self.ask(formula, depth, deadline)? {
                Answer::Unsat => {}
                answer => return Ok(answer),
            }
        }
        Ok(Answer::Unsat)
    }

    /// Puts `formula` to the solver as it is.
    pub(crate) fn ask_in(&mut self, theory: Theory, formula: Term, deadline: Instant) -> Result<Answer, SolverError> {
        if formula.as_bool() == Some(false) {
            return Ok(Answer::Unsat);
        }
        let timed_out = Answer::Unknown("timed out".into());
        let Some(limit) = deadline.checked_duration_since(Instant::now()) else {
            return Ok(timed_out);
        };
        let mut process = match self.process.take() {
            Some(process) => process,
            None => Process::start(&self.config)?,
        };
        match process.check(&Graph::new(formula), theory, limit) {
            Ok(answer) => {
                self.process = Some(process);
                Ok(answer)
            }
            Err(Failure::TimedOut) => Ok(timed_out),
            Err(Failure::Broken(how)) => Err(SolverError(format!("the SMT solver {} {how}", self.config.describe()))),
        }
    }
}

/// A deadline for one attempt: a part of the time that is left, up to `limit`.
fn share_of(deadline: Instant, parts: u32, limit: Duration) -> Instant {
    let now = Instant::now();
    now + (deadline.saturating_duration_since(now) / parts).min(limit)
}
