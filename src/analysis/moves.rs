//! Decodes the scalar instructions that only move, clear or merge bits.

use crate::analysis::classes::{constant, has_node};
use crate::ir::{DataFlowGraph, InstructionData, Opcode, Value};

/// What an instruction does to the bits of its one variable operand.
#[derive(Clone, Copy)]
pub(crate) enum Move {
    /// An extension or a reduction.
    Cast {
        signed: bool,
    },
    /// A shift or a rotate, by less than the width.
    Shift(Opcode, u32),
    Swap,
    Mask(u64),
}

/// The operand whose bits `node` moves, and how.
pub(crate) fn decode(dfg: &DataFlowGraph, node: InstructionData) -> Option<(Value, Move)> {
    use {InstructionData::*, Opcode::*};
    let (operand, how) = match node {
        Unary { opcode: opcode @ (Uextend | Sextend | Ireduce), arg } => {
            (arg, Move::Cast { signed: opcode == Sextend })
        }
        Unary { opcode: Bswap, arg } => (arg, Move::Swap),
        Binary { opcode: Band, args } => with_constant(dfg, args).map(|(x, mask)| (x, Move::Mask(mask)))?,
        Binary { opcode: opcode @ (Ishl | Ushr | Sshr | Rotl | Rotr), args: [x, amount] } => {
            (x, Move::Shift(opcode, constant(dfg, amount)? as u32 % dfg.value_type(x).lane_bits()))
        }
        _ => return None,
    };
    Some((operand, how))
}

/// The operands of an instruction that merges them if they share no bit.
pub(crate) fn merged(node: InstructionData) -> Option<[Value; 2]> {
    match node {
        InstructionData::Binary { opcode: Opcode::Bor | Opcode::Bxor | Opcode::Iadd, args } => Some(args),
        _ => None,
    }
}

/// The variable and the constant operand of a commutative instruction.
pub(crate) fn with_constant(dfg: &DataFlowGraph, [x, y]: [Value; 2]) -> Option<(Value, u64)> {
    [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some((x, constant(dfg, y)?)))
}

/// Whether a node of `class` is a shift, a rotate, a mask or a cast, of any operands. `x + x` counts as a shift.
pub(crate) fn may_be_field(dfg: &DataFlowGraph, class: Value) -> bool {
    use Opcode::*;
    has_node(dfg, class, |node| match node {
        InstructionData::Binary { opcode: Iadd, args: [x, y] } => x == y,
        node => matches!(node.opcode(), Ishl | Ushr | Sshr | Rotl | Rotr | Band | Uextend | Sextend | Ireduce),
    })
}
