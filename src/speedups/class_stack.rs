//! The values of an e-class that a pattern has yet to visit.

use crate::entity::packed_option::ReservedValue;
use crate::ir::Value;

/// An e-class has five nodes at most, so no more values than that ever wait.
const CAPACITY: usize = 8;

/// One is made for every operand that a rule looks at, so it has nothing to allocate or drop.
pub(crate) struct ClassStack {
    values: [Value; CAPACITY],
    len: usize,
}

impl Default for ClassStack {
    #[inline]
    fn default() -> Self {
        Self { len: 0, ..Self::of(Value::reserved_value()) }
    }
}

impl ClassStack {
    #[inline]
    pub(crate) fn of(class: Value) -> Self {
        Self { values: [class; CAPACITY], len: 1 }
    }

    #[inline]
    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The one value that waits, if there is only one.
    #[inline]
    pub(crate) fn only(&self) -> Option<Value> {
        (self.len == 1).then_some(self.values[0])
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.len = 0;
    }

    /// A value with no room is dropped, which can only cost a match.
    #[inline]
    pub(crate) fn push(&mut self, value: Value) {
        if let Some(slot) = self.values.get_mut(self.len) {
            *slot = value;
            self.len += 1;
        }
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<Value> {
        let value = *self.values.get(self.len.wrapping_sub(1))?;
        self.len -= 1;
        Some(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_value_that_had_room_comes_first() {
        let mut stack = ClassStack::of(Value::from_u32(0));
        (1..20).for_each(|index| stack.push(Value::from_u32(index)));
        assert!(core::iter::from_fn(|| stack.pop()).eq((0..8).rev().map(Value::from_u32)));
        assert!(stack.is_empty() && ClassStack::default().pop().is_none());
    }
}
