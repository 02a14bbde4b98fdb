//! Shortens each turn of an inner loop, once the e-graph has placed its instructions.
//!
//! These folds depend on the order of instructions and on what an edge passes, which no rule can see.

mod copies;
mod counters;
mod first_test;
mod invariants;
mod wide_constants;

use crate::Context;
use crate::analysis::costs::Costs;
use crate::analysis::uses::Uses;
use crate::ir::{Function, Inst};
use crate::isa::TargetIsa;
use crate::passes::inner_loops::{self, InnerLoop};
use crate::passes::tidy::tidy_edges;
use alloc::vec::Vec;

/// A longer loop is left as it is.
const MAX_BLOCKS: usize = 32;
/// In a longer loop one hoisted instruction hardly counts.
const MAX_INSTS: usize = 100;

/// Expects no aliases and leaves none. Returns whether the function changed.
pub(crate) fn shorten(ctx: &mut Context, isa: &dyn TargetIsa) -> bool {
    let find = |ctx: &Context| {
        let mut loops = inner_loops::find(&ctx.domtree, &ctx.loop_analysis);
        loops.retain(|inner| inner.blocks.len() <= MAX_BLOCKS);
        loops
    };
    let mut loops = find(ctx);
    let mut changed = loops.iter().filter_map(|inner| first_test::skip(ctx, inner)).count() > 0;
    if changed {
        tidy_edges(ctx);
        ctx.compute_loop_analysis();
        loops = find(ctx);
    }
    // Counted when they are first needed. The changes to one loop leave the counts of another's counter as they are.
    let mut uses: Option<Uses<()>> = None;
    let costs = Costs::of(isa);
    for inner in &loops {
        if let Some((mut insts, before)) = short_body(&ctx.func, inner).zip(ctx.domtree.idom(inner.header())) {
            changed |= invariants::hoist(ctx, &insts, before);
            insts.retain(|&inst| ctx.func.layout.inst_block(inst) != Some(before));
            changed |= costs == Costs::X86 && wide_constants::hoist(&mut ctx.func, inner, &insts, before);
        }
        let Context { func, cfg, loop_analysis, .. } = ctx;
        let way_in = inner.way_in(func, cfg, loop_analysis);
        let latches = || cfg.pred_iter(inner.header()).filter(|pred| loop_analysis.is_in_loop(pred.block, inner.lp));
        for latch in latches() {
            let way_in = way_in.filter(|_| latches().nth(1).is_none());
            changed |= counters::simplify_test(func, costs, &mut uses, inner.header(), way_in, latch.inst).is_some();
            changed |= copies::avoid(func, inner.header(), latch.inst);
        }
    }
    changed
}

/// The instructions of the hot blocks, if they are few and call nothing: few registers outlast a call.
fn short_body(func: &Function, inner: &InnerLoop) -> Option<Vec<Inst>> {
    let hot = inner.blocks.iter().filter(|&&block| !func.layout.is_cold(block));
    let insts = Vec::from_iter(hot.flat_map(|&block| func.layout.block_insts(block)).take(MAX_INSTS));
    (insts.len() < MAX_INSTS && !insts.iter().any(|&inst| func.dfg.insts[inst].opcode().is_call())).then_some(insts)
}
