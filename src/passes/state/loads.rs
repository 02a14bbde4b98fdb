//! Replaces each load whose bytes are known on every path to it. Where paths join, they become a block parameter.

use super::contents::{Contents, Piece, Wanted};
use super::effects::{Effect, Effects, Kind, Spelling};
use super::flow::{Flow, Fuel};
use super::loop_entries::{self, Polled};
use crate::FxHashMap;
use crate::cursor::{Cursor, FuncCursor};
use crate::entity::SecondaryMap;
use crate::ir::{Block, Function, Inst, InstBuilder, MemFlagsData, Opcode, Type, Value};
use crate::passes::edges;
use crate::passes::switch::applies;
use alloc::vec::Vec;
use smallvec::SmallVec;

/// How many loops, one around the other, a value is carried out of.
const MAX_LOOPS: u32 = 4;
/// No value is carried through a block that has this many parameters.
const MAX_PARAMS: usize = 64;

struct Forwarder<'a> {
    func: &'a mut Function,
    flow: Flow<'a>,
    effects: &'a mut Effects,
    fuel: Fuel,
    /// The load at hand, by its index among the effects.
    now: usize,
    /// What some bytes hold at the start of a block.
    at_start: FxHashMap<(Block, Wanted), Value>,
    /// The most parameters that a loop's header is brought up to. Half as many unchanged values may stay beside them.
    registers: usize,
    unchanged: SecondaryMap<Block, usize>,
    polled: Polled,
}

/// The blocks that a search has passed through.
#[derive(Default)]
struct Paths {
    /// Those at whose start the value is needed.
    starts: SmallVec<[Block; 8]>,
    /// What the blocks before them leave.
    ends: FxHashMap<Block, Contents>,
    /// The ways into the loop around the load, which are searched last.
    loop_entries: SmallVec<[Block; 1]>,
    /// How many places the value comes from, in whole or in part.
    sources: usize,
    /// The search came back to where it began, and met no store.
    comes_round: bool,
}

/// Returns whether anything changed. It leaves aliases, and parameters that may be needless.
pub(super) fn forward(func: &mut Function, flow: Flow, effects: &mut Effects, registers: usize) -> bool {
    let (at_start, unchanged, polled) = Default::default();
    let mut forwarder =
        Forwarder { func, flow, effects, fuel: Fuel::full(), now: 0, at_start, registers, unchanged, polled };
    let mut changed = false;
    for &block in flow.domtree.cfg_rpo() {
        for index in forwarder.effects.range(block) {
            let is_moved = changed && forwarder.place_again(index);
            let effect = forwarder.effects.list[index];
            let may_be_known =
                effect.has_company || is_moved || !effect.may_trap && flow.loops.innermost_loop(block).is_some();
            if effect.kind == Kind::Load && may_be_known {
                forwarder.now = index;
                if forwarder.replace(block, effect).is_some() && !core::mem::replace(&mut changed, true) {
                    forwarder.effects.places.forget_values();
                }
            }
        }
    }
    changed
}

impl Forwarder<'_> {
    /// The address may have come from a load that has now been replaced. Returns whether the place is another.
    fn place_again(&mut self, index: usize) -> bool {
        let Effects { list, places, .. } = self.effects;
        let effect = &mut list[index];
        let access = Spelling::of(&self.func.dfg, effect.inst).filter(|_| effect.kind != Kind::Barrier);
        let place = access.and_then(|it| places.of(self.func, self.flow.domtree, it.address, it.size, it.flags));
        place.is_some_and(|place| core::mem::replace(&mut effect.place, place) != place)
    }

    fn replace(&mut self, block: Block, load: Effect) -> Option<()> {
        let (opcode, result_type) = (self.func.dfg.insts[load.inst].opcode(), self.func.dfg.value_type(load.value));
        let ty = if opcode == Opcode::Load { result_type } else { Type::int_with_byte_size(load.place.size as u16)? };
        let wanted = Wanted { place: load.place, ty, is_big_endian: load.is_big_endian };
        self.fuel.begin_walk();
        let mut contents = self.search(&wanted, block, self.now);
        let below = match contents.missing {
            0 => applies!("load_takes_known_value").then_some(None)?,
            _ if contents.is_blocked => None,
            _ => self.value_at_start(&wanted, block, 0),
        };
        if contents.missing != 0 && below.is_none() {
            self.load_the_rest(&wanted, load.inst, &mut contents)?;
        }

        let mut at = cursor_before(self.func, load.inst);
        let value = wanted.assemble(&mut at, &contents.pieces, below);
        let value = match opcode {
            Opcode::Load => value,
            Opcode::Uload8 | Opcode::Uload16 | Opcode::Uload32 => at.ins().uextend(result_type, value),
            _ => at.ins().sextend(result_type, value),
        };
        self.func.layout.remove_inst(load.inst);
        self.func.dfg.clear_results(load.inst);
        self.func.dfg.change_to_alias(load.value, value);
        self.effects.list[self.now].kind = Kind::Replaced;
        Some(())
    }

    /// Searches the effects of `block` that come before number `end`.
    fn search(&mut self, wanted: &Wanted, block: Block, end: usize) -> Contents {
        wanted.search(&self.func.dfg, self.effects, self.effects.range(block).start..end, self.now, &mut self.fuel)
    }

    /// A load waits a dozen cycles for a recent store that has only some of its bytes, so this loads the others alone.
    fn load_the_rest(&mut self, wanted: &Wanted, load: Inst, contents: &mut Contents) -> Option<()> {
        let access = Spelling::of(&self.func.dfg, load).filter(|_| contents.pieces.len() == 1)?;
        let flags = plain_flags(access.flags).with_trap_code(access.flags.trap_code());
        access.address.1.checked_add(8).filter(|_| applies!("load_leaves_out_stored_bytes"))?;
        let mut at = cursor_before(self.func, load);
        for size in [4, 2, 1] {
            for offset in (0..wanted.place.size).step_by(size as usize) {
                let bytes = ((1 << size) - 1) << offset;
                if contents.missing & bytes == bytes {
                    let ty = Type::int_with_byte_size(size as u16).expect("a power of two");
                    let value = at.ins().load(ty, flags, access.address.0, access.address.1 + offset as i32);
                    contents.pieces.push(Piece { value, shift: wanted.position(offset, size) as i32, bytes });
                    contents.missing &= !bytes;
                }
            }
        }
        Some(())
    }

    /// Changes nothing unless it succeeds. `depth` counts the loops that the search has left.
    fn value_at_start(&mut self, wanted: &Wanted, block: Block, depth: u32) -> Option<Value> {
        let paths = self.explore(wanted, block)?;
        let is_private = self.effects.places.is_private(&wanted.place);
        let header = self.flow.loops.innermost_loop(block).map(|lp| self.flow.loops.loop_header(lp));
        let header = header.filter(|_| !paths.loop_entries.is_empty());
        if !is_private && !self.has_room(&paths, header) {
            return None;
        }
        let load = &self.effects.list[self.now];
        if paths.comes_round && !is_private && self.polled.contains(self.func, self.flow, self.effects, load) {
            return None;
        }
        let mut ends = FxHashMap::default();
        match (header, &paths.loop_entries[..]) {
            (None, _) => applies!("load_takes_value_from_earlier_blocks").then_some(())?,
            (Some(header), &[entry]) => {
                let may_preload = self.may_preload(wanted, header, entry, depth);
                let value = self.carry_into_loop(wanted, entry, may_preload, depth)?;
                self.unchanged[header] += usize::from(paths.sources == 1 && !is_private);
                ends.insert(entry, value);
            }
            _ => return None,
        }
        self.connect(wanted, &paths, ends);
        Some(self.at_start[&(block, *wanted)])
    }

    fn explore(&mut self, wanted: &Wanted, first: Block) -> Option<Paths> {
        let Flow { cfg, loops, .. } = self.flow;
        let (home, lp) = (self.effects.places.home(&wanted.place), loops.innermost_loop(first));
        (first != home).then_some(())?;
        let mut paths = Paths::default();
        let mut pending = SmallVec::<[Block; 8]>::from_slice(&[first]);
        while let Some(block) = pending.pop() {
            if self.at_start.contains_key(&(block, *wanted)) {
                paths.sources += 1;
                continue;
            }
            (block != home).then_some(())?;
            paths.starts.push(block);
            let is_join = self.flow.is_join(block);
            (self.func.dfg.num_block_params(block) < MAX_PARAMS).then_some(())?;
            for pred in cfg.pred_iter(block) {
                self.fuel.burn(Fuel::BLOCK)?;
                (!is_join || edges::is_plain(self.func, pred.inst)).then_some(())?;
                if lp.is_some_and(|lp| loops.loop_header(lp) == block && !loops.is_in_loop(pred.block, lp)) {
                    paths.loop_entries.push(pred.block);
                    paths.sources += 1;
                } else if !paths.ends.contains_key(&pred.block) {
                    let contents = self.search(wanted, pred.block, self.effects.range(pred.block).end);
                    (!contents.is_blocked).then_some(())?;
                    paths.sources += usize::from(!contents.pieces.is_empty());
                    paths.comes_round |= contents.missing != 0 && pred.block == first;
                    pending.extend((contents.missing != 0 && pred.block != first).then_some(pred.block));
                    paths.ends.insert(pred.block, contents);
                }
            }
        }
        Some(paths)
    }

    /// A value that had to be spilled would be stored twice on each turn.
    fn has_room(&self, paths: &Paths, header: Option<Block>) -> bool {
        if paths.sources == 1 {
            return header.is_none_or(|header| self.unchanged[header] < self.registers / 2);
        }
        let mut headers = paths.starts.iter().filter(|&&block| self.flow.loops.is_loop_header(block).is_some());
        headers.all(|&header| self.func.dfg.num_block_params(header) < self.registers)
    }

    /// Whether the bytes may be loaded at the end of `entry`, the way into the loop.
    fn may_preload(&self, wanted: &Wanted, header: Block, entry: Block, depth: u32) -> bool {
        let load = &self.effects.list[self.now];
        wanted.place.slot.is_some()
            || depth == 0
                && self.flow.cfg.succ_iter(entry).count() == 1
                && Spelling::of(&self.func.dfg, load.inst).is_some_and(|load| load.flags.notrap())
                && loop_entries::is_sure_to_run(self.func, self.flow, self.effects, header, self.now)
    }

    /// The value at the end of `entry`.
    fn carry_into_loop(&mut self, wanted: &Wanted, entry: Block, may_preload: bool, depth: u32) -> Option<Value> {
        let branch = self.func.layout.last_inst(entry)?;
        let access = Spelling::of(&self.func.dfg, self.effects.list[self.now].inst)?;
        let address = loop_entries::steps_to(self.func, self.flow, access.address.0, branch).filter(|_| may_preload);
        let contents = self.search(wanted, entry, self.effects.range(entry).end);
        applies!("loop_carries_value").then_some(())?;
        if contents.missing == 0 {
            return Some(wanted.assemble(&mut cursor_before(self.func, branch), &contents.pieces, None));
        }
        if !contents.is_blocked
            && depth + 1 < MAX_LOOPS
            && let Some(below) = self.value_at_start(wanted, entry, depth + 1)
        {
            return Some(wanted.assemble(&mut cursor_before(self.func, branch), &contents.pieces, Some(below)));
        }
        let address = loop_entries::repeat_before(self.func, &address?, access.address.0, branch);
        Some(cursor_before(self.func, branch).ins().load(
            wanted.ty,
            plain_flags(access.flags),
            address,
            access.address.1,
        ))
    }

    /// Gives each start its value. `ends` has those at the ends of blocks, so far as they are built.
    fn connect(&mut self, wanted: &Wanted, paths: &Paths, mut ends: FxHashMap<Block, Value>) {
        // The search of an outer loop may have passed through this one.
        let mut starts = Vec::from_iter(paths.starts.iter().filter(|&&it| !self.at_start.contains_key(&(it, *wanted))));
        starts.sort_unstable_by_key(|&&block| self.effects.rank(block));
        let mut joins = SmallVec::<[Block; 4]>::new();
        for &block in starts {
            let mut preds = self.flow.cfg.pred_iter(block).map(|pred| pred.block);
            let value = if paths.sources > 1 && self.flow.is_join(block) {
                joins.push(block);
                self.func.dfg.append_block_param(block, wanted.ty)
            } else {
                let pred = preds.find(|&pred| self.effects.rank(pred) < self.effects.rank(block));
                self.value_at_end(wanted, paths, &mut ends, pred.expect("a block comes after a predecessor"))
            };
            self.at_start.insert((block, *wanted), value);
        }
        for block in joins {
            for pred in self.flow.cfg.pred_iter(block) {
                let value = self.value_at_end(wanted, paths, &mut ends, pred.block);
                edges::edit(self.func, pred.inst, block, |args| args.push(value));
            }
        }
    }

    fn value_at_end(
        &mut self,
        wanted: &Wanted,
        paths: &Paths,
        ends: &mut FxHashMap<Block, Value>,
        block: Block,
    ) -> Value {
        *ends.entry(block).or_insert_with(|| {
            let contents = &paths.ends[&block];
            let below = (contents.missing != 0).then(|| self.at_start[&(block, *wanted)]);
            let branch = self.func.layout.last_inst(block).expect("a block ends in a branch");
            wanted.assemble(&mut cursor_before(self.func, branch), &contents.pieces, below)
        })
    }
}

fn cursor_before(func: &mut Function, inst: Inst) -> FuncCursor<'_> {
    let mut at = FuncCursor::new(func).at_inst(inst);
    at.use_srcloc(inst);
    at
}

/// `notrap`, with the region and the byte order of `flags`. Their other promises may not hold of a new load.
fn plain_flags(flags: MemFlagsData) -> MemFlagsData {
    let plain = MemFlagsData::new().with_notrap().with_alias_region(flags.alias_region());
    flags.explicit_endianness().map_or(plain, |order| plain.with_endianness(order))
}
