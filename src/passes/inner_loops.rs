//! The loops that have no other inside them, and what it takes to enter one below its header.

use crate::dominator_tree::DominatorTree;
use crate::entity::SecondaryMap;
use crate::flowgraph::ControlFlowGraph;
use crate::ir::{Block, Function, Inst, InstructionData, Value, ValueDef};
use crate::loop_analysis::{Loop, LoopAnalysis};
use crate::passes::edges::{self, Renaming};
use alloc::vec::Vec;
use smallvec::SmallVec;

pub(crate) struct InnerLoop {
    pub lp: Loop,
    /// In reverse postorder, so the header is the first.
    pub blocks: SmallVec<[Block; 4]>,
}

pub(crate) fn find(domtree: &DominatorTree, loops: &LoopAnalysis) -> Vec<InnerLoop> {
    let mut blocks = SecondaryMap::<Loop, SmallVec<[Block; 4]>>::new();
    if loops.loops().len() > 0 {
        domtree
            .cfg_rpo()
            .filter_map(|&it| Some((loops.innermost_loop(it)?, it)))
            .for_each(|(lp, it)| blocks[lp].push(it));
    }
    loops.loops().filter_map(|lp| loops.loop_parent(lp)).for_each(|outer| blocks[outer].clear());
    let found = loops.loops().map(|lp| InnerLoop { lp, blocks: core::mem::take(&mut blocks[lp]) });
    found.filter(|inner| inner.blocks.first() == Some(&loops.loop_header(inner.lp))).collect()
}

impl InnerLoop {
    pub fn header(&self) -> Block {
        self.blocks[0]
    }

    /// The only edge into the loop, as a plain branch and the number of the edge.
    pub fn way_in(&self, func: &Function, cfg: &ControlFlowGraph, loops: &LoopAnalysis) -> Option<(Inst, usize)> {
        let entries = cfg.pred_iter(self.header()).filter(|pred| !loops.is_in_loop(pred.block, self.lp));
        let mut ways = entries.flat_map(|pred| {
            let edges = edges::of(func, pred.inst).iter().enumerate();
            edges
                .filter(|(_, edge)| edge.block(&func.dfg.value_lists) == self.header())
                .map(move |it| (pred.inst, it.0))
        });
        ways.next().filter(|&(branch, _)| edges::is_plain(func, branch) && ways.next().is_none())
    }

    /// The header's `brif` and the number of its edge into the body, if the other edge leaves the loop.
    pub fn top_test(&self, func: &Function, loops: &LoopAnalysis) -> Option<(Inst, usize)> {
        let test = func.layout.last_inst(self.header()).filter(|_| self.blocks.len() > 1)?;
        let InstructionData::Brif { blocks, .. } = func.dfg.insts[test] else { return None };
        let [first, second] = blocks.map(|edge| loops.is_in_loop(edge.block(&func.dfg.value_lists), self.lp));
        (first != second).then_some((test, usize::from(second)))
    }
}

/// The block that defines `value`.
pub(crate) fn block_of(func: &Function, value: Value) -> Option<Block> {
    match func.dfg.value_def(value) {
        ValueDef::Param(block, _) => Some(block),
        def => func.layout.inst_block(def.inst()?),
    }
}

/// Has `children`, which `header` dominates immediately, take its values as parameters. They can then come from two
/// places. Only plain branches may lead to the children.
pub(crate) fn hand_down_values(
    func: &mut Function,
    cfg: &ControlFlowGraph,
    domtree: &DominatorTree,
    header: Block,
    children: &[Block],
) {
    let subtree = |root: Block| {
        let (mut blocks, mut next) = (Vec::from([root]), 0);
        while let Some(&block) = blocks.get(next) {
            blocks.extend(domtree.children(block));
            next += 1;
        }
        Vec::from_iter(blocks.into_iter().flat_map(|block| func.layout.block_insts(block)))
    };
    let subtrees = Vec::from_iter(children.iter().map(|&child| subtree(child)));
    let operands = subtrees.iter().flatten().flat_map(|&inst| func.dfg.inst_values(inst));
    let used = distinct(operands.filter(|&value| block_of(func, value) == Some(header)));
    for &child in children {
        for pred in cfg.pred_iter(child) {
            edges::edit(func, pred.inst, child, |args| args.extend_from_slice(&used));
        }
    }
    for (&child, insts) in children.iter().zip(subtrees) {
        let dfg = &mut func.dfg;
        let renaming =
            Renaming(used.iter().map(|&it| (it, dfg.append_block_param(child, dfg.value_type(it)))).collect());
        insts.into_iter().for_each(|inst| dfg.map_inst_values(inst, |value| renaming.get(value)));
    }
}

pub(crate) fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items.dedup();
    items
}
