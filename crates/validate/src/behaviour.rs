//! What a function does, over all of its paths at once.

use std::collections::BTreeMap;

use shiftfold_semantics::Term;

use crate::heap::Writes;

/// The effects that a caller can see. Each is guarded by the condition under which it happens.
pub struct Behaviour {
    /// When the function returns.
    pub returns: Term,
    /// What it returns then, extended as the signature asks. Empty if it never returns.
    pub results: Vec<Term>,
    /// When it traps, by Cranelift's number for the trap code.
    pub traps: BTreeMap<u8, Term>,
    pub writes: Writes,
}

impl Behaviour {
    pub fn new() -> Self {
        Self { returns: Term::bool(false), results: Vec::new(), traps: BTreeMap::new(), writes: Writes::default() }
    }

    pub fn add_return(&mut self, guard: Term, results: Vec<Term>) {
        self.returns = self.returns | guard;
        self.results = merge(guard, results, &self.results);
    }

    /// Traps where `condition` holds, and narrows `guard` to the rest.
    pub fn trap_if(&mut self, guard: &mut Term, condition: Term, code: u8) {
        let traps = self.trap(code) | (*guard & condition);
        self.traps.insert(code, traps);
        *guard = *guard & !condition;
    }

    pub fn trap(&self, code: u8) -> Term {
        self.traps.get(&code).copied().unwrap_or(Term::bool(false))
    }
}

/// `new` where `guard` holds, and elsewhere `old`, which is empty on the first path.
pub fn merge(guard: Term, mut new: Vec<Term>, old: &[Term]) -> Vec<Term> {
    for (new, old) in new.iter_mut().zip(old) {
        *new = guard.ite(*new, *old);
    }
    new
}
