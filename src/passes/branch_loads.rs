//! Lets a conditional branch take a load as its memory operand, as any other instruction may.
#![cfg_attr(not(feature = "x86"), allow(dead_code))]

use crate::inst_predicates::has_lowering_side_effect;
use crate::ir::{Function, Inst, Opcode};
use crate::passes::switch::applies;
use core::iter::successors;

/// The most instructions between a load and the branch.
const MAX_DISTANCE: usize = 12;

/// Whether the last effect before `branch` is a load. Lowering sees to it that nothing else needs its value.
pub(crate) fn may_merge(func: &Function, branch: Inst) -> bool {
    let mut above = successors(func.layout.prev_inst(branch), |&inst| func.layout.prev_inst(inst)).take(MAX_DISTANCE);
    func.dfg.insts[branch].opcode() == Opcode::Brif
        && above.find(|&it| has_lowering_side_effect(func, it)).is_some_and(|it| func.dfg.insts[it].opcode().can_load())
        && applies!("branch_reads_memory")
}
