//! Constants that a rule has tested to be one bit or a run of ones.
//!
//! Such a constant has a few dozen values, but a solver sees 2^64 and a circuit that counts bits.
//! So a claim says that it is a shift by a new small variable, and has that in place of the counts.

use std::collections::HashMap;

use shiftfold_semantics::Term;

#[derive(Default)]
pub(super) struct Shapes {
    pub(super) equations: Vec<Term>,
    counts: HashMap<Term, Term>,
}

impl Shapes {
    /// The shapes that `facts` plainly give to the constants in `counted`.
    pub(super) fn new(counted: &[Term], facts: Term) -> Self {
        let mut shapes = Self::default();
        let is_known = |fact: Term| facts & fact == facts;
        for (index, &word) in counted.iter().enumerate() {
            let (width, one) = (word.like(word.width().into()), word.like(1));
            let variable = |bits| Term::var(&format!("shape{index}w{bits}"), bits).zext(word.width());
            if is_known(is_power_of_two(word)) {
                let place = variable(word.width().ilog2());
                shapes.equations.push(word.equals(one.shl(place)));
                shapes.replace(word.ctz(), place);
                shapes.replace(word.clz(), width - one - place);
            } else if let Some(low) = [word, !word].into_iter().find(|&low| is_known((low & (low + one)).is_zero())) {
                let length = variable(word.width().ilog2() + 1);
                shapes.equations.extend([length.ule(width), low.equals(!Term::ones(word.width()).shl(length))]);
                shapes.replace((!low).ctz(), length);
                shapes.replace(low.clz(), width - length);
            }
        }
        shapes
    }

    /// A count does not stay in one piece, so this replaces each of its digits.
    fn replace(&mut self, count: Term, value: Term) {
        for (old, new) in count.lanes(1).into_iter().zip(value.lanes(1)).filter(|(old, _)| old.as_const().is_none()) {
            self.counts.extend([(old, new), (!old, !new)]);
        }
    }

    /// A term that equals `term`, given the equations.
    pub(super) fn simplify(&self, term: Term) -> Term {
        if self.counts.is_empty() { term } else { term.substitute(&self.counts) }
    }
}

pub(crate) fn is_power_of_two(word: Term) -> Term {
    word.is_nonzero() & (word & (word - word.like(1))).is_zero()
}
