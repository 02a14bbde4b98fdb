//! Gives a loop that has state a way in that is taken only if its body runs, so that the state can be loaded there.
//!
//! A loop that is tested at the top has its test repeated before it. Its old header then comes last in each turn.

use super::effects::{Effect, Effects, Kind};
use super::flow::Flow;
use crate::Context;
use crate::analysis::places::Meeting;
use crate::ir::{Block, Function, Inst, InstructionData};
use crate::passes::edges::{self, Renaming};
use crate::passes::inner_loops::{self, InnerLoop, hand_down_values};
use crate::passes::switch::applies;
use alloc::vec::Vec;

/// Each round reads the whole function again.
pub(super) const MAX_ROUNDS: usize = 8;
/// The largest header that is repeated, in instructions and parameters.
const MAX_HEADER: usize = 32;
/// How many of a loop's accesses are tried against all of its stores.
const MAX_TRIES: usize = 8;

/// Returns whether it found one. It leaves the graph out of date, and parameters that may be needless.
pub(super) fn prepare_a_loop(ctx: &mut Context, effects: &Effects) -> bool {
    let (func, flow) = Flow::of(ctx);
    let loops = inner_loops::find(flow.domtree, flow.loops);
    loops.iter().any(|inner| has_state(flow, effects, inner) && prepare(func, flow, inner).is_some())
}

/// Whether one of the loop's first blocks accesses the same bytes on each turn, and no other pointer may write them.
fn has_state(flow: Flow, effects: &Effects, inner: &InnerLoop) -> bool {
    let all = || inner.blocks.iter().flat_map(|&block| effects.in_block(block));
    let is_fixed = |access: &&Effect| {
        access.place.slot.is_none() && !flow.loops.is_in_loop(effects.places.home(&access.place), inner.lp)
    };
    let is_own = |access: &Effect| {
        let mut stores = all().filter(|other| other.kind == Kind::Store);
        stores.all(|store| !matches!(effects.places.meeting(&access.place, &store.place), Meeting::Maybe))
    };
    let first = inner.blocks.iter().take(2).flat_map(|&block| effects.in_block(block));
    first.take_while(|effect| !effect.may_trap).filter(is_fixed).take(MAX_TRIES).any(is_own)
        && all().all(|effect| effect.kind != Kind::Barrier)
}

fn prepare(func: &mut Function, flow: Flow, inner: &InnerLoop) -> Option<()> {
    let way_in = inner.way_in(func, flow.cfg, flow.loops)?;
    let is_jump = |inst: Inst| matches!(func.dfg.insts[inst], InstructionData::Jump { .. });
    let ends_in_jumps = flow.cfg.pred_iter(inner.header()).all(|pred| pred.inst == way_in.0 || is_jump(pred.inst));
    match inner.top_test(func, flow.loops).filter(|_| ends_in_jumps) {
        Some((_, way_on)) => rotate(func, flow, inner.header(), way_in, way_on),
        None => (!is_jump(way_in.0) && applies!("loop_gets_guarded_entry")).then(|| {
            edges::split(func, way_in.0, way_in.1);
        }),
    }
}

fn rotate(func: &mut Function, flow: Flow, header: Block, way_in: (Inst, usize), way_on: usize) -> Option<()> {
    let insts = Vec::from_iter(func.layout.block_insts(header).take(MAX_HEADER + 1));
    let children = Vec::from_iter(flow.domtree.children(header));
    let mut ways = children.iter().flat_map(|&child| flow.cfg.pred_iter(child));
    let is_simple = insts.len() + func.dfg.num_block_params(header) <= MAX_HEADER
        && ways.all(|pred| edges::is_plain(func, pred.inst));
    (is_simple && applies!("loop_gets_guarded_entry")).then_some(())?;

    hand_down_values(func, flow.cfg, flow.domtree, header, &children);
    let guard = func.dfg.make_block();
    func.layout.insert_block(guard, header);
    let args = edges::values(func, edges::of(func, way_in.0)[way_in.1]);
    let mut renaming = Renaming(func.dfg.block_params(header).iter().copied().zip(args).collect());
    edges::redirect(func, way_in.0, way_in.1, guard, &[]);
    for inst in insts {
        let copy = renaming.copy(func, inst);
        func.layout.append_inst(copy, guard);
    }
    edges::split(func, func.layout.last_inst(guard)?, way_on);
    Some(())
}
