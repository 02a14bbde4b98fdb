//! The results of a `multi` constructor.

use crate::opts::generated_code::Length;
use alloc::vec::{self, Vec};
use core::{iter::Chain, option};

/// Most calls find nothing or one thing, and the list is moved after each. So it is small.
pub struct Matches<T> {
    first: Option<T>,
    more: Vec<T>,
}

impl<T> Default for Matches<T> {
    #[inline]
    fn default() -> Self {
        Self { first: None, more: Vec::new() }
    }
}

impl<T> Extend<T> for Matches<T> {
    #[inline]
    fn extend<I: IntoIterator<Item = T>>(&mut self, results: I) {
        for result in results {
            match self.first {
                None => self.first = Some(result),
                Some(_) => self.more.push(result),
            }
        }
    }
}

impl<T> Length for Matches<T> {
    #[inline]
    fn len(&self) -> usize {
        usize::from(self.first.is_some()) + self.more.len()
    }
}

impl<T> IntoIterator for Matches<T> {
    type Item = T;
    type IntoIter = Chain<option::IntoIter<T>, vec::IntoIter<T>>;

    #[inline]
    fn into_iter(self) -> Self::IntoIter {
        self.first.into_iter().chain(self.more)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        for count in 0..4 {
            let mut matches = Matches::default();
            matches.extend(0..count);
            assert_eq!(matches.len(), count);
            assert!(matches.into_iter().eq(0..count));
        }
    }
}
