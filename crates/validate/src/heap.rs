//! The memory that the CLIF can name: its first contents, its permissions, and writes to it.
//!
//! Any byte may be unmapped or read-only. So code that touches a byte which the CLIF does not, or
//! skips one on which the CLIF may trap, differs from it in its traps.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_codegen::ir::{Function, InstructionData, StackSlot};
use shiftfold_semantics::Term;

use crate::Stop;
use crate::oracle::Oracle;

/// The base of the stack slots' addresses.
const STACK: usize = 0;
/// How many bases a new address is compared with by the solver.
const RECENT_BASES: usize = 64;

/// An address, as one of the heap's bases plus a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    base: usize,
    offset: i64,
}

impl Location {
    /// This location and those after it, for an access of `bits` bits.
    pub fn span(self, bits: u32) -> impl Iterator<Item = Self> {
        (0..i64::from(bits / 8)).map(move |index| Self { offset: self.offset.wrapping_add(index), ..self })
    }
}

/// A byte of memory when the function is called.
#[derive(Clone, Copy)]
pub struct Byte {
    pub value: Term,
    pub readable: Term,
    pub writable: Term,
}

/// Stores of single bytes, oldest first, each with the condition under which it happens.
#[derive(Default)]
pub struct Writes(Vec<(Term, Location, Term)>);

impl Writes {
    pub fn store(&mut self, guard: Term, at: Location, value: Term) {
        self.0.extend(at.span(value.width()).zip(value.lanes(8)).map(|(at, byte)| (guard, at, byte)));
    }

    pub fn locations(&self) -> impl Iterator<Item = Location> {
        self.0.iter().map(|&(_, at, _)| at)
    }
}

pub struct Heap {
    bases: Vec<Term>,
    /// The stack slots, as offsets from the first base.
    slots: Vec<Range<i64>>,
    /// Those whose address only ever serves a load or a store at once.
    closed_slots: Vec<Range<i64>>,
    /// For each base, whether it is computed from the stack pointer.
    knows_stack: Vec<bool>,
    bytes: BTreeMap<Location, Byte>,
}

/// `address - base`, if that is plainly a constant.
pub fn offset_from(base: Term, address: Term) -> Option<i64> {
    (address - base).as_const().map(|offset| offset.to_i128() as i64)
}

fn slots_passed_on(function: &Function) -> Vec<StackSlot> {
    let (dfg, layout) = (&function.dfg, &function.layout);
    let operands = layout.blocks().flat_map(|block| layout.block_insts(block)).flat_map(|inst| {
        // An access's address is its last operand.
        let is_access = matches!(dfg.insts[inst], InstructionData::Load { .. } | InstructionData::Store { .. });
        dfg.inst_values(inst).rev().skip(is_access.into())
    });
    let slot = |value| match dfg.insts[dfg.value_def(value).inst()?] {
        InstructionData::StackAddr { stack_slot, .. } => Some(stack_slot),
        _ => None,
    };
    operands.filter_map(slot).collect()
}

impl Heap {
    pub fn new(function: &Function, stack_pointer: Term, slots: Vec<Range<i64>>) -> Self {
        let passed_on = slots_passed_on(function);
        let closed = function.sized_stack_slots.keys().zip(&slots).filter(|(slot, _)| !passed_on.contains(slot));
        let closed_slots = closed.map(|(_, bytes)| bytes.clone()).collect();
        Self { bases: vec![stack_pointer], slots, closed_slots, knows_stack: vec![true], bytes: BTreeMap::new() }
    }

    pub fn locate(&mut self, address: Term) -> Location {
        self.known(address).unwrap_or_else(|| {
            let stack = self.bases[STACK].variables();
            self.knows_stack.push(address.variables().iter().any(|variable| stack.contains(variable)));
            self.bases.push(address);
            Location { base: self.bases.len() - 1, offset: 0 }
        })
    }

    /// As `locate`, but also knows an old address in a new spelling.
    pub fn recognize(&mut self, address: Term, oracle: &mut Oracle) -> Result<Location, Stop> {
        if self.known(address).is_none() {
            for (base, &term) in self.bases.iter().enumerate().rev().take(RECENT_BASES) {
                if let Some(offset) = oracle.constant(address - term)? {
                    return Ok(Location { base, offset });
                }
            }
        }
        Ok(self.locate(address))
    }

    fn known(&self, address: Term) -> Option<Location> {
        let mut bases = self.bases.iter().enumerate();
        bases.find_map(|(base, &term)| Some(Location { base, offset: offset_from(term, address)? }))
    }

    pub fn address(&self, at: Location) -> Term {
        self.bases[at.base] + Term::signed(64, at.offset.into())
    }

    pub fn is_in_slot(&self, at: Location) -> bool {
        at.base == STACK && self.slots.iter().any(|slot| slot.contains(&at.offset))
    }

    /// Whether a slot's address has been taken beyond every slot. CLIF gives such an access no meaning.
    pub fn has_left_its_slot(&self, at: Location) -> bool {
        at.base == STACK && !self.is_in_slot(at)
    }

    /// Whether two locations are one address.
    pub fn coincide(&self, a: Location, b: Location) -> Term {
        if a.base == b.base {
            return Term::bool(a == b);
        }
        let (a, b) = (a.min(b), a.max(b));
        // A slot is new with the call, so only a pointer that is made of its address can reach it.
        let is_closed = self.closed_slots.iter().any(|slot| slot.contains(&a.offset));
        if self.is_in_slot(a) && (is_closed || !self.knows_stack[b.base]) {
            return Term::bool(false);
        }
        (self.bases[a.base] - self.bases[b.base]).equals(Term::signed(64, b.offset.wrapping_sub(a.offset).into()))
    }

    fn byte(&mut self, at: Location) -> Byte {
        let is_mapped = Term::bool(self.is_in_slot(at));
        *self.bytes.entry(at).or_insert_with(|| {
            // Named for denial, so that the all-zero input has ordinary memory.
            let writable = is_mapped | !Term::fresh("read-only", 1);
            Byte { value: Term::fresh("byte", 8), readable: writable | !Term::fresh("unmapped", 1), writable }
        })
    }

    /// The bits at `at` after `writes`.
    pub fn load(&mut self, writes: &Writes, at: Location, bits: u32) -> Term {
        Term::from_lanes(at.span(bits).map(|at| {
            let first = self.byte(at).value;
            let may_alias = writes.0.iter().filter(|(_, to, _)| to.base != at.base || *to == at);
            may_alias.fold(first, |old, &(guard, to, new)| (guard & self.coincide(at, to)).ite(new, old))
        }))
    }

    /// Whether an access faults.
    pub fn faults(&mut self, at: Location, bits: u32, is_store: bool) -> Term {
        !Term::all(at.span(bits).map(|at| self.byte(at)).map(|b| if is_store { b.writable } else { b.readable }))
    }

    /// The bytes that either side touches.
    pub fn touched(&self) -> impl Iterator<Item = (Location, Byte)> {
        self.bytes.iter().map(|(&at, &byte)| (at, byte))
    }

    /// Holds when locations that are one address have one byte.
    pub fn consistency(&self) -> Term {
        let pairs =
            self.touched().flat_map(|a| self.touched().take_while(move |b| b.0.base < a.0.base).map(move |b| (a, b)));
        Term::all(pairs.map(|((a_at, a), (b_at, b))| {
            let same = a.value.equals(b.value) & a.readable.equals(b.readable) & a.writable.equals(b.writable);
            self.coincide(a_at, b_at).implies(same)
        }))
    }
}
