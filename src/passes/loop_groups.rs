//! Keeps the blocks of each loop together, with its exits after it.
//!
//! The register allocator judges by the order of the blocks what is in a loop, and an exit in between costs a jump.
#![allow(dead_code, reason = "newer releases do this themselves")]

use crate::dominator_tree::DominatorTree;
use crate::entity::SecondaryMap;
use crate::flowgraph::ControlFlowGraph;
use crate::ir::Function;
use crate::loop_analysis::{Loop, LoopAnalysis};
use crate::machinst::LoweredBlock;
use crate::passes::edges;
use crate::passes::switch::applies;
use alloc::vec::Vec;
use core::iter::successors;

/// `order` is a reverse postorder. Only a header is entered from outside its loop, so the new order is one too.
pub(crate) fn group_loops(order: &mut Vec<LoweredBlock>, func: &Function, domtree: &DominatorTree) {
    let goes_back = |&block| {
        let mut ways = func.layout.last_inst(block).into_iter().flat_map(|branch| edges::of(func, branch));
        ways.any(|edge| domtree.block_dominates(edge.block(&func.dfg.value_lists), block))
    };
    if !domtree.cfg_postorder().iter().any(goes_back) {
        return;
    }
    let mut loops = LoopAnalysis::new();
    loops.compute(func, &ControlFlowGraph::with_function(func), domtree);
    let nest = |innermost| successors(innermost, |&lp| loops.loop_parent(lp));
    let homes = Vec::from_iter(order.iter().map(|node| match *node {
        LoweredBlock::Orig { block } => loops.innermost_loop(block),
        LoweredBlock::CriticalEdge { pred, succ, .. } => {
            nest(loops.innermost_loop(succ)).find(|&lp| loops.is_in_loop(pred, lp))
        }
    }));
    let mut sizes = SecondaryMap::<Loop, usize>::new();
    homes.iter().flat_map(|&home| nest(home)).for_each(|lp| sizes[lp] += 1);

    // Each loop books its room when its header comes up. These are the next free places in it, and outside all loops.
    let (mut free, mut free_outside) = (SecondaryMap::<Loop, usize>::new(), 0);
    let mut grouped = order.clone();
    for (&node, home) in order.iter().zip(homes) {
        let mut book = |free: &mut SecondaryMap<Loop, usize>, within: Option<Loop>, size| {
            let next = within.map_or(&mut free_outside, |lp| &mut free[lp]);
            core::mem::replace(next, *next + size)
        };
        if let Some(lp) = home.filter(|&lp| node.orig_block() == Some(loops.loop_header(lp))) {
            free[lp] = book(&mut free, loops.loop_parent(lp), sizes[lp]);
        }
        grouped[book(&mut free, home, 1)] = node;
    }
    if grouped != *order && applies!("loop_blocks_stay_together") {
        *order = grouped;
    }
}
