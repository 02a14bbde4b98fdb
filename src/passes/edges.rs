//! Edits to the edges between blocks, and copies of instructions.

use crate::cursor::{Cursor, FuncCursor};
use crate::flowgraph::ControlFlowGraph;
use crate::ir::{Block, BlockArg, BlockCall, Function, Inst, InstBuilder, InstructionData, Value};
use smallvec::SmallVec;

/// Whether the edges of `branch` are its own. A table may be shared, and a call passes its results.
pub(crate) fn is_plain(func: &Function, branch: Inst) -> bool {
    matches!(func.dfg.insts[branch], InstructionData::Jump { .. } | InstructionData::Brif { .. })
}

pub(crate) fn of(func: &Function, branch: Inst) -> &[BlockCall] {
    func.dfg.insts[branch].branch_destination(&func.dfg.jump_tables, &func.dfg.exception_tables)
}

/// Lets `edit` change the arguments on each edge from the plain `branch` to `target`.
///
/// An edge gets a new list, since the e-graph leaves the old one shared with the branch that it replaced.
pub(crate) fn edit(func: &mut Function, branch: Inst, target: Block, edit: impl Fn(&mut SmallVec<[Value; 8]>)) {
    for index in 0..of(func, branch).len() {
        let edge = of(func, branch)[index];
        if edge.block(&func.dfg.value_lists) == target {
            let mut args = values(func, edge);
            edit(&mut args);
            redirect(func, branch, index, target, &args);
        }
    }
}

/// What the branches to `block` pass for its parameter number `index`.
pub(crate) fn passed(
    func: &Function,
    cfg: &ControlFlowGraph,
    block: Block,
    index: usize,
) -> impl Iterator<Item = Value> {
    let pool = &func.dfg.value_lists;
    let edges = cfg.pred_iter(block).flat_map(|pred| of(func, pred.inst));
    edges.filter(move |edge| edge.block(pool) == block).filter_map(move |edge| edge.args(pool).nth(index)?.as_value())
}

/// The values that an edge of a plain branch passes.
pub(crate) fn values(func: &Function, edge: BlockCall) -> SmallVec<[Value; 8]> {
    edge.args(&func.dfg.value_lists).filter_map(|arg| arg.as_value()).collect()
}

/// Puts an empty block on edge number `index` of the plain `branch`.
pub(crate) fn split(func: &mut Function, branch: Inst, index: usize) -> Block {
    let old = of(func, branch)[index];
    let (target, args) = (old.block(&func.dfg.value_lists), values(func, old));
    let block = func.dfg.make_block();
    func.layout.insert_block(block, target);
    if func.is_effectively_cold(target) {
        func.layout.set_cold(block);
    }
    let args = SmallVec::<[BlockArg; 8]>::from_iter(args.into_iter().map(BlockArg::Value));
    FuncCursor::new(func).at_bottom(block).ins().jump(target, &args);
    redirect(func, branch, index, block, &[]);
    block
}

/// Has edge number `index` of the plain `branch` pass `args` to `target`.
pub(crate) fn redirect(func: &mut Function, branch: Inst, index: usize, target: Block, args: &[Value]) {
    let dfg = &mut func.stencil.dfg;
    let edge = BlockCall::new(target, args.iter().copied().map(BlockArg::Value), &mut dfg.value_lists);
    dfg.insts[branch].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)[index] = edge;
}

/// Values, each with the one that stands for it in a copy.
#[derive(Default)]
pub(crate) struct Renaming(pub SmallVec<[(Value, Value); 16]>);

impl Renaming {
    pub fn get(&self, value: Value) -> Value {
        self.0.iter().find(|pair| pair.0 == value).map_or(value, |pair| pair.1)
    }

    /// A copy of `inst` on the new values, with its source location. It is not in the layout yet.
    pub fn copy(&mut self, func: &mut Function, inst: Inst) -> Inst {
        let copy = func.dfg.clone_inst(inst);
        if !func.srclocs[inst].is_default() {
            func.srclocs[copy] = func.srclocs[inst];
        }
        let operands = func.dfg.inst_values(inst).map(|value| self.get(func.dfg.resolve_aliases(value)));
        let operands = SmallVec::<[Value; 8]>::from_iter(operands);
        func.dfg.overwrite_inst_values(copy, operands.into_iter());
        self.0.extend(func.dfg.inst_results(inst).iter().copied().zip(func.dfg.inst_results(copy).iter().copied()));
        copy
    }
}
