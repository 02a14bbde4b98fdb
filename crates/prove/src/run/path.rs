//! The choices that a run has made, and what it knows because of them.

use rustc_hash::FxHashMap;

use shiftfold_semantics::{Model, Term};

use super::shapes::Shapes;
use super::{Fault, Run, Step, Stop};
use crate::judge::{Claim, Finding};

/// A depth-first walk over choices, by replay.
#[derive(Default)]
pub(crate) struct Trail {
    /// The option taken at each choice, and how many there are.
    choices: Vec<(usize, usize)>,
    position: usize,
    /// Before this position a run only repeats an earlier one.
    new_from: usize,
}

impl Trail {
    pub(crate) fn choose(&mut self, options: usize) -> usize {
        if options == 1 {
            return 0;
        }
        if self.position == self.choices.len() {
            self.choices.push((0, options));
        }
        let (taken, expected) = self.choices[self.position];
        assert_eq!(options, expected, "a replay meets the same choices");
        self.position += 1;
        taken
    }

    /// True in one run and false in a later one.
    pub(crate) fn flip(&mut self) -> bool {
        self.choose(2) == 0
    }

    /// Prepares the next run, if any choice is left.
    pub(crate) fn advance(&mut self) -> bool {
        while let Some((taken, options)) = self.choices.pop() {
            if taken + 1 < options {
                self.choices.push((taken + 1, options));
                (self.position, self.new_from) = (0, self.choices.len());
                return true;
            }
        }
        false
    }
}

#[derive(Default)]
pub(crate) struct Path {
    assumptions: Vec<Term>,
    /// The conditions taken inside the pure helpers that are running, and their own trails. They
    /// end with the helper, whose outcomes are merged.
    pub(super) guards: Vec<Term>,
    pub(super) merges: Vec<Trail>,
    /// Variables found to equal a term. No such term mentions one of them.
    definitions: FxHashMap<Term, Term>,
    /// The other equalities that are assumed. A goal is often plain once it has the right for the left.
    equalities: Vec<(Term, Term)>,
    variables: Vec<Term>,
    /// The constants whose bits have been counted.
    pub(crate) counted: Vec<Term>,
    /// When a displacement has not overflowed, its extension, and the sum that this then equals.
    pub(crate) widened: Vec<(Term, (Term, Term))>,
}

impl Path {
    /// A new variable. Runs that make the same choices get the same ones.
    pub(crate) fn variable(&mut self, width: u32) -> Term {
        let variable = Term::var(&format!("v{}w{width}", self.variables.len()), width);
        self.variables.push(variable);
        variable
    }

    pub(crate) fn assume(&mut self, fact: Term) -> Step<()> {
        match self.decided(fact) {
            Some(true) => {}
            Some(false) if self.guards.is_empty() => return Err(Stop::NoMatch),
            _ => self.assumptions.push(fact),
        }
        Ok(())
    }

    /// Assumes `a == b`, by eliminating a variable where it can.
    pub(crate) fn equate(&mut self, a: Term, b: Term) -> Step<()> {
        let (a, b) = (self.resolve(a), self.resolve(b));
        if a == b || self.solve(a, b) || self.solve(b, a) {
            return Ok(());
        }
        self.equalities.extend(a.as_const().is_none().then_some((a, b)));
        self.assume(a.equals(b))
    }

    /// Solves `side == value` if `side` is a variable, its complement or its low bits.
    fn solve(&mut self, side: Term, value: Term) -> bool {
        let [variable] = side.variables()[..] else { return false };
        if variable.width() < side.width() || value.variables().contains(&variable) {
            return false;
        }
        let solution = if side == variable {
            value
        } else if side == !variable {
            !value
        } else if side == variable.low(side.width()) {
            self.variable(variable.width() - side.width()).concat(value)
        } else {
            return false;
        };
        let new = FxHashMap::from_iter([(variable, solution)]);
        self.definitions.values_mut().for_each(|term| *term = term.substitute(&new));
        self.definitions.extend(new);
        true
    }

    /// `term` without the variables that have been eliminated.
    pub(crate) fn resolve(&self, term: Term) -> Term {
        if self.definitions.is_empty() { term } else { term.substitute(&self.definitions) }
    }

    /// Gives every variable so far its value in `model`.
    pub(crate) fn fix(&mut self, model: &Model) {
        let value = |&variable| (variable, Term::from_bits(self.resolve(variable).eval(model)));
        self.definitions = self.variables.iter().map(value).collect();
    }

    /// `condition`, which has just been proved, or true if that proof holds for the rest of the run.
    pub(crate) fn once_proved(&self, condition: Term) -> Term {
        if self.guards.is_empty() { Term::bool(true) } else { condition }
    }

    /// Whether `condition` is plainly true or false here.
    pub(crate) fn decided(&self, condition: Term) -> Option<bool> {
        let holds = |fact| self.assumptions.contains(&fact) || self.guards.contains(&fact);
        (condition.as_bool())
            .or_else(|| holds(condition).then_some(true))
            .or_else(|| holds(!condition).then_some(false))
    }
}

impl Run<'_> {
    /// Goes on with `condition` true, and in another run with it false.
    pub(crate) fn branch(&mut self, condition: Term) -> bool {
        if let Some(holds) = self.path.decided(condition) {
            return holds;
        }
        let (holds, facts) = match self.path.merges.last_mut() {
            Some(trail) => (trail.flip(), &mut self.path.guards),
            None => (self.trail.flip(), &mut self.path.assumptions),
        };
        facts.push(if holds { condition } else { !condition });
        holds
    }

    /// Proves that `goal` holds here. `problem` says what it means if it does not.
    pub(crate) fn require(&mut self, goal: Term, problem: impl FnOnce() -> String) -> Step<()> {
        if self.path.decided(goal) == Some(true) {
            return Ok(());
        }
        self.link()?;
        if self.trail.position < self.trail.new_from {
            return Ok(());
        }
        let claim = self.claim(goal);
        match self.judge.decide(&claim, self.subject_type()).map_err(Stop::Solver)? {
            Finding::Holds | Finding::Unknown => Ok(()),
            Finding::Fails(model) => Err(Stop::Refuted(Box::new(Fault { problem: problem(), model, mismatch: None }))),
        }
    }

    /// Proves that `actual` equals `expected`, `lane_bits` at a time.
    pub(crate) fn require_equal(
        &mut self,
        (actual, expected): (Term, Term),
        lane_bits: u32,
        problem: &str,
    ) -> Step<()> {
        for (a, b) in actual.lanes(lane_bits).into_iter().zip(expected.lanes(lane_bits)) {
            let mut outcome = self.require(a.equals(b), || problem.to_owned());
            if let Err(Stop::Refuted(fault)) = &mut outcome {
                fault.mismatch = Some((actual, expected));
            }
            outcome?;
        }
        Ok(())
    }

    /// Proves that no input gets here.
    pub(crate) fn forbid<T>(&mut self, problem: impl Into<String>) -> Step<T> {
        self.require(Term::bool(false), || problem.into())?;
        Err(Stop::Unreachable)
    }

    /// That what is known here implies `goal`.
    pub(crate) fn claim(&self, goal: Term) -> Claim {
        let facts = || self.path.assumptions.iter().chain(&self.path.guards).copied();
        let all = Term::all(facts());
        let shapes = Shapes::new(&self.path.counted, all);
        let plain = |term| self.path.resolve(shapes.simplify(term));
        // Sums that stay whole cancel without the solver.
        let exact = self.path.widened.iter().filter(|(fits, _)| all & *fits == all);
        let sums = FxHashMap::from_iter(exact.map(|&(_, (extended, sum))| (plain(extended), plain(sum))));
        let equalities = FxHashMap::from_iter(self.path.equalities.iter().map(|&(a, b)| (plain(a), plain(b))));
        Claim {
            facts: shapes.equations.iter().map(|&fact| self.path.resolve(fact)).chain(facts().map(plain)).collect(),
            bounds: self.constant_bounds().map(|bound| self.path.resolve(bound)).collect(),
            goal: [equalities, sums].iter().filter(|map| !map.is_empty()).fold(plain(goal), Term::substitute),
        }
    }
}
