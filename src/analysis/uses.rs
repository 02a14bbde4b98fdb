//! Counts the uses of each value.

use crate::entity::SecondaryMap;
use crate::ir::{Function, Inst, Value};
use core::ops::{Index, IndexMut};

/// For each value, how often it is an operand, and a note `T` on its users.
pub(crate) struct Uses<T: Clone>(SecondaryMap<Value, Used<T>>);

#[derive(Clone, Copy, Default)]
pub(crate) struct Used<T> {
    pub(crate) count: u32,
    pub(crate) note: T,
}

impl<T: Clone + Default> Uses<T> {
    /// With nothing counted yet.
    pub(crate) fn new(func: &Function) -> Self {
        let mut uses = SecondaryMap::new();
        // With room for the values that rules build.
        uses.resize(func.dfg.num_values() * 5 / 4);
        Self(uses)
    }

    /// Counts a whole function. `note` sees each use, with its user and the operand.
    pub(crate) fn of(func: &Function, note: impl Fn(&mut T, Inst, Value)) -> Self {
        let mut uses = Self::new(func);
        for block in func.layout.blocks() {
            for user in func.layout.block_insts(block) {
                uses.add(func, user, |noted, value| note(noted, user, value));
            }
        }
        uses
    }

    /// Counts the operands of `user`.
    #[inline]
    pub(crate) fn add(&mut self, func: &Function, user: Inst, note: impl Fn(&mut T, Value)) {
        func.dfg.inst_values(user).for_each(|value| {
            let used = &mut self[value];
            used.count += 1;
            note(&mut used.note, value);
        });
    }
}

impl<T: Clone> Index<Value> for Uses<T> {
    type Output = Used<T>;

    #[inline]
    fn index(&self, value: Value) -> &Used<T> {
        &self.0[value]
    }
}

impl<T: Clone> IndexMut<Value> for Uses<T> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Used<T> {
        &mut self.0[value]
    }
}
