//! Whether a loop must end.

use crate::analysis::classes::{constant, definition};
use crate::analysis::comparisons::{Comparison, Operand};
use crate::dominator_tree::DominatorTree;
use crate::flowgraph::ControlFlowGraph;
use crate::ir::condcodes::IntCC;
use crate::ir::{Block, BlockArg, DataFlowGraph, Function, InstructionData, Opcode, Value, ValueDef};
use crate::loop_analysis::{Loop, LoopAnalysis};
use core::iter::successors;

/// How many blocks above the loop's last are tried for its test.
const MAX_BLOCKS: usize = 16;

/// Whether the header of `lp` is entered only so many times in a row.
///
/// A counter with an odd step comes to every value. So the loop ends if each turn passes a test that one value fails.
pub(crate) fn is_counted(
    func: &Function,
    cfg: &ControlFlowGraph,
    domtree: &DominatorTree,
    loops: &LoopAnalysis,
    lp: Loop,
) -> bool {
    let (dfg, header) = (&func.dfg, loops.loop_header(lp));
    let is_inside = |block: Block| loops.is_in_loop(block, lp);
    let mut latches = cfg.pred_iter(header).filter(|pred| is_inside(pred.block));
    let (Some(latch), None) = (latches.next(), latches.next()) else { return false };

    let is_counter = |value: Value| {
        let (param, _) = stepped(dfg, value);
        let ValueDef::Param(block, index) = dfg.value_def(param) else { return false };
        let edges = dfg.insts[latch.inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
        let mut back = edges.iter().filter(|edge| edge.block(&dfg.value_lists) == header);
        let (Some(back), None) = (back.next(), back.next()) else { return false };
        let Some(BlockArg::Value(next)) = back.args(&dfg.value_lists).nth(index) else { return false };
        let (from, is_odd) = stepped(dfg, next);
        block == header && from == param && is_odd
    };
    let is_fixed = |operand: Operand| match operand {
        Operand::Constant(_) => true,
        Operand::Value(value) => match dfg.value_def(value) {
            ValueDef::Result(inst, _) => func.layout.inst_block(inst).is_some_and(|block| !is_inside(block)),
            def => !is_inside(def.unwrap_block()),
        },
    };
    let each_turn = successors(Some(latch.block), |&block| domtree.idom(block).filter(|_| block != header));
    each_turn.take(MAX_BLOCKS).filter_map(|block| func.layout.last_inst(block)).any(|branch| {
        let InstructionData::Brif { arg, blocks, .. } = dfg.insts[branch] else { return false };
        let [stays_if_true, stays_if_false] = blocks.map(|edge| is_inside(edge.block(&dfg.value_lists)));
        let stays = Comparison::of(dfg, arg).when(stays_if_true);
        use IntCC::*;
        stays_if_true != stays_if_false
            && matches!(
                stays.cc,
                NotEqual | UnsignedLessThan | UnsignedGreaterThan | SignedLessThan | SignedGreaterThan
            )
            && [stays].into_iter().chain(stays.swapped()).any(|test| is_counter(test.x) && is_fixed(test.y))
    })
}

/// What `value` adds a constant to, and whether that constant is odd.
fn stepped(dfg: &DataFlowGraph, value: Value) -> (Value, bool) {
    if let Some(InstructionData::Binary { opcode: Opcode::Iadd | Opcode::Isub, args: [x, y] }) = definition(dfg, value)
        && let Some(step) = constant(dfg, y)
    {
        return (dfg.resolve_aliases(x), step % 2 == 1);
    }
    (dfg.resolve_aliases(value), false)
}
