//! Keeps the 64-bit constants of a short loop in registers, as a hash function has them.
//!
//! x86-64 lowering reads such a constant from memory at each use, to spare a register.

use crate::analysis::classes::constant;
use crate::analysis::costs::Costs;
use crate::cursor::{Cursor, FuncCursor};
use crate::ir::{
    Block, DataFlowGraph, Function, Inst, InstBuilder, InstructionData, MemFlagsData, Opcode, Value, types,
};
use crate::passes::inner_loops::{InnerLoop, block_of, distinct};
use crate::passes::switch::applies;
use alloc::vec::Vec;

/// A longer loop has more temporaries, and gains less.
const MAX_INSTS: usize = 48;
/// The most values that last through a turn, with the constants. That leaves five registers for the rest.
const MAX_LASTING: usize = 9;

/// `insts` are the loop's, and `before` dominates it. Returns whether anything changed.
pub(super) fn hoist(func: &mut Function, inner: &InnerLoop, insts: &[Inst], before: Block) -> bool {
    if insts.len() > MAX_INSTS {
        return false;
    }
    let users = Vec::from_iter(insts.iter().filter_map(|&inst| Some((inst, wide_operand(&func.dfg, inst)?))));
    if users.is_empty() {
        return false;
    }
    let constants = distinct(users.iter().map(|&(_, (_, bits))| bits));
    let from_outside = distinct(insts.iter().flat_map(|&inst| func.dfg.inst_values(inst)).filter(|&value| {
        constant(&func.dfg, value).is_none() && block_of(func, value).is_some_and(|it| !inner.blocks.contains(&it))
    }));
    let lasting = func.dfg.num_block_params(inner.header()) + from_outside.len() + constants.len();
    if lasting > MAX_LASTING || !applies!("wide_constant_stays_in_register") {
        return false;
    }
    let branch = func.layout.last_inst(before).expect("a block ends in a branch");
    for bits in constants {
        let mut at = FuncCursor::new(func).at_inst(branch);
        let plain = at.ins().iconst(types::I64, bits as i64);
        // It emits nothing, and lowering does not see a constant through it.
        let held = at.ins().bitcast(types::I64, MemFlagsData::new(), plain);
        for &(user, (operand, _)) in users.iter().filter(|&&(_, (_, it))| it == bits) {
            func.dfg.map_inst_values(user, |value| if value == operand { held } else { value });
        }
    }
    true
}

/// An operand and its bits, if no immediate holds them and they are no mask or power of two, which have shorter code.
fn wide_operand(dfg: &DataFlowGraph, inst: Inst) -> Option<(Value, u64)> {
    use Opcode::*;
    let InstructionData::Binary { opcode: Bxor | Imul | Umulhi | Smulhi, args } = dfg.insts[inst] else { return None };
    let is_wide = |bits: u64| bits > u32::MAX.into() && Costs::X86.constant(64, bits) != 0;
    let is_irregular = |bits: u64| (bits ^ bits >> 1).count_ones() > 4;
    let mut constants = args.into_iter().filter_map(|value| Some((value, constant(dfg, value)?)));
    constants.find(|&(value, bits)| dfg.value_type(value) == types::I64 && is_wide(bits) && is_irregular(bits))
}
