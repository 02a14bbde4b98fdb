//! Where an access goes, as a base and an offset, and whether two accesses can meet.
//!
//! Bases are numbered by their structure, so an address that is computed twice is one address before the e-graph too.

use crate::FxHashMap;
use crate::analysis::known_bits::KnownBits;
use crate::dominator_tree::DominatorTree;
use crate::entity::packed_option::PackedOption;
use crate::entity::{PrimaryMap, SecondaryMap, entity_impl};
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{AliasRegion, Block, Function, InstructionData, MemFlagsData, Opcode, StackSlot, Type, Value, types};
use core::iter::successors;

/// How many instructions deep an address is read, beyond what is numbered already.
const MAX_DEPTH: u32 = 8;
/// How many indexes are taken off an address, and how large each may be.
const MAX_INDEXES: usize = 2;
const MAX_INDEX: u128 = 1 << 32;

/// The variable part of an address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Base(u32);
entity_impl!(Base);

const ZERO: Base = Base(0);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Sum(Base, i64);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Zero,
    Opaque(Value),
    Slot(StackSlot),
    Symbol(Opcode, u32),
    Add(Base, Base),
    /// With the types of its result and of its first operand.
    Operation(Opcode, [Type; 2], [Sum; 2]),
}

struct BaseData {
    node: Node,
    /// The last block to define one of its inputs.
    home: Block,
    /// The operands of an addition, until they have been asked for a bound.
    addends: Option<[(Value, Sum); 2]>,
    /// It is another base, plus a first offset, plus at most a length.
    within: Option<(Base, i64, u64)>,
}

/// The bytes of one access.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub base: Base,
    pub offset: i64,
    pub size: u32,
    pub region: PackedOption<AliasRegion>,
    /// The stack slot that holds all of them.
    pub slot: PackedOption<StackSlot>,
}

impl Place {
    pub fn nowhere() -> Self {
        Self { base: ZERO, offset: 0, size: 0, region: None.into(), slot: None.into() }
    }

    /// A bit for each of its bytes.
    pub fn bytes(&self) -> u32 {
        (1 << self.size) - 1
    }

    /// Those that `size` bytes cover if they begin `distance` above it, and overlap it.
    pub fn bytes_under(&self, distance: i32, size: u32) -> u32 {
        let all = (1u32 << size) - 1;
        self.bytes() & if distance < 0 { all >> -distance } else { all << distance }
    }
}

pub(crate) enum Meeting {
    Never,
    /// They overlap, and the second begins this far above the first.
    At(i32),
    Maybe,
}

pub(crate) struct Places {
    bases: PrimaryMap<Base, BaseData>,
    numbers: FxHashMap<Node, Base>,
    sums: FxHashMap<Value, Sum>,
    known: KnownBits,
    /// The slots that something other than a plain access at a constant offset can reach.
    exposed: SecondaryMap<StackSlot, bool>,
}

impl Places {
    pub fn new(entry: Block) -> Self {
        let mut bases = PrimaryMap::new();
        bases.push(BaseData { node: Node::Zero, home: entry, addends: None, within: None });
        let (numbers, sums, known, exposed) = Default::default();
        Self { bases, numbers, sums, known, exposed }
    }

    /// None for an offset at which a 32-bit address might wrap round to another.
    pub fn of(
        &mut self,
        func: &Function,
        domtree: &DominatorTree,
        (address, offset): (Value, i32),
        size: u32,
        flags: MemFlagsData,
    ) -> Option<Place> {
        let Sum(base, constant) = self.sum(func, domtree, address, MAX_DEPTH);
        let offset = constant.wrapping_add(offset.into());
        if func.dfg.value_type(address) != types::I64 && offset.unsigned_abs() >= 1 << 30 {
            return None;
        }
        // Accesses that may trap are mostly a sandbox's, whose indexes span all of its memory.
        if flags.notrap() {
            self.find_bounds(func, base);
        }
        let holds =
            |&slot: &StackSlot| (0..=i64::from(func.sized_stack_slots[slot].size) - i64::from(size)).contains(&offset);
        let slot = self.slot(base).filter(holds).into();
        Some(Place { base, offset, size, region: flags.alias_region().into(), slot })
    }

    /// The slot that `value` is at a constant distance from.
    pub fn slot_of(&mut self, func: &Function, domtree: &DominatorTree, value: Value) -> Option<StackSlot> {
        let Sum(base, _) = self.sum(func, domtree, value, MAX_DEPTH);
        self.slot(base)
    }

    fn slot(&self, base: Base) -> Option<StackSlot> {
        if let Node::Slot(slot) = self.bases[base].node { Some(slot) } else { None }
    }

    pub fn expose(&mut self, slot: StackSlot) {
        self.exposed[slot] = true;
    }

    /// Whether only this function's own accesses to that slot can reach `place`.
    #[inline]
    pub fn is_private(&self, place: &Place) -> bool {
        place.slot.expand().is_some_and(|slot| !self.exposed[slot])
    }

    /// The base has a new value each time that this block is entered, so no walk may go past the block's start.
    pub fn home(&self, place: &Place) -> Block {
        self.bases[place.base].home
    }

    /// Has addresses read again, since some of their inputs may now be other values. Old places stay true.
    pub fn forget_values(&mut self) {
        self.sums.clear();
    }

    #[inline]
    pub fn meeting(&self, a: &Place, b: &Place) -> Meeting {
        if a.base == b.base {
            let distance = b.offset.wrapping_sub(a.offset);
            let overlaps = -i64::from(b.size) < distance && distance < a.size.into();
            return if overlaps { Meeting::At(distance as i32) } else { Meeting::Never };
        }
        // An access with no region may be to any.
        let is_apart = a.region != b.region && a.region.is_some() && b.region.is_some()
            || a.slot.is_some() && b.slot.is_some()
            || self.is_private(a)
            || self.is_private(b)
            || self.extents(a).any(|a| self.extents(b).any(|b| are_apart(a, b)));
        if is_apart { Meeting::Never } else { Meeting::Maybe }
    }

    /// The bytes that `place` may cover, from its own base and from each that it indexes.
    fn extents(&self, place: &Place) -> impl Iterator<Item = (Base, i64, u64)> {
        let wider = |&(base, first, length): &(Base, i64, u64)| {
            let (outer, offset, more) = self.bases[base].within?;
            Some((outer, first.wrapping_add(offset), length + more))
        };
        successors(Some((place.base, place.offset, place.size.into())), wider).take(1 + MAX_INDEXES)
    }

    fn find_bounds(&mut self, func: &Function, mut base: Base) {
        for _ in 0..MAX_INDEXES {
            let Some([x, y]) = self.bases[base].addends.take() else { return };
            self.bases[base].within =
                [(x, y), (y, x)].into_iter().find_map(|((_, outer), (index, Sum(_, constant)))| {
                    let max = self.known.of(&func.dfg, index).max();
                    (max < MAX_INDEX).then_some((outer.0, constant.wrapping_neg(), max as u64))
                });
            let Some((outer, ..)) = self.bases[base].within else { return };
            base = outer;
        }
    }

    fn sum(&mut self, func: &Function, domtree: &DominatorTree, value: Value, depth: u32) -> Sum {
        let value = func.dfg.resolve_aliases(value);
        let inst = func.dfg.value_def(value).inst();
        if let Some(InstructionData::UnaryImm { imm, .. }) = inst.map(|inst| func.dfg.insts[inst]) {
            return Sum(ZERO, imm.bits());
        }
        if let Some(&sum) = self.sums.get(&value) {
            return sum;
        }
        let pure = inst.filter(|&inst| depth > 0 && is_pure_for_egraph(func, inst));
        let sum = pure.and_then(|inst| self.operation(func, domtree, func.dfg.insts[inst], value, depth - 1));
        let sum = sum.unwrap_or_else(|| {
            let home = inst.and_then(|inst| func.layout.inst_block(inst));
            let home = home.unwrap_or_else(|| func.dfg.value_def(value).unwrap_block());
            Sum(self.number(Node::Opaque(value), home, None), 0)
        });
        self.sums.insert(value, sum);
        sum
    }

    fn operation(
        &mut self,
        func: &Function,
        domtree: &DominatorTree,
        data: InstructionData,
        result: Value,
        depth: u32,
    ) -> Option<Sum> {
        let (opcode, ty, entry) = (data.opcode(), func.dfg.value_type(result), self.bases[ZERO].home);
        let mut sum = |value| self.sum(func, domtree, value, depth);
        let (first, operands) = match data {
            InstructionData::StackAddr { stack_slot, offset, .. } => {
                return Some(Sum(self.number(Node::Slot(stack_slot), entry, None), offset.into()));
            }
            InstructionData::UnaryGlobalValue { global_value, .. } => {
                return Some(Sum(self.number(Node::Symbol(opcode, global_value.as_u32()), entry, None), 0));
            }
            InstructionData::Unary { arg, .. } => (arg, [sum(arg), Sum(ZERO, 0)]),
            InstructionData::Binary { args, .. } => (args[0], args.map(sum)),
            InstructionData::Load { arg, offset, flags, .. } => {
                (arg, [sum(arg), Sum(ZERO, i64::from(offset) << 16 | i64::from(flags.as_u32()))])
            }
            _ => return None,
        };
        let [x, y] = operands;
        let (x_home, y_home) = (self.bases[x.0].home, self.bases[y.0].home);
        let home = if domtree.block_dominates(x_home, y_home) { y_home } else { x_home };
        Some(match data {
            InstructionData::Binary { opcode: Opcode::Iadd, args } if ty == types::I64 => {
                let (low, high) = (x.0.min(y.0), x.0.max(y.0));
                let addends = Some([(args[0], x), (args[1], y)]);
                let base = if low == ZERO { high } else { self.number(Node::Add(low, high), home, addends) };
                Sum(base, x.1.wrapping_add(y.1))
            }
            _ if opcode == Opcode::Isub && ty == types::I64 && y.0 == ZERO => Sum(x.0, x.1.wrapping_sub(y.1)),
            _ => Sum(self.number(Node::Operation(opcode, [ty, func.dfg.value_type(first)], operands), home, None), 0),
        })
    }

    fn number(&mut self, node: Node, home: Block, addends: Option<[(Value, Sum); 2]>) -> Base {
        *self.numbers.entry(node).or_insert_with(|| self.bases.push(BaseData { node, home, addends, within: None }))
    }
}

fn are_apart((a, a_first, a_length): (Base, i64, u64), (b, b_first, b_length): (Base, i64, u64)) -> bool {
    a == b && b_first.wrapping_sub(a_first) as u64 >= a_length && a_first.wrapping_sub(b_first) as u64 >= b_length
}
