//! Enters a loop at its body, if constants pass the test at its top. That test then closes each turn.

use crate::Context;
use crate::analysis::classes::constant;
use crate::analysis::comparisons::Comparison;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{Inst, Value};
use crate::passes::edges::{self, Renaming};
use crate::passes::inner_loops::{InnerLoop, hand_down_values};
use crate::passes::switch::applies;
use alloc::vec::Vec;
use smallvec::SmallVec;

const MAX_HEADER: usize = 8;
/// The most blocks that the body may dominate, all of which are renamed.
const MAX_DOMINATED: usize = 64;

/// Leaves the graph out of date, though right for the other inner loops.
pub(super) fn skip(ctx: &mut Context, inner: &InnerLoop) -> Option<()> {
    let Context { func, cfg, domtree, loop_analysis, .. } = ctx;
    let (header, (test, way_on)) = (inner.header(), inner.top_test(func, loop_analysis)?);
    let (entry, way_in) = inner.way_in(func, cfg, loop_analysis)?;
    let args = edges::values(func, edges::of(func, entry)[way_in]);
    let mut renaming = Renaming(func.dfg.block_params(header).iter().copied().zip(args).collect());
    let comparison = Comparison::of(&func.dfg, func.dfg.inst_args(test)[0]);
    let first = constant(&func.dfg, renaming.get(comparison.x))?;
    (comparison.outcome_for(&func.dfg, first)? == (way_on == 0)).then_some(())?;

    let [body, exit] = [way_on, 1 - way_on].map(|way| edges::of(func, test)[way].block(&func.dfg.value_lists));
    let insts = SmallVec::<[Inst; 8]>::from_iter(func.layout.block_insts(header).rev().skip(1).take(MAX_HEADER));
    // The header then still dominates all that it did, but for what the body dominates.
    let is_plain = |child| (child == body || child == exit) && cfg.pred_iter(child).nth(1).is_none();
    let mut dominated = Vec::from([body]);
    for next in 0..MAX_DOMINATED {
        dominated
            .extend(dominated.get(next).copied().into_iter().flat_map(|it| domtree.children(it).take(MAX_DOMINATED)));
    }
    let may_skip = insts.len() < MAX_HEADER
        && insts.iter().all(|&inst| is_pure_for_egraph(func, inst))
        && domtree.children(header).all(is_plain)
        && dominated.len() <= MAX_DOMINATED;
    (may_skip && applies!("first_test_is_skipped")).then_some(())?;

    hand_down_values(func, cfg, domtree, header, &[body]);
    for inst in insts.into_iter().rev() {
        let copy = renaming.copy(func, inst);
        func.layout.insert_inst(copy, entry);
    }
    let args = edges::values(func, edges::of(func, test)[way_on]).into_iter().map(|arg| renaming.get(arg));
    edges::redirect(func, entry, way_in, body, &SmallVec::<[Value; 8]>::from_iter(args));
    Some(())
}
