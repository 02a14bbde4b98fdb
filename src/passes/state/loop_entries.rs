//! What a load must satisfy to move from a loop to the way into it.

use super::effects::{Effect, Effects, Kind};
use super::flow::Flow;
use crate::FxHashSet;
use crate::analysis::places::{Base, Place};
use crate::entity::EntitySet;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{Block, Function, Inst, InstructionData, Value, ValueDef};
use crate::passes::edges::{self, Renaming};
use alloc::vec::Vec;
use smallvec::{SmallVec, smallvec};

/// The most blocks and effects between a loop's header and a load.
const MAX_BLOCKS: usize = 16;
const MAX_EFFECTS: usize = 256;
/// The most instructions of an address that are repeated before a loop.
const MAX_STEPS: usize = 8;

/// Whether every path from the start of `header` comes to effect number `index`, with nothing that might guard it.
pub(super) fn is_sure_to_run(func: &Function, flow: Flow, effects: &Effects, header: Block, index: usize) -> bool {
    let is_harmless = |before: &[Effect]| before.len() <= MAX_EFFECTS && before.iter().all(|effect| !effect.may_trap);
    let Some(goal) = func.layout.inst_block(effects.list[index].inst) else { return false };
    let (mut blocks, mut next): (SmallVec<[Block; 8]>, _) = (smallvec![header], 0);
    while let Some(&block) = blocks.get(next) {
        next += 1;
        if block == goal {
            continue;
        }
        if next > MAX_BLOCKS || !is_harmless(effects.in_block(block)) {
            return false;
        }
        for successor in flow.cfg.succ_iter(block) {
            // Only an edge that goes back can close a cycle.
            if effects.rank(successor) <= effects.rank(block) || effects.rank(successor) > effects.rank(goal) {
                return false;
            }
            if !blocks.contains(&successor) {
                blocks.push(successor);
            }
        }
    }
    is_harmless(&effects.list[effects.range(goal).start..index])
}

/// The pure instructions that must be repeated to have `value` before `branch`, users first.
pub(super) fn steps_to(func: &Function, flow: Flow, value: Value, branch: Inst) -> Option<SmallVec<[Inst; 4]>> {
    let mut steps = SmallVec::new();
    let mut pending: SmallVec<[Value; 4]> = smallvec![value];
    while let Some(value) = pending.pop() {
        match func.dfg.value_def(value) {
            ValueDef::Param(block, _) => flow.domtree.dominates(block, branch, &func.layout).then_some(())?,
            def if flow.domtree.dominates(def.inst()?, branch, &func.layout) => {}
            def => {
                let inst = def.inst().filter(|&inst| steps.len() < MAX_STEPS && is_pure_for_egraph(func, inst))?;
                steps.push(inst);
                pending.extend(func.dfg.inst_values(inst));
            }
        }
    }
    Some(steps)
}

pub(super) fn repeat_before(func: &mut Function, steps: &[Inst], value: Value, branch: Inst) -> Value {
    let mut renaming = Renaming::default();
    for &step in steps.iter().rev() {
        let copy = renaming.copy(func, step);
        func.layout.insert_inst(copy, branch);
    }
    renaming.get(func.dfg.resolve_aliases(value))
}

/// The bytes that some branch or trap depends on, found on the first question.
///
/// A loop may wait for a signal handler or another thread to write them. CLIF asks for an atomic load there, but stock
/// Cranelift repeats a plain one in any loop that has a store, and front ends rely on that.
#[derive(Default)]
pub(super) struct Polled(Option<(EntitySet<Value>, FxHashSet<Byte>)>);

type Byte = (Base, i64);

impl Polled {
    pub fn contains(&mut self, func: &Function, flow: Flow, effects: &Effects, load: &Effect) -> bool {
        let (tested, places) = self.0.get_or_insert_with(|| {
            let tested = tested_values(func, flow, effects);
            let loads = effects.list.iter().filter(|effect| effect.kind == Kind::Load && tested.contains(effect.value));
            let places = loads.flat_map(|load| bytes(&load.place)).collect();
            (tested, places)
        });
        tested.contains(load.value) || bytes(&load.place).any(|byte| places.contains(&byte))
    }
}

fn bytes(place: &Place) -> impl Iterator<Item = Byte> {
    (0..place.size).map(|byte| (place.base, place.offset.wrapping_add(byte.into())))
}

/// Conditions, what is stored in a slot and so may become one, and what those are computed from.
fn tested_values(func: &Function, flow: Flow, effects: &Effects) -> EntitySet<Value> {
    let dfg = &func.dfg;
    let insts = func.layout.blocks().flat_map(|block| func.layout.block_insts(block));
    let mut pending = Vec::from_iter(insts.filter_map(|inst| match dfg.insts[inst] {
        InstructionData::Brif { arg, .. }
        | InstructionData::BranchTable { arg, .. }
        | InstructionData::CondTrap { arg, .. } => Some(arg),
        _ => None,
    }));
    let slot_stores = effects.list.iter().filter(|effect| effect.kind == Kind::Store && effect.place.slot.is_some());
    pending.extend(slot_stores.map(|store| store.value));
    let mut tested = EntitySet::new();
    while let Some(value) = pending.pop().map(|value| dfg.resolve_aliases(value)) {
        match dfg.value_def(value) {
            _ if !tested.insert(value) => {}
            ValueDef::Param(block, index) => pending.extend(edges::passed(func, flow.cfg, block, index)),
            def => pending.extend(def.inst().into_iter().flat_map(|inst| dfg.inst_args(inst))),
        }
    }
    tested
}
