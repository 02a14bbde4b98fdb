//! Choices among a few concrete things, put off until something depends on them.

use super::{Step, Stop, Trail};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Unknown(usize);

enum Entry<T> {
    Among(Vec<T>),
    SameAs(Unknown),
}

pub(crate) struct Unknowns<T>(Vec<Entry<T>>);

impl<T> Default for Unknowns<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> Unknowns<T> {
    pub(crate) fn among(&mut self, candidates: impl Into<Vec<T>>) -> Unknown {
        self.0.push(Entry::Among(candidates.into()));
        Unknown(self.0.len() - 1)
    }

    fn find(&self, unknown: Unknown) -> (Unknown, &[T]) {
        match &self.0[unknown.0] {
            Entry::Among(candidates) => (unknown, candidates),
            Entry::SameAs(other) => self.find(*other),
        }
    }

    pub(crate) fn candidates(&self, unknown: Unknown) -> &[T] {
        self.find(unknown).1
    }

    pub(crate) fn known(&self, unknown: Unknown) -> Option<T> {
        match self.candidates(unknown) {
            [only] => Some(*only),
            _ => None,
        }
    }

    /// Whether the two are bound to be equal.
    pub(crate) fn are_same(&self, a: Unknown, b: Unknown) -> bool {
        self.find(a).0 == self.find(b).0 || self.known(a).is_some_and(|a| Some(a) == self.known(b))
    }

    /// Goes on with the candidates that pass `test`.
    pub(crate) fn keep(&mut self, unknown: Unknown, test: impl Fn(T) -> bool) -> Step<()> {
        let root = self.find(unknown).0;
        let Entry::Among(candidates) = &mut self.0[root.0] else { unreachable!("it is a root") };
        if !candidates.iter().any(|&candidate| test(candidate)) {
            return Err(Stop::NoMatch);
        }
        candidates.retain(|&candidate| test(candidate));
        Ok(())
    }

    /// Goes on with the candidates that pass `test`, and in another run with those that fail it.
    pub(crate) fn split(&mut self, trail: &mut Trail, unknown: Unknown, test: impl Fn(T) -> bool) -> Step<bool> {
        let candidates = self.candidates(unknown);
        let passing = candidates.iter().filter(|&&candidate| test(candidate)).count();
        let passes = passing > 0 && (passing == candidates.len() || trail.flip());
        self.keep(unknown, |candidate| test(candidate) == passes)?;
        Ok(passes)
    }

    /// Goes on with one candidate, and in other runs with each of the rest.
    pub(crate) fn decide(&mut self, trail: &mut Trail, unknown: Unknown) -> T {
        let (root, candidates) = self.find(unknown);
        let chosen = candidates[trail.choose(candidates.len())];
        if candidates.len() > 1 {
            self.0[root.0] = Entry::Among(vec![chosen]);
        }
        chosen
    }

    pub(crate) fn unify(&mut self, a: Unknown, b: Unknown) -> Step<()> {
        let ((a, _), (b, allowed)) = (self.find(a), self.find(b));
        if a != b {
            let allowed = allowed.to_vec();
            self.keep(a, |candidate| allowed.contains(&candidate))?;
            self.0[b.0] = Entry::SameAs(a);
        }
        Ok(())
    }
}
