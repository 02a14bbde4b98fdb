//! The values that an instruction uses.

use crate::ir::Value;
use core::slice::Iter;

/// Only a branch has more than its arguments, and needs the long chain of adapters `B`.
pub(crate) enum InstValues<'a, B> {
    Arguments(Iter<'a, Value>),
    OfBranch(B),
}

impl<B: Iterator<Item = Value>> Iterator for InstValues<'_, B> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        match self {
            Self::Arguments(values) => values.next().copied(),
            Self::OfBranch(values) => out_of_line(|| values.next()),
        }
    }

    #[inline]
    fn fold<T, F: FnMut(T, Value) -> T>(self, start: T, step: F) -> T {
        match self {
            Self::Arguments(values) => values.copied().fold(start, step),
            Self::OfBranch(values) => out_of_line(|| values.fold(start, step)),
        }
    }
}

impl<B: DoubleEndedIterator<Item = Value>> DoubleEndedIterator for InstValues<'_, B> {
    #[inline]
    fn next_back(&mut self) -> Option<Value> {
        match self {
            Self::Arguments(values) => values.next_back().copied(),
            Self::OfBranch(values) => out_of_line(|| values.next_back()),
        }
    }
}

/// Keeps the common case small enough to inline.
#[inline(never)]
fn out_of_line<T>(work: impl FnOnce() -> T) -> T {
    work()
}
