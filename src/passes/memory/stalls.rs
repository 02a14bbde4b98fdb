//! Whether a new access would make a load wait.
//!
//! A CPU hands a store that is still in flight to a load only if the store has all of the load's bytes. Otherwise the
//! load waits a dozen cycles or more, where a fold saves one or two. So whatever may overlap is taken to.

use super::access::{Access, distance, sum};
use super::strides::stride;
use crate::FxHashSet;
use crate::analysis::classes::definition;
use crate::flowgraph::ControlFlowGraph;
use crate::inst_predicates::inst_addr_offset_type;
use crate::ir::{Block, Function, Inst, InstructionData, MemFlagsData, StackSlot, Value, ValueDef};
use crate::loop_analysis::{Loop, LoopAnalysis};
use alloc::collections::VecDeque;
use core::iter::successors;
use smallvec::SmallVec;

/// How many instructions, and how many turns of a loop, a store may stay in flight for.
const FLIGHT: u32 = 400;
const FLIGHT_TURNS: i64 = 16;
/// A search that takes more instructions than this, over all its paths, assumes the worst.
const MAX_STEPS: u32 = 2000;

#[derive(Clone, Copy)]
pub(super) struct Flow<'a> {
    pub cfg: &'a ControlFlowGraph,
    pub loops: &'a LoopAnalysis,
}

/// The bytes that a load or store of any type touches.
#[derive(Clone, Copy)]
pub(super) struct Footprint {
    address: Value,
    offset: i64,
    size: i64,
    flags: MemFlagsData,
}

impl Footprint {
    /// `size` bytes that begin `distance` above `access`.
    pub fn beside(access: &Access, distance: i32, size: u32) -> Self {
        let offset = i64::from(access.offset) + i64::from(distance);
        Self { address: access.address, offset, size: size.into(), flags: access.flags }
    }

    fn of(func: &Function, inst: Inst) -> Option<Self> {
        if let Some(access) = Access::of(&func.dfg, inst) {
            return Some(Self::beside(&access, 0, access.size));
        }
        let (address, offset, ty) = inst_addr_offset_type(func, inst)?;
        let flags = func.dfg.mem_flags[func.dfg.insts[inst].memflags()?];
        Some(Self { address, offset: offset.into(), size: ty.bytes().into(), flags })
    }
}

impl Flow<'_> {
    /// Whether `load`, put before `at`, may wait for a store. The stores `replaced` go away.
    pub fn load_may_wait(self, func: &Function, at: Inst, load: Footprint, replaced: &[Inst]) -> bool {
        Search { func, flow: self, new: load, is_load: true, replaced }.finds_stall(at)
    }

    /// Whether a load may wait for `store`, put before `at`. The load `replaced` goes away.
    pub fn store_may_delay(self, func: &Function, at: Inst, store: Footprint, replaced: Inst) -> bool {
        Search { func, flow: self, new: store, is_load: false, replaced: &[replaced] }.finds_stall(at)
    }
}

struct Search<'a> {
    func: &'a Function,
    flow: Flow<'a>,
    new: Footprint,
    is_load: bool,
    replaced: &'a [Inst],
}

/// How far the new access has moved for each turn of a loop that a path has made, if that is known.
type Drift = Option<i64>;

impl Search<'_> {
    fn finds_stall(&self, at: Inst) -> bool {
        let loops = self.flow.loops;
        let block = self.func.layout.inst_block(at).expect("an access is in a block");
        // A stall on the way into or out of the outermost loop happens once, and the fold pays at each turn.
        let nest = successors(loops.innermost_loop(block), |&inner| loops.loop_parent(inner)).last();
        let forward = !self.is_load;
        self.any(at, nest, forward, |inst, drift| self.stalls(inst, drift).unwrap_or(true))
            // The caller may be the loop, as an emulator's is. Then what is behind the access is ahead of it too.
            || nest.is_none() && self.any(at, None, !forward, |inst, drift| self.stalls(inst, drift) == Some(true))
    }

    /// Whether `test` holds of an instruction within a store's flight of `at`.
    fn any(&self, at: Inst, nest: Option<Loop>, forward: bool, test: impl Fn(Inst, Drift) -> bool) -> bool {
        let (layout, Flow { cfg, loops }) = (&self.func.layout, self.flow);
        let next = |&inst: &Inst| if forward { layout.next_inst(inst) } else { layout.prev_inst(inst) };
        let home = layout.inst_block(at).expect("an access is in a block");
        let mut paths = VecDeque::from([(home, next(&at), Some(0), FLIGHT)]);
        let (mut seen, mut steps) = (FxHashSet::default(), 0);
        while let Some((block, first, drift, mut left)) = paths.pop_front() {
            for inst in successors(first, next).take(left as usize) {
                (left, steps) = (left - 1, steps + 1);
                if steps > MAX_STEPS || test(inst, drift) {
                    return true;
                }
            }
            let neighbours: SmallVec<[Block; 4]> = match forward {
                _ if left == 0 => continue,
                true => cfg.succ_iter(block).collect(),
                false => cfg.pred_iter(block).map(|edge| edge.block).collect(),
            };
            for other in neighbours {
                let is_rare = layout.is_cold(other) && !layout.is_cold(home);
                if is_rare || nest.is_some_and(|nest| !loops.is_in_loop(other, nest)) {
                    continue;
                }
                let drift =
                    if forward { self.crossing(block, other, drift) } else { self.crossing(other, block, drift) };
                if seen.insert((other, drift)) {
                    let first = if forward { layout.first_inst(other) } else { layout.last_inst(other) };
                    paths.push_back((other, first, drift, left));
                }
            }
        }
        false
    }

    /// The drift of a path once it has taken this edge.
    fn crossing(&self, from: Block, to: Block, drift: Drift) -> Drift {
        let Flow { cfg, loops } = self.flow;
        let Some(turned) = loops.is_loop_header(to).filter(|&turned| loops.is_in_loop(from, turned)) else {
            return drift;
        };
        match (drift?, stride(self.func, cfg, loops, turned, self.new.address)?) {
            (0, step) | (step, 0) => Some(step),
            (before, step) => (before == step).then_some(step),
        }
    }

    /// Whether `inst` and the new access are a load and a store that it waits for. None if they may be.
    fn stalls(&self, inst: Inst, drift: Drift) -> Option<bool> {
        let opcode = self.func.dfg.insts[inst].opcode();
        if opcode.is_call() {
            return None;
        }
        let matters =
            if self.is_load { opcode.can_store() } else { opcode.can_load() } && !self.replaced.contains(&inst);
        let Some(other) = matters.then(|| Footprint::of(self.func, inst)).flatten() else { return Some(false) };
        let (load, store) = if self.is_load { (self.new, other) } else { (other, self.new) };
        if load.flags.readonly() || load.flags.alias_region() != store.flags.alias_region() {
            return Some(false);
        }
        let apart = distance(&self.func.dfg, (load.address, load.offset), (store.address, store.offset));
        let Some((apart, drift)) = apart.zip(drift) else {
            return (load.size <= store.size || self.in_different_objects(load.address, store.address))
                .then_some(false);
        };
        // The load is the later of the two, so it is the one that has drifted.
        let mut starts = (1..=FLIGHT_TURNS).map(|turns| apart.wrapping_add(drift.wrapping_mul(turns)));
        Some(
            starts
                .any(|start| -load.size < start && start < store.size && (start < 0 || start + load.size > store.size)),
        )
    }

    /// Two stack slots, or a slot and what the caller passed.
    fn in_different_objects(&self, x: Value, y: Value) -> bool {
        let (x, y) = (self.object(x), self.object(y));
        x.is_some() && y.is_some() && x != y
    }

    fn object(&self, address: Value) -> Option<Object> {
        let (dfg, entry) = (&self.func.dfg, self.func.layout.entry_block());
        let (terms, _) = sum(dfg, address);
        let slot = terms.iter().find_map(|&term| match definition(dfg, term)? {
            InstructionData::StackAddr { stack_slot, .. } => Some(Object::Slot(stack_slot)),
            _ => None,
        });
        let is_passed =
            |&term: &Value| matches!(dfg.value_def(term), ValueDef::Param(block, _) if Some(block) == entry);
        slot.or_else(|| terms.iter().any(is_passed).then_some(Object::Callers))
    }
}

#[derive(PartialEq)]
enum Object {
    Slot(StackSlot),
    Callers,
}
