//! Cranelift's `ScopedHashMap` for keys that are dense, as elaboration's are.

use crate::ctxhash::NullCtx;
use crate::entity::{EntityRef, packed_option::ReservedValue};
use alloc::{vec, vec::Vec};
use core::marker::PhantomData;

/// An entry lasts until the scope that it was put in is left.
pub(crate) struct ScopedValues<K, V> {
    /// Each value with the number of its scope.
    entries: Vec<Option<(V, u32)>>,
    /// By number. No number is used again.
    is_open: Vec<bool>,
    open_scopes: Vec<u32>,
    key: PhantomData<K>,
}

impl<K: EntityRef + ReservedValue, V: Copy> ScopedValues<K, V> {
    pub(crate) fn with_capacity(keys: usize) -> Self {
        Self { entries: vec![None; keys], is_open: vec![true], open_scopes: vec![0], key: PhantomData }
    }

    pub(crate) fn depth(&self) -> usize {
        self.open_scopes.len() - 1
    }

    pub(crate) fn increment_depth(&mut self) {
        self.open_scopes.push(self.is_open.len() as u32);
        self.is_open.push(true);
    }

    pub(crate) fn decrement_depth(&mut self) {
        let scope = self.open_scopes.pop().expect("a scope is open");
        self.is_open[scope as usize] = false;
    }

    #[inline]
    pub(crate) fn get(&self, _: &NullCtx, key: &K) -> Option<&V> {
        let (value, scope) = self.entries.get(key.index())?.as_ref()?;
        self.is_open[*scope as usize].then_some(value)
    }

    #[inline]
    pub(crate) fn insert_if_absent(&mut self, context: &NullCtx, key: K, value: V) {
        self.insert_if_absent_with_depth(context, key, value, self.depth());
    }

    #[inline]
    pub(crate) fn insert_if_absent_with_depth(&mut self, context: &NullCtx, key: K, value: V, depth: usize) {
        if key.index() >= self.entries.len() {
            // Elaboration files each unused result under this key, and never asks for it.
            if key.is_reserved_value() {
                return;
            }
            self.entries.resize(key.index() + 1, None);
        }
        if self.get(context, &key).is_none() {
            self.entries[key.index()] = Some((value, self.open_scopes[depth]));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::StdRng;
    use crate::ir::Value;
    use crate::scoped_hash_map::ScopedHashMap;

    #[test]
    fn it_answers_as_cranelifts_map_does() {
        let mut random = StdRng::seed_from_u64(1);
        let (mut ours, mut theirs) = (ScopedValues::with_capacity(8), ScopedHashMap::with_capacity(8));
        ours.increment_depth();
        theirs.increment_depth();
        ours.insert_if_absent(&NullCtx, Value::reserved_value(), 0);
        assert_eq!(ours.entries.len(), 8);
        for step in 0..20_000 {
            let key = Value::from_u32(random.random_range(0..step / 20 + 1));
            match random.random_range(0..4) {
                0 if ours.depth() < 6 => {
                    ours.increment_depth();
                    theirs.increment_depth();
                }
                1 if ours.depth() > 1 => {
                    ours.decrement_depth();
                    theirs.decrement_depth();
                }
                _ => {
                    let depth = random.random_range(1..=ours.depth());
                    ours.insert_if_absent_with_depth(&NullCtx, key, step, depth);
                    theirs.insert_if_absent_with_depth(&NullCtx, key, step, depth);
                }
            }
            assert_eq!((ours.depth(), ours.get(&NullCtx, &key)), (theirs.depth(), theirs.get(&NullCtx, &key)));
        }
    }
}
