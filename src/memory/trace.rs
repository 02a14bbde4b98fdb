//! Follows the bits of a value back through the instructions that only move or clear them.

use super::access::Access;
use super::bits::Bits;
use crate::costs::{Costs, STEP};
use crate::ir::{DataFlowGraph, InstructionData, Opcode, Value};

/// Eight bytes, each loaded, extended, masked, shifted and joined, take 39 values in a chain 18 deep.
const MAX_VALUES: u32 = 64;
const MAX_DEPTH: u32 = 24;

/// An instruction that moves or clears the bits of one operand.
#[derive(Clone, Copy)]
pub(super) enum Move {
    /// A constant shift, an extension or a reduction: see [`Bits::slice`].
    Slice {
        start: i32,
        signed: bool,
    },
    RotateRight(u32),
    Swap,
    Mask(u64),
}

/// The instruction that defines `value`.
pub(super) fn definition(dfg: &DataFlowGraph, value: Value) -> Option<InstructionData> {
    dfg.value_def(value).inst().map(|inst| dfg.insts[inst])
}

pub(super) fn constant(dfg: &DataFlowGraph, value: Value) -> Option<u64> {
    match definition(dfg, value)? {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u64),
        _ => None,
    }
}

/// The variable and the constant operand of a commutative instruction.
pub(super) fn with_constant(dfg: &DataFlowGraph, [x, y]: [Value; 2]) -> Option<(Value, u64)> {
    let (variable, constant) = [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some((x, constant(dfg, y)?)))?;
    Some((dfg.resolve_aliases(variable), constant))
}

/// The operand that the scalar integer `value` is moved from, and how.
pub(super) fn moved_from(dfg: &DataFlowGraph, value: Value) -> Option<(Value, Move)> {
    let (operand, how) = match definition(dfg, value)? {
        InstructionData::Unary { opcode, arg } => match opcode {
            Opcode::Uextend | Opcode::Ireduce => (arg, Move::Slice { start: 0, signed: false }),
            Opcode::Sextend => (arg, Move::Slice { start: 0, signed: true }),
            Opcode::Bswap => (arg, Move::Swap),
            _ => return None,
        },
        InstructionData::Binary { opcode: Opcode::Band, args } => {
            with_constant(dfg, args).map(|(operand, mask)| (operand, Move::Mask(mask)))?
        }
        InstructionData::Binary { opcode, args: [operand, amount] } => {
            let width = dfg.value_type(value).bits();
            let amount = || Some(constant(dfg, amount)? as u32 % width);
            match opcode {
                Opcode::Ishl => (operand, Move::Slice { start: -(amount()? as i32), signed: false }),
                Opcode::Ushr => (operand, Move::Slice { start: amount()? as i32, signed: false }),
                Opcode::Sshr => (operand, Move::Slice { start: amount()? as i32, signed: true }),
                Opcode::Rotr => (operand, Move::RotateRight(amount()?)),
                Opcode::Rotl => (operand, Move::RotateRight(width - amount()?)),
                _ => return None,
            }
        }
        _ => return None,
    };
    Some((dfg.resolve_aliases(operand), how))
}

/// An instruction that merges its operands if they share no bit.
pub(super) fn merged_from(dfg: &DataFlowGraph, value: Value) -> Option<(Opcode, [Value; 2])> {
    match definition(dfg, value)? {
        InstructionData::Binary { opcode: opcode @ (Opcode::Bor | Opcode::Bxor | Opcode::Iadd), args } => {
            Some((opcode, args.map(|arg| dfg.resolve_aliases(arg))))
        }
        _ => None,
    }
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
            Move::Slice { start: 0, .. } => u32::from(width > bits.width() && extended_load(self.dfg, value).is_none()),
            Move::Mask(mask) => self.costs.mask(width, mask).div_ceil(STEP),
            _ => 1,
        };
        Some(match how {
            Move::Slice { start, signed } => bits.slice(start, width, signed),
            Move::RotateRight(count) => bits.rotated_right(count),
            Move::Swap => bits.swapped(),
            Move::Mask(mask) => bits.masked(mask),
        })
    }
}
