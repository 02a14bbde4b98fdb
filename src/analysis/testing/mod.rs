//! Builds small functions and evaluates them directly, for unit tests.
#![allow(dead_code, unused_imports, reason = "each test uses only some of this")]

mod random;

pub(crate) use random::{SliceRandom, StdRng};

use crate::cursor::{Cursor, FuncCursor};
use crate::ir::{DataFlowGraph, Function, InstructionData, Opcode, Value, ValueDef};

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
    let result = match (dfg.value_def(value), dfg.value_def(value).inst().map(|inst| dfg.insts[inst])) {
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
