//! Computes a parameter's next value after the last use of its old one, so that the two can share a register.

use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{Block, Function, Inst, Value};
use crate::passes::edges;
use crate::passes::switch::applies;
use core::iter::successors;

/// The most parameters that are looked at, and the furthest from the branch that an instruction is.
const MAX_PARAMS: usize = 16;
const MAX_DISTANCE: usize = 64;

/// `branch` goes back to `header`. Returns whether anything changed.
pub(super) fn avoid(func: &mut Function, header: Block, branch: Inst) -> bool {
    let back = edges::of(func, branch).iter().find(|edge| edge.block(&func.dfg.value_lists) == header);
    let Some(args) = back.filter(|_| edges::is_plain(func, branch)).map(|&edge| edges::values(func, edge)) else {
        return false;
    };
    let sunk = args.into_iter().take(MAX_PARAMS).enumerate().filter_map(|(index, next)| {
        let old = func.dfg.block_params(header)[index];
        sink(func, old, next, branch)
    });
    sunk.count() > 0
}

fn sink(func: &mut Function, old: Value, next: Value, branch: Inst) -> Option<()> {
    let (dfg, layout) = (&func.dfg, &func.layout);
    let inst = dfg.value_def(next).inst().filter(|&inst| layout.inst_block(inst) == layout.inst_block(branch))?;
    let uses = |user: Inst, value: Value| dfg.inst_values(user).any(|it| it == value);
    // A load that lowering merges into an instruction must not have to pass another access.
    let is_loaded = |value| dfg.value_def(value).inst().is_some_and(|def| dfg.insts[def].opcode().can_load());
    (is_pure_for_egraph(func, inst) && !dfg.inst_values(inst).any(is_loaded)).then_some(())?;

    let (mut last_use, mut is_used) = (None, false);
    for (distance, later) in successors(layout.next_inst(inst), |&at| layout.next_inst(at)).enumerate() {
        is_used |= uses(later, next);
        if distance == MAX_DISTANCE || uses(later, old) && (is_used || later == branch) {
            return None;
        }
        last_use = Some(later).filter(|_| uses(later, old)).or(last_use);
    }
    let after = layout.next_inst(last_use?)?;
    applies!("next_value_follows_last_use").then_some(())?;
    func.layout.remove_inst(inst);
    func.layout.insert_inst(inst, after);
    Some(())
}
