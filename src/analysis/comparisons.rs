//! A condition as one comparison, and what one comparison says of another.

use crate::analysis::classes::{constant, find_node};
use crate::ir::condcodes::{CondCode, IntCC};
use crate::ir::{DataFlowGraph, InstructionData, Opcode, Value};

/// The most extensions and tests of a truth value that are looked through.
const MAX_WRAPPERS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operand {
    Value(Value),
    Constant(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Comparison {
    pub cc: IntCC,
    pub x: Value,
    pub y: Operand,
}

impl Comparison {
    /// The one that holds if `condition` is not zero.
    pub fn of(dfg: &DataFlowGraph, condition: Value) -> Self {
        let mut found = Self { cc: IntCC::NotEqual, x: dfg.resolve_aliases(condition), y: Operand::Constant(0) };
        for _ in 0..MAX_WRAPPERS {
            let Some(inner) = found.tested().and_then(|value| Self::defining(dfg, value)) else { break };
            found = inner.when(found.cc == IntCC::NotEqual);
        }
        found.carry_as_bound(dfg).unwrap_or(found)
    }

    /// `y + c < y` says that `y` is above `!c`.
    fn carry_as_bound(self, dfg: &DataFlowGraph) -> Option<Self> {
        let Operand::Value(y) = self.y else { return None };
        let carries = self.cc == IntCC::UnsignedLessThan;
        (carries || self.cc == IntCC::UnsignedGreaterThanOrEqual).then_some(())?;
        let addend = find_node(dfg, self.x, |node| match node {
            InstructionData::Binary { opcode: Opcode::Iadd, args: [x, c] } if x == y => constant(dfg, c),
            _ => None,
        })?;
        let bound = Operand::Constant(!addend & u64::MAX >> (64 - dfg.value_type(y).bits()));
        Some(Self { cc: IntCC::UnsignedGreaterThan, x: y, y: bound }.when(carries))
    }

    fn defining(dfg: &DataFlowGraph, class: Value) -> Option<Self> {
        let operand = |y| constant(dfg, y).map_or(Operand::Value(dfg.resolve_aliases(y)), Operand::Constant);
        let (cc, x, y) = find_node(dfg, class, |node| match node {
            InstructionData::IntCompare { cond, args: [x, y], .. } if constant(dfg, x).is_some() => {
                Some((cond.swap_args(), y, operand(x)))
            }
            InstructionData::IntCompare { cond, args: [x, y], .. } => Some((cond, x, operand(y))),
            InstructionData::Unary { opcode: Opcode::Uextend | Opcode::Sextend, arg } => {
                Some((IntCC::NotEqual, arg, Operand::Constant(0)))
            }
            _ => None,
        })?;
        Some(Self { cc, x: dfg.resolve_aliases(x), y })
    }

    /// `x`, if this only asks whether it is zero.
    pub fn tested(&self) -> Option<Value> {
        (self.y == Operand::Constant(0) && matches!(self.cc, IntCC::Equal | IntCC::NotEqual)).then_some(self.x)
    }

    /// This if `holds`, and otherwise its complement.
    pub fn when(self, holds: bool) -> Self {
        if holds { self } else { Self { cc: self.cc.complement(), ..self } }
    }

    pub fn swapped(self) -> Option<Self> {
        let Operand::Value(y) = self.y else { return None };
        Some(Self { cc: self.cc.swap_args(), x: y, y: Operand::Value(self.x) })
    }

    /// Its outcome if `x` is `value`.
    pub fn outcome_for(&self, dfg: &DataFlowGraph, value: u64) -> Option<bool> {
        let Operand::Constant(y) = self.y else { return None };
        Some(orders(self.cc) & order_of(dfg.value_type(self.x).bits(), value, y) != 0)
    }
}

/// Two numbers stand in one of five orders: equal, or each of the unsigned ones with each of the signed ones.
/// These are the bits of those in which `cc` holds.
pub(crate) fn orders(cc: IntCC) -> u8 {
    let (equal, below, less) = (0b00001, 0b00110, 0b01010);
    match cc {
        IntCC::Equal => equal,
        IntCC::UnsignedLessThan => below,
        IntCC::UnsignedLessThanOrEqual => below | equal,
        IntCC::SignedLessThan => less,
        IntCC::SignedLessThanOrEqual => less | equal,
        _ => 0b11111 & !orders(cc.complement()),
    }
}

/// For numbers of at most 64 bits.
fn order_of(width: u32, x: u64, y: u64) -> u8 {
    let (x, y) = (x << (64 - width), y << (64 - width));
    if x == y { 1 } else { 2 << (2 * u8::from(x > y) + u8::from(x as i64 > y as i64)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_orders_of_a_condition_are_those_in_which_it_holds() {
        use IntCC::*;
        for (x, y) in (0..=u8::MAX).flat_map(|x| (0..=u8::MAX).map(move |y| (x, y))) {
            let (a, b) = (x as i8, y as i8);
            let expected = [
                (Equal, x == y),
                (UnsignedLessThan, x < y),
                (UnsignedLessThanOrEqual, x <= y),
                (SignedLessThan, a < b),
                (SignedLessThanOrEqual, a <= b),
            ];
            for (cc, holds) in expected.into_iter().flat_map(|(cc, holds)| [(cc, holds), (cc.complement(), !holds)]) {
                assert_eq!(orders(cc) & order_of(8, x.into(), y.into()) != 0, holds, "{x} {cc} {y}");
            }
        }
    }
}
