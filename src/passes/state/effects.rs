//! Lists, block by block, all that reads, writes or may look at memory.

use super::exposure;
use crate::FxHashMap;
use crate::analysis::classes::constant;
use crate::analysis::places::{Base, Place, Places};
use crate::dominator_tree::DominatorTree;
use crate::entity::SecondaryMap;
use crate::entity::packed_option::ReservedValue;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{Block, DataFlowGraph, Endianness, Function, Inst, InstructionData, MemFlagsData, Opcode, Value};
use crate::isa::TargetIsa;
use alloc::vec::Vec;
use core::ops::Range;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Load,
    Store,
    /// A load that has been replaced. Its value is still what memory holds there.
    Replaced,
    Dropped,
    /// May leave the function for a trap handler.
    Trap,
    Return,
    /// May read and write anything: a call, a fence, an atomic or volatile access, or one that is not understood.
    Barrier,
}

#[derive(Clone, Copy)]
pub(super) struct Effect {
    pub inst: Inst,
    pub kind: Kind,
    pub place: Place,
    /// What is loaded or stored. It may be wider than the place.
    pub value: Value,
    pub is_big_endian: bool,
    pub may_trap: bool,
    /// Another access has the same base and touches the same eight bytes.
    pub has_company: bool,
}

pub(super) struct Effects {
    /// In reverse postorder.
    pub list: Vec<Effect>,
    /// Where each block's effects start and end, and its own place in that order.
    ranges: SecondaryMap<Block, (u32, u32, u32)>,
    pub places: Places,
}

/// A load or a store, as its instruction spells it.
pub(super) struct Spelling {
    pub value: Value,
    pub address: (Value, i32),
    pub size: u32,
    pub flags: MemFlagsData,
}

impl Spelling {
    pub fn of(dfg: &DataFlowGraph, inst: Inst) -> Option<Self> {
        use Opcode::*;
        let (opcode, value, address, offset, flags) = match dfg.insts[inst] {
            InstructionData::Load { opcode, arg, offset, flags } => {
                (opcode, dfg.first_result(inst), arg, offset, flags)
            }
            InstructionData::Store { opcode, args: [value, to], offset, flags } => (opcode, value, to, offset, flags),
            _ => return None,
        };
        let size = match opcode {
            Load | Store if !dfg.value_type(value).is_dynamic_vector() => dfg.value_type(value).bytes(),
            Uload8 | Sload8 | Istore8 => 1,
            Uload16 | Sload16 | Istore16 => 2,
            Uload32 | Sload32 | Istore32 => 4,
            _ => return None,
        };
        let flags = dfg.mem_flags[flags];
        (size <= 16 && !flags.volatile()).then_some(Self { value, address: (address, offset.into()), size, flags })
    }
}

/// The last access to some eight bytes.
type Words = FxHashMap<(Base, i64), u32>;

impl Effects {
    /// None if the function has no access.
    pub fn of(func: &Function, domtree: &DominatorTree, isa: &dyn TargetIsa) -> Option<Self> {
        let places = Places::new(func.layout.entry_block()?);
        let mut effects = Self { list: Vec::new(), ranges: SecondaryMap::new(), places };
        let (mut words, native_order) = (Words::default(), isa.endianness());
        for (rank, &block) in (0..).zip(domtree.cfg_rpo()) {
            let start = effects.list.len();
            // Nothing from here on can have changed which memory is mapped.
            let mut calm_from = start;
            for inst in func.layout.block_insts(block) {
                let Some(kind) = kind_of(func, inst) else { continue };
                let (place, value) = (Place::nowhere(), Value::reserved_value());
                let other =
                    Effect { inst, kind, place, value, is_big_endian: false, may_trap: true, has_company: false };
                if !matches!(kind, Kind::Load | Kind::Store) {
                    effects.list.push(other);
                } else if let Some(access) = Spelling::of(&func.dfg, inst)
                    && let Some(place) = effects.places.of(func, domtree, access.address, access.size, access.flags)
                {
                    let is_big_endian = access.flags.endianness(native_order) == Endianness::Big;
                    let may_trap = !access.flags.notrap() && place.slot.is_none();
                    let access = Effect { place, value: access.value, is_big_endian, may_trap, ..other };
                    effects.add_access(access, &mut words, calm_from);
                } else {
                    effects.list.push(Effect { kind: Kind::Barrier, ..other });
                }
                if effects.list.last().is_some_and(|last| last.kind == Kind::Barrier) {
                    calm_from = effects.list.len();
                }
            }
            effects.ranges[block] = (start as u32, effects.list.len() as u32, rank);
        }
        (!words.is_empty()).then_some(())?;
        exposure::find_exposed_slots(func, domtree, &mut effects.places);
        Some(effects)
    }

    fn add_access(&mut self, mut access: Effect, words: &mut Words, calm_from: usize) {
        let Place { base, offset, size, .. } = access.place;
        let (first, last) = (offset >> 3, offset.wrapping_add(i64::from(size) - 1) >> 3);
        for word in [first].into_iter().chain((last != first).then_some(last)) {
            if let Some(earlier) = words.insert((base, word), self.list.len() as u32) {
                (access.has_company, self.list[earlier as usize].has_company) = (true, true);
            }
        }
        if access.may_trap && access.has_company {
            let mut recent = self.list[calm_from..].iter().rev().take(MAX_LOOK_BACK);
            access.may_trap = !recent.any(|earlier| earlier.vouches_for(&access));
        }
        self.list.push(access);
    }

    pub fn range(&self, block: Block) -> Range<usize> {
        let (start, end, _) = self.ranges[block];
        start as usize..end as usize
    }

    pub fn rank(&self, block: Block) -> u32 {
        self.ranges[block].2
    }

    pub fn in_block(&self, block: Block) -> &[Effect] {
        &self.list[self.range(block)]
    }
}

/// How many effects before an access are searched for one that shows that it cannot trap.
const MAX_LOOK_BACK: usize = 32;

impl Effect {
    /// Whether `later` cannot trap if this did not.
    fn vouches_for(&self, later: &Effect) -> bool {
        let distance = later.place.offset.wrapping_sub(self.place.offset);
        self.place.base == later.place.base
            && (self.kind == Kind::Store || self.kind == later.kind)
            && (0..=i64::from(self.place.size) - i64::from(later.place.size)).contains(&distance)
    }
}

#[inline]
fn kind_of(func: &Function, inst: Inst) -> Option<Kind> {
    let opcode = match func.dfg.insts[inst] {
        InstructionData::UnaryImm { .. } | InstructionData::IntCompare { .. } => return None,
        InstructionData::Load { .. } => return (!is_pure_for_egraph(func, inst)).then_some(Kind::Load),
        InstructionData::Store { .. } => return Some(Kind::Store),
        InstructionData::Binary { opcode, args: [_, divisor] } => {
            // The least number over -1 traps too.
            let all_ones = || u64::MAX.unbounded_shr(64u32.saturating_sub(func.dfg.value_type(divisor).bits()));
            let is_harmless = || constant(&func.dfg, divisor).is_some_and(|bits| bits != 0 && bits != all_ones());
            let divides = matches!(opcode, Opcode::Udiv | Opcode::Sdiv | Opcode::Urem | Opcode::Srem);
            if divides && is_harmless() {
                return None;
            }
            opcode
        }
        ref data => data.opcode(),
    };
    match opcode {
        Opcode::GetPinnedReg | Opcode::SetPinnedReg => None,
        _ if opcode.is_call() || opcode.can_load() || opcode.can_store() || opcode.other_side_effects() => {
            Some(Kind::Barrier)
        }
        _ if opcode.can_trap() => Some(Kind::Trap),
        _ => opcode.is_return().then_some(Kind::Return),
    }
}
