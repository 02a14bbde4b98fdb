//! A bit set with the methods of a hash set, for the values that are rematerialized.

use crate::entity::{EntityRef, EntitySet};

pub(crate) struct ValueSet<K: EntityRef>(EntitySet<K>);

impl<K: EntityRef> ValueSet<K> {
    pub(crate) fn with_capacity(keys: usize) -> Self {
        Self(EntitySet::with_capacity(keys))
    }

    #[inline]
    pub(crate) fn insert(&mut self, key: K) {
        self.0.insert(key);
    }

    #[inline]
    pub(crate) fn contains(&self, key: &K) -> bool {
        self.0.contains(*key)
    }
}
