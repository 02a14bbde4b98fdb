//! Drops each store that is overwritten before anything can see it. If only a rare edge can, the store moves there.

use super::effects::{Effect, Effects, Kind};
use super::flow::{Flow, Fuel};
use crate::FxHashMap;
use crate::analysis::counted_loops::is_counted;
use crate::analysis::places::Meeting;
use crate::ir::{Block, Function, Inst, InstructionData};
use crate::passes::edges::{self, Renaming};
use crate::passes::switch::applies;
use alloc::vec::Vec;
use core::ops::Range;
use smallvec::SmallVec;

/// The most copies of a store that moves.
const MAX_COPIES: usize = 4;
/// The most blocks on one path, which bounds the recursion.
const MAX_DEPTH: u32 = 64;

/// A `brif`, and the number of one of its edges.
type Edge = (Inst, usize);

/// Returns whether anything changed. It leaves the graph out of date.
pub(super) fn drop_unseen(func: &mut Function, flow: Flow, effects: &mut Effects) -> bool {
    let (mut fuel, mut entered, mut moved, mut changed) = (Fuel::full(), FxHashMap::default(), Vec::new(), false);
    // In this order a store is judged while all that it relies on to overwrite it is still there.
    for &block in flow.domtree.cfg_rpo() {
        for index in effects.range(block) {
            let store = effects.list[index];
            let may_go = store.has_company || store.place.slot.is_some() || flow.loops.innermost_loop(block).is_some();
            if store.kind != Kind::Store || store.may_trap || !may_go {
                continue;
            }
            fuel.begin_walk();
            let (fuel, entered, copies) = (&mut fuel, &mut entered, SmallVec::new());
            let mut walk = Walk {
                func,
                flow,
                effects,
                fuel,
                entered,
                store,
                block,
                index,
                copies,
                comes_round: false,
                strays: false,
            };
            let Some(copies) = walk.judge() else { continue };
            moved.extend(copies.into_iter().map(|edge| (edge, store.inst)));
            func.layout.remove_inst(store.inst);
            (effects.list[index].kind, changed) = (Kind::Dropped, true);
        }
    }
    let mut firsts = FxHashMap::default();
    for ((branch, index), store) in moved {
        let first = *firsts.entry((branch, index)).or_insert_with(|| {
            let block = edges::split(func, branch, index);
            func.layout.first_inst(block).expect("it has a jump")
        });
        let copy = Renaming::default().copy(func, store);
        func.layout.insert_inst(copy, first);
    }
    changed
}

/// Follows every path from one store.
struct Walk<'a> {
    func: &'a Function,
    flow: Flow<'a>,
    effects: &'a Effects,
    fuel: &'a mut Fuel,
    /// The bytes that each block has been entered with, and whether the path at hand passes through it.
    entered: &'a mut FxHashMap<Block, (u32, bool)>,
    store: Effect,
    block: Block,
    index: usize,
    copies: SmallVec<[Edge; MAX_COPIES]>,
    /// On some path it is the store itself that overwrites it.
    comes_round: bool,
    /// Some path goes back, and not to the header of the store's own loop.
    strays: bool,
}

#[derive(Clone, Copy)]
struct Pending {
    /// The store's bytes that are not overwritten yet.
    bytes: u32,
    /// This is the only path here, and nothing on it may have written those bytes. So the store could stand here.
    is_movable: bool,
}

impl Walk<'_> {
    /// The edges that need a copy of the store, if it can go.
    fn judge(&mut self) -> Option<SmallVec<[Edge; MAX_COPIES]>> {
        let after = self.index + 1..self.effects.range(self.block).end;
        let rest = self.pass(after, Pending { bytes: self.store.place.bytes(), is_movable: true })?;
        let mut tries = [false].into_iter().chain(rest.is_movable.then_some(true));
        let is_unseen = |is_movable| {
            // Clearing takes as long as the table is large.
            *self.entered = FxHashMap::default();
            (self.comes_round, self.strays) = (false, false);
            self.leave(self.block, Pending { is_movable, ..rest }, 0).is_some() && (!self.comes_round || self.ends())
        };
        (rest.bytes == 0 || tries.any(is_unseen)).then_some(())?;
        let applies = match (self.copies.is_empty(), self.comes_round) {
            (true, _) => applies!("unseen_store_goes"),
            (false, false) => applies!("store_moves_to_rare_edge"),
            (false, true) => applies!("store_moves_after_loop"),
        };
        applies.then(|| core::mem::take(&mut self.copies))
    }

    fn is_private(&self) -> bool {
        self.effects.places.is_private(&self.store.place)
    }

    /// Whether the store's loop ends. If it went on for ever, another thread would come to see the store.
    fn ends(&self) -> bool {
        let Flow { cfg, domtree, loops } = self.flow;
        let own = loops.innermost_loop(self.block).filter(|_| !self.strays);
        self.is_private() || own.is_some_and(|lp| is_counted(self.func, cfg, domtree, loops, lp))
    }

    /// None if one of those effects may see the store.
    fn pass(&mut self, range: Range<usize>, mut pending: Pending) -> Option<Pending> {
        let (place, is_private) = (&self.store.place, self.is_private());
        for index in range {
            let effect = &self.effects.list[index];
            self.fuel.burn(1)?;
            match effect.kind {
                Kind::Barrier => return None,
                // Stack slots end with the call.
                Kind::Return => return place.slot.is_some().then_some(Pending { bytes: 0, ..pending }),
                Kind::Replaced | Kind::Dropped => continue,
                _ if effect.may_trap && !is_private => return None,
                Kind::Trap => continue,
                Kind::Load | Kind::Store => {}
            }
            match (effect.kind, self.effects.places.meeting(place, &effect.place)) {
                (_, Meeting::Never) => {}
                (Kind::Load, Meeting::At(distance))
                    if pending.bytes & place.bytes_under(distance, effect.place.size) == 0 => {}
                (Kind::Load, _) => return None,
                (_, Meeting::Maybe) => pending.is_movable = false,
                (_, Meeting::At(distance)) => {
                    self.comes_round |= index == self.index;
                    let bytes = pending.bytes & !place.bytes_under(distance, effect.place.size);
                    pending = Pending { bytes, is_movable: false };
                    if bytes == 0 {
                        break;
                    }
                }
            }
        }
        Some(pending)
    }

    fn leave(&mut self, block: Block, pending: Pending, depth: u32) -> Option<()> {
        let func = self.func;
        let branch = func.layout.last_inst(block)?;
        let is_brif = matches!(func.dfg.insts[branch], InstructionData::Brif { .. });
        for (index, edge) in edges::of(func, branch).iter().enumerate() {
            let next = edge.block(&func.dfg.value_lists);
            if pending.is_movable && is_brif && self.is_rare(next) {
                (self.copies.len() < MAX_COPIES).then(|| self.copies.push((branch, index)))?;
            } else {
                let own_header = self.flow.loops.innermost_loop(self.block).map(|lp| self.flow.loops.loop_header(lp));
                self.strays |= self.effects.rank(next) <= self.effects.rank(block) && own_header != Some(next);
                let is_movable = pending.is_movable && !self.flow.is_join(next);
                self.enter(next, Pending { is_movable, ..pending }, depth + 1)?;
            }
        }
        Some(())
    }

    /// Whether `block` runs less often than the store.
    fn is_rare(&self, block: Block) -> bool {
        let loops = self.flow.loops;
        self.func.is_effectively_cold(block) && !self.func.is_effectively_cold(self.block)
            || loops.innermost_loop(self.block).is_some_and(|lp| !loops.is_in_loop(block, lp))
    }

    fn enter(&mut self, block: Block, pending: Pending, depth: u32) -> Option<()> {
        self.fuel.burn(Fuel::BLOCK)?;
        (depth < MAX_DEPTH && block != self.effects.places.home(&self.store.place)).then_some(())?;
        match self.entered.get(&block) {
            // A cycle with no store to these bytes.
            Some((_, true)) => return self.is_private().then_some(()),
            Some(&(bytes, false)) if pending.bytes & !bytes == 0 => return Some(()),
            _ => {}
        }
        self.entered.insert(block, (pending.bytes, true));
        let rest = self.pass(self.effects.range(block), pending)?;
        if rest.bytes != 0 {
            self.leave(block, rest, depth)?;
        }
        self.entered.insert(block, (pending.bytes, false));
        Some(())
    }
}
