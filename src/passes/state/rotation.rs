//! Gives a loop that has state a way in that is taken only if its body runs, so that the state can be loaded there.
//!
//! A loop that is tested at the top has its test repeated before it. Its old header then comes last in each turn.

use super::effects::{Effect, Effects, Kind};
use super::flow::Flow;
use crate::Context;
use crate::analysis::places::Meeting;
use crate::entity::SecondaryMap;
use crate::ir::{Block, Function, Inst, InstructionData, Value, ValueDef};
use crate::loop_analysis::Loop;
use crate::passes::edges::{self, Renaming};
use crate::passes::switch::applies;
use alloc::vec::Vec;
use smallvec::SmallVec;

/// Each round reads the whole function again.
pub(super) const MAX_ROUNDS: usize = 8;
/// The largest header that is repeated, in instructions and parameters.
const MAX_HEADER: usize = 32;
/// How many of a loop's accesses are tried against all of its stores.
const MAX_TRIES: usize = 8;

/// Returns whether it found one. It leaves the graph out of date, and parameters that may be needless.
pub(super) fn prepare_a_loop(ctx: &mut Context, effects: &Effects) -> bool {
    let (func, flow) = Flow::of(ctx);
    let loops = flow.loops;
    let mut bodies = SecondaryMap::<Loop, Body>::new();
    for &block in flow.domtree.cfg_rpo() {
        let Some(lp) = loops.innermost_loop(block) else { continue };
        bodies[lp].blocks.push(block);
        if let Some(outer) = loops.loop_parent(lp) {
            bodies[outer].has_inner_loop = true;
        }
    }
    let has_state = |&lp: &Loop| !bodies[lp].has_inner_loop && has_state(flow, effects, lp, &bodies[lp].blocks);
    loops.loops().filter(has_state).any(|lp| prepare(func, flow, lp).is_some())
}

#[derive(Clone, Default)]
struct Body {
    blocks: SmallVec<[Block; 4]>,
    has_inner_loop: bool,
}

/// Whether one of the loop's first blocks accesses the same bytes on each turn, and no other pointer may write them.
fn has_state(flow: Flow, effects: &Effects, lp: Loop, blocks: &[Block]) -> bool {
    let all = || blocks.iter().flat_map(|&block| effects.in_block(block));
    let is_fixed = |access: &&Effect| {
        access.place.slot.is_none() && !flow.loops.is_in_loop(effects.places.home(&access.place), lp)
    };
    let is_own = |access: &Effect| {
        let mut stores = all().filter(|other| other.kind == Kind::Store);
        stores.all(|store| !matches!(effects.places.meeting(&access.place, &store.place), Meeting::Maybe))
    };
    let first = blocks.iter().take(2).flat_map(|&block| effects.in_block(block));
    first.take_while(|effect| !effect.may_trap).filter(is_fixed).take(MAX_TRIES).any(is_own)
        && all().all(|effect| effect.kind != Kind::Barrier)
}

fn prepare(func: &mut Function, flow: Flow, lp: Loop) -> Option<()> {
    let header = flow.loops.loop_header(lp);
    let (latches, entries): (Vec<_>, Vec<_>) = flow.cfg.pred_iter(header).partition(|pred| flow.loops.is_in_loop(pred.block, lp));
    let [entry] = &entries[..] else { return None };
    let mut ways_in = (0..).zip(edges::of(func, entry.inst)).filter(|(_, it)| it.block(&func.dfg.value_lists) == header);
    let (Some((way_in, _)), None) = (ways_in.next().filter(|_| edges::is_plain(func, entry.inst)), ways_in.next()) else {
        return None;
    };
    let is_jump = |inst: Inst| matches!(func.dfg.insts[inst], InstructionData::Jump { .. });
    let test = func.layout.last_inst(header).filter(|_| latches.iter().all(|latch| is_jump(latch.inst)));
    match test.and_then(|test| way_on(func, flow, lp, test)) {
        Some(way_on) => rotate(func, flow, header, (entry.inst, way_in), way_on),
        None => (!is_jump(entry.inst) && applies!("loop_gets_guarded_entry")).then(|| {
            edges::split(func, entry.inst, way_in);
        }),
    }
}

/// The number of the edge that stays in the loop, if `test` has one that leaves it too.
fn way_on(func: &Function, flow: Flow, lp: Loop, test: Inst) -> Option<usize> {
    let InstructionData::Brif { blocks, .. } = func.dfg.insts[test] else { return None };
    let [first, second] = blocks.map(|edge| flow.loops.is_in_loop(edge.block(&func.dfg.value_lists), lp));
    (first != second).then_some(usize::from(second))
}

fn rotate(func: &mut Function, flow: Flow, header: Block, way_in: (Inst, usize), way_on: usize) -> Option<()> {
    let insts = Vec::from_iter(func.layout.block_insts(header).take(MAX_HEADER + 1));
    let children = Vec::from_iter(flow.domtree.children(header));
    let mut ways = children.iter().flat_map(|&child| flow.cfg.pred_iter(child));
    let is_simple = insts.len() + func.dfg.num_block_params(header) <= MAX_HEADER
        && ways.all(|pred| edges::is_plain(func, pred.inst));
    (is_simple && applies!("loop_gets_guarded_entry")).then_some(())?;

    hand_down_values(func, flow, header, &children);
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

/// Has the blocks that `header` dominates take its values as parameters, since they are to come from two places.
fn hand_down_values(func: &mut Function, flow: Flow, header: Block, children: &[Block]) {
    let subtree = |root: Block| {
        let (mut blocks, mut next) = (Vec::from([root]), 0);
        while let Some(&block) = blocks.get(next) {
            blocks.extend(flow.domtree.children(block));
            next += 1;
        }
        Vec::from_iter(blocks.into_iter().flat_map(|block| func.layout.block_insts(block)))
    };
    let subtrees = Vec::from_iter(children.iter().map(|&child| subtree(child)));
    let is_of_header = |value: &Value| match func.dfg.value_def(*value) {
        ValueDef::Param(block, _) => block == header,
        def => def.inst().and_then(|inst| func.layout.inst_block(inst)) == Some(header),
    };
    let operands = subtrees.iter().flatten().flat_map(|&inst| func.dfg.inst_values(inst));
    let mut used = Vec::from_iter(operands.filter(is_of_header));
    used.sort_unstable();
    used.dedup();
    for &child in children {
        for pred in flow.cfg.pred_iter(child) {
            edges::edit(func, pred.inst, child, |args| args.extend_from_slice(&used));
        }
    }
    for (&child, insts) in children.iter().zip(subtrees) {
        let dfg = &mut func.dfg;
        let renaming = Renaming(used.iter().map(|&it| (it, dfg.append_block_param(child, dfg.value_type(it)))).collect());
        insts.into_iter().for_each(|inst| dfg.map_inst_values(inst, |value| renaming.get(value)));
    }
}
