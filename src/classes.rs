//! Reads the nodes of an e-class, for analyses that run in the mid-end.

use crate::ir::{DataFlowGraph, InstructionData, Opcode, Value, ValueDef};
use smallvec::SmallVec;

/// The single-result instructions that compute `class`, starting with the one that was written first.
pub(crate) fn nodes(dfg: &DataFlowGraph, class: Value) -> impl Iterator<Item = InstructionData> + '_ {
    let (mut next, mut later) = (Some(class), SmallVec::<[Value; 4]>::new());
    core::iter::from_fn(move || {
        loop {
            match dfg.value_def(next.take().or_else(|| later.pop())?) {
                ValueDef::Union(older, newer) => {
                    next = Some(older);
                    later.push(newer);
                }
                ValueDef::Result(inst, _) if dfg.inst_results(inst).len() == 1 => return Some(dfg.insts[inst]),
                _ => {}
            }
        }
    })
}

/// The value of `class`, if it holds an `iconst`.
pub(crate) fn constant(dfg: &DataFlowGraph, class: Value) -> Option<u64> {
    match dfg.value_def(class) {
        ValueDef::Result(inst, _) => match dfg.insts[inst] {
            InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u64),
            _ => None,
        },
        ValueDef::Union(older, newer) => constant(dfg, older).or_else(|| constant(dfg, newer)),
        ValueDef::Param(..) => None,
    }
}

/// Whether a node of `class` is a shift, a rotate, a mask or a cast. `x + x` counts as a shift.
pub(crate) fn may_be_field(dfg: &DataFlowGraph, class: Value) -> bool {
    use Opcode::*;
    match dfg.value_def(class) {
        ValueDef::Result(inst, _) => match dfg.insts[inst] {
            InstructionData::Binary { opcode: Iadd, args: [x, y] } => x == y,
            node => matches!(node.opcode(), Ishl | Ushr | Sshr | Rotl | Rotr | Band | Uextend | Sextend | Ireduce),
        },
        ValueDef::Union(x, y) => may_be_field(dfg, x) || may_be_field(dfg, y),
        ValueDef::Param(..) => false,
    }
}

/// Builds small functions and evaluates them directly, for the tests of those analyses.
#[cfg(test)]
pub(crate) mod testing {
    use super::*;
    use crate::cursor::{Cursor, FuncCursor};
    use crate::ir::Function;

    /// A cursor at the end of a new block of `func`.
    pub(crate) fn cursor(func: &mut Function) -> FuncCursor<'_> {
        let block = func.dfg.make_block();
        let mut cursor = FuncCursor::new(func);
        cursor.insert_block(block);
        cursor
    }

    /// The result of `value` when block parameter `i` is `params[i]`.
    pub(crate) fn evaluate(dfg: &DataFlowGraph, value: Value, params: &[u64]) -> u64 {
        let w = dfg.value_type(value).bits();
        let result = match (dfg.value_def(value), nodes(dfg, value).next()) {
            (ValueDef::Param(_, index), _) => params[index],
            (_, Some(InstructionData::UnaryImm { imm, .. })) => imm.bits() as u64,
            (_, Some(node)) => {
                let args = node.arguments(&dfg.value_lists);
                let x = evaluate(dfg, args[0], params);
                let y = args.get(1).map_or(0, |&y| evaluate(dfg, y, params));
                let (spare, k) = (64 - dfg.value_type(args[0]).bits(), y as u32 % w);
                let signed = (x << spare) as i64 >> spare;
                match node.opcode() {
                    Opcode::Uextend | Opcode::Ireduce => x,
                    Opcode::Sextend => signed as u64,
                    Opcode::Bswap => x.swap_bytes() >> spare,
                    Opcode::Bnot => !x,
                    Opcode::Ineg => x.wrapping_neg(),
                    Opcode::Iadd => x.wrapping_add(y),
                    Opcode::Isub => x.wrapping_sub(y),
                    Opcode::Imul => x.wrapping_mul(y),
                    Opcode::Band => x & y,
                    Opcode::Bor => x | y,
                    Opcode::Bxor => x ^ y,
                    Opcode::Ishl => x << k,
                    Opcode::Ushr => x >> k,
                    Opcode::Sshr => (signed >> k) as u64,
                    Opcode::Rotl => x << k | x.unbounded_shr(w - k),
                    Opcode::Rotr => x >> k | x.unbounded_shl(w - k),
                    opcode => core::panic!("{opcode} is not evaluated"),
                }
            }
            (def, None) => core::panic!("{def:?} is not evaluated"),
        };
        result & u64::MAX >> (64 - w)
    }
}
