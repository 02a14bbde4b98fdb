//! The two orders in which a pattern may read the operands of a commutative instruction.

use crate::entity::packed_option::ReservedValue;
use crate::ir::Value;

/// One is made for every such instruction that a rule looks at, so it has nothing to allocate or drop.
pub(crate) struct OperandOrders {
    next: (Value, Value),
    left: u8,
}

impl OperandOrders {
    /// `(x, y)`, then `(y, x)`.
    #[inline]
    pub(crate) fn of(x: Value, y: Value) -> Self {
        Self { next: (x, y), left: 2 }
    }
}

impl Default for OperandOrders {
    #[inline]
    fn default() -> Self {
        Self { next: (Value::reserved_value(), Value::reserved_value()), left: 0 }
    }
}

impl Iterator for OperandOrders {
    type Item = (Value, Value);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let (x, y) = self.next;
        self.next = (y, x);
        Some((x, y))
    }
}
