//! The solver, with one deadline for all of a function's questions.

use std::time::{Duration, Instant};

use shiftfold_semantics::{Answer, Model, Solver, Term};

use crate::Stop;
use crate::heap::Heap;

/// The time for a question whose answer only makes others easier.
const HINT_TIME: Duration = Duration::from_secs(1);

pub struct Oracle<'a> {
    solver: &'a mut Solver,
    timeout: Duration,
    start: Instant,
}

impl<'a> Oracle<'a> {
    pub fn new(solver: &'a mut Solver, timeout: Duration) -> Self {
        Self { solver, timeout, start: Instant::now() }
    }

    /// An input on which `condition` holds, if there is one.
    pub fn find(&mut self, condition: Term) -> Result<Option<Model>, Stop> {
        match self.check(condition, self.timeout)? {
            Answer::Sat(model) => Ok(Some(model)),
            Answer::Unsat => Ok(None),
            Answer::Unknown(_) if self.start.elapsed() >= self.timeout => {
                Err(Stop::Undecided(format!("timed out after {:?}", self.timeout)))
            }
            Answer::Unknown(why) => Err(Stop::Undecided(why)),
        }
    }

    /// The same, where one address holds one byte. That is costly to say, and most proofs do not need it.
    pub fn find_in(&mut self, condition: Term, heap: &Heap) -> Result<Option<Model>, Stop> {
        match self.find(condition)? {
            Some(_) => self.find(condition & heap.consistency()),
            None => Ok(None),
        }
    }

    /// The value of `term`, if it is quickly shown to have only one.
    pub fn constant(&mut self, term: Term) -> Result<Option<i64>, Stop> {
        let guess = term.eval(&Model::default());
        let answer = self.check(term.differs(Term::from_bits(guess)), HINT_TIME)?;
        Ok((answer == Answer::Unsat).then(|| guess.to_i128() as i64))
    }

    /// The values that `term` takes where `guard` holds, unless there are more than `limit`.
    pub fn values(&mut self, term: Term, mut guard: Term, limit: usize) -> Result<Option<Vec<u64>>, Stop> {
        if let Some(value) = term.as_u128() {
            return Ok(Some(vec![value as u64]));
        }
        let mut values = Vec::new();
        while let Some(model) = self.find(guard)? {
            if values.len() == limit {
                return Ok(None);
            }
            let value = term.eval(&model);
            values.push(value.to_u128() as u64);
            guard = Term::all([guard, term.differs(Term::from_bits(value))]);
        }
        Ok(Some(values))
    }

    fn check(&mut self, condition: Term, limit: Duration) -> Result<Answer, Stop> {
        let left = self.timeout.saturating_sub(self.start.elapsed());
        self.solver.check(condition, left.min(limit)).map_err(Stop::Solver)
    }
}
