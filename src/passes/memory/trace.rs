//! Follows the bits of a value back through the instructions that only move or clear them.

use super::access::Access;
use super::bits::Bits;
use crate::analysis::classes::{constant, definition};
use crate::analysis::costs::{Costs, STEP};
use crate::analysis::moves::{self, Move};
use crate::ir::{DataFlowGraph, InstructionData, Opcode, Value};

/// Eight bytes, each loaded, extended, masked, shifted and joined, take 39 values in a chain 18 deep.
const MAX_VALUES: u32 = 64;
const MAX_DEPTH: u32 = 24;

/// The operand that the scalar integer `value` is moved from, and how.
pub(super) fn moved_from(dfg: &DataFlowGraph, value: Value) -> Option<(Value, Move)> {
    moves::decode(dfg, definition(dfg, value)?).map(|(operand, how)| (dfg.resolve_aliases(operand), how))
}

/// An instruction that merges its operands if they share no bit.
pub(super) fn merged_from(dfg: &DataFlowGraph, value: Value) -> Option<(Opcode, [Value; 2])> {
    let node = definition(dfg, value)?;
    Some((node.opcode(), moves::merged(node)?.map(|arg| dfg.resolve_aliases(arg))))
}

/// The load that `value` is, or extends.
pub(super) fn extended_load(dfg: &DataFlowGraph, value: Value) -> Option<Access> {
    match definition(dfg, value)? {
        InstructionData::Unary { opcode: Opcode::Uextend | Opcode::Sextend, arg } => {
            Access::loading(dfg, dfg.resolve_aliases(arg))
        }
        _ => Access::loading(dfg, value),
    }
}

pub(super) struct Traced {
    pub bits: Bits,
    /// About how many machine instructions the trace went through, loads aside.
    pub cost: u32,
}

/// Traces the scalar integer `root`. A value that `enter` refuses is a source of bits, as is a load.
/// `enter` sees every value that the trace reaches, even one at which a limit stops it.
pub(super) fn trace(dfg: &DataFlowGraph, costs: Costs, root: Value, enter: impl FnMut(Value) -> bool) -> Traced {
    let mut walk = Walk { dfg, costs, enter, values: 0, cost: 0 };
    Traced { bits: walk.bits(root, 0), cost: walk.cost }
}

struct Walk<'a, F> {
    dfg: &'a DataFlowGraph,
    costs: Costs,
    enter: F,
    values: u32,
    cost: u32,
}

impl<F: FnMut(Value) -> bool> Walk<'_, F> {
    fn bits(&mut self, value: Value, depth: u32) -> Bits {
        let width = self.dfg.value_type(value).bits();
        self.values += 1;
        let enter = (self.enter)(value) && self.values <= MAX_VALUES && depth < MAX_DEPTH;
        let bits = if enter { self.through(value, width, depth + 1) } else { None };
        bits.unwrap_or_else(|| Bits::of_value(value, width))
    }

    fn through(&mut self, value: Value, width: u32, depth: u32) -> Option<Bits> {
        if let Some(constant) = constant(self.dfg, value) {
            return Some(Bits::of_value(value, width).masked(constant));
        }
        if let Some(load) = Access::loading(self.dfg, value) {
            return Some(Bits::of_value(value, load.size * 8).slice(0, width, load.signed));
        }
        if let Some((_, [x, y])) = merged_from(self.dfg, value) {
            self.cost += 1;
            return self.bits(x, depth).union(&self.bits(y, depth));
        }
        let (operand, how) = moved_from(self.dfg, value)?;
        let bits = self.bits(operand, depth);
        self.cost += match how {
            Move::Cast { .. } | Move::Shift(Opcode::Ishl | Opcode::Ushr | Opcode::Sshr, 0) => {
                u32::from(width > bits.width() && extended_load(self.dfg, value).is_none())
            }
            Move::Mask(mask) => self.costs.mask(width, mask).div_ceil(STEP),
            _ => 1,
        };
        Some(match how {
            Move::Cast { signed } => bits.slice(0, width, signed),
            Move::Shift(Opcode::Ishl, k) => bits.slice(-(k as i32), width, false),
            Move::Shift(Opcode::Rotl, k) => bits.rotated_right(width - k),
            Move::Shift(Opcode::Rotr, k) => bits.rotated_right(k),
            Move::Shift(opcode, k) => bits.slice(k as i32, width, opcode == Opcode::Sshr),
            Move::Swap => bits.swapped(),
            Move::Mask(mask) => bits.masked(mask),
        })
    }
}
