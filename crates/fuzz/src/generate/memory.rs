//! Pointers, stack slots, and accesses that meet one another.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{AtomicRmwOp, Opcode, Type};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::builder::Builder;
use super::habits::{Habits, Place};
use super::weighted;
use crate::program::{Detail, Id, Op, Slot};

/// A slot's pointer is this far into it, and an access starts at most this far from that pointer.
const REACH: i32 = 8;
/// Room for the widest access at the greatest offset.
const SLOT_BYTES: u32 = 2 * REACH as u32 + 16;

impl Builder {
    pub fn become_callee_of(&mut self, caller: &Builder) {
        self.habits = Habits { is_callee: true, strays: false, into_slots: Vec::new(), ..caller.habits };
        self.tames_indexes = true;
    }

    pub fn is_callee(&self) -> bool {
        self.habits.is_callee
    }

    /// A pointer that is in scope.
    pub fn pointer(&mut self) -> Id {
        let known = self.pointer_params.len();
        if known == 0 || (known < self.habits.pointers && self.chance(50)) {
            let param = self.push(Op::Param, I64, vec![]);
            self.pointer_params.push(param);
            self.habits.into_slots.extend(self.habits.is_callee.then_some(param));
        }
        let all = [&self.pointer_params[..], &self.scope.pointers, &self.scope.pointers].concat();
        *all.choose(&mut self.rng).expect("there is a parameter")
    }

    fn must_stay_near(&self, pointer: Id) -> bool {
        !self.habits.strays && self.habits.into_slots.contains(&pointer)
    }

    /// `offset`, or one that keeps an access inside the slot that `address` may lead into.
    pub fn offset_from(&self, address: Id, offset: i32) -> i32 {
        if self.must_stay_near(address) && !(-REACH..=REACH).contains(&offset) { offset % REACH } else { offset }
    }

    pub fn any_offset(&mut self) -> i32 {
        match self.rng.random_range(0..20) {
            0..8 => 0,
            8 => i32::MAX - self.rng.random_range(0..16),
            9 => i32::MIN + self.rng.random_range(0..16),
            _ => self.rng.random_range(-8..=16),
        }
    }

    pub fn access(&mut self) -> Detail {
        Detail::Memory { offset: self.any_offset(), traps: self.chance(self.habits.trapping) }
    }

    /// A pointer, plus `index` if there is one.
    pub fn address(&mut self, index: Option<Id>) -> Id {
        let pointer = self.pointer();
        let Some(mut index) = index.or_else(|| self.chance(25).then(|| self.param(I32))) else { return pointer };
        if self.must_stay_near(pointer) {
            return pointer;
        }
        // An index that misses memory ends the run, and all that follows goes untested.
        if self.tames_indexes && self.ty(index).bits() > 32 {
            index = self.convert(index, I32);
        }
        index = self.convert(index, I64);
        if self.chance(30) {
            let scale = self.rng.random_range(1..=4);
            let scale = self.constant(I64, scale);
            index = self.simple(Opcode::Ishl, &[index, scale]);
        }
        self.exact(Opcode::Iadd, I64, Detail::None, vec![pointer, index])
    }

    pub fn load_at(&mut self, index: Id) -> Id {
        let (address, ty, detail) = (self.address(Some(index)), self.any_type(), self.access());
        self.inst(Opcode::Load, ty, detail, vec![address])
    }

    /// Adds a pointer that the compiler cannot, or can only just, tell from another.
    pub fn derive_pointer(&mut self) {
        let (base, other) = (self.pointer(), self.pointer());
        let may_be_slot = [base, other].iter().any(|pointer| self.habits.into_slots.contains(pointer));
        let derived = match self.rng.random_range(0..3) {
            0 if !self.must_stay_near(base) => {
                let distance = self.any_offset() as u128;
                let distance = self.constant(I64, distance);
                self.exact(Opcode::Iadd, I64, Detail::None, vec![base, distance])
            }
            1 if !self.must_stay_near(base) => {
                let ty = *[I8, I32].choose(&mut self.rng).expect("not empty");
                let (value, mask) = (self.leaf(ty), self.constant(ty, 7));
                let index = self.simple(Opcode::Band, &[value, mask]);
                let index = self.convert(index, I64);
                self.exact(Opcode::Iadd, I64, Detail::None, vec![base, index])
            }
            _ => {
                let condition = self.condition();
                self.branch_or_select(condition, base, other)
            }
        };
        self.habits.into_slots.extend(may_be_slot.then_some(derived));
        self.scope.pointers.push(derived);
    }

    fn branch_or_select(&mut self, condition: Id, a: Id, b: Id) -> Id {
        match self.chance(50) {
            true => self.branch(condition, a, b),
            false => self.exact(Opcode::Select, I64, Detail::None, vec![condition, a, b]),
        }
    }

    /// Adds a stack slot, and fills it.
    pub fn add_slot(&mut self) {
        let size = weighted(&mut self.rng, &[(SLOT_BYTES, 12), (200, 2), (5000, 1), (70_000, 2)]);
        let align = weighted(&mut self.rng, &[(1, 10), (8, 15), (16, 10), (32, 1), (64, 1)]);
        let slot = self.program.slots.len();
        self.program.slots.push(Slot { size, align });
        let pointer = self.push(Op::Slot { slot, offset: REACH as u32 }, I64, vec![]);
        self.habits.into_slots.push(pointer);
        self.scope.pointers.push(pointer);
        for offset in (-REACH..SLOT_BYTES as i32 - REACH).step_by(8) {
            let value = self.leaf(I64);
            self.store_at(Place { pointer, offset, ty: I64 }, value, false);
        }
        // Its alignment is all that CLIF defines of an address.
        if align > 1 && self.chance(40) {
            let mask = self.constant(I64, u128::from(align) - 1);
            let low_bits = self.exact(Opcode::Band, I64, Detail::None, vec![pointer, mask]);
            self.keep(low_bits);
        }
    }

    /// An earlier place, one beside or across it, or a new one.
    fn place(&mut self) -> Place {
        let ty = self.any_type();
        let place = match self.scope.places.choose(&mut self.rng).copied() {
            Some(earlier) if self.chance(self.habits.repeating) => earlier,
            Some(earlier) if self.chance(75) => {
                let ty = if self.chance(50) { earlier.ty } else { ty };
                let (before, after) = (ty.bytes() as i32, earlier.ty.bytes() as i32);
                let distances = [after, after, -before, 0, self.rng.random_range(1 - before..after)];
                let offset = earlier.offset.wrapping_add(*distances.choose(&mut self.rng).expect("not empty"));
                Place { pointer: if self.chance(75) { earlier.pointer } else { self.pointer() }, offset, ty }
            }
            _ => Place { pointer: self.pointer(), offset: self.any_offset(), ty },
        };
        self.scope.places.push(place);
        place
    }

    /// Something to store: what has been computed, a constant, or any operand.
    fn stored_value(&mut self, ty: Type) -> Id {
        let value = match self.scope.kept.last().copied() {
            Some(kept) if self.rng.random() => kept,
            _ if self.chance(30) => {
                let bits = self.any_value(ty);
                self.constant(ty, bits)
            }
            _ => self.leaf(ty),
        };
        self.convert(value, ty)
    }

    fn store_at(&mut self, Place { pointer, offset, ty }: Place, value: Id, traps: bool) {
        let narrow = [(I8, Opcode::Istore8), (I16, Opcode::Istore16), (I32, Opcode::Istore32)];
        let from = self.ty(value);
        let fits = |&(stored, _): &(Type, Opcode)| {
            stored == ty && from.is_int() && (ty.bits() + 1..=64).contains(&from.bits())
        };
        let (opcode, ctrl) = match narrow.into_iter().find(fits) {
            Some((_, opcode)) if self.chance(50) => (opcode, from),
            _ => (Opcode::Store, ty),
        };
        self.inst(opcode, ctrl, Detail::Memory { offset, traps }, vec![value, pointer]);
    }

    fn load_from(&mut self, Place { pointer, offset, ty }: Place, traps: bool) -> Id {
        use Opcode::*;
        let (opcode, ctrl) = match (ty, self.rng.random_range(0..8)) {
            (I8, kind @ 0..2) => ([Uload8, Sload8][kind], I32),
            (I16, kind @ 0..2) => ([Uload16, Sload16][kind], I64),
            (I32, kind @ 0..2) => ([Uload32, Sload32][kind], I64),
            _ => (Load, ty),
        };
        self.inst(opcode, ctrl, Detail::Memory { offset, traps }, vec![pointer])
    }

    pub fn store(&mut self) {
        let (place, traps) = (self.place(), self.chance(self.habits.trapping));
        let value = self.stored_value(place.ty);
        self.store_at(place, value, traps);
    }

    pub fn load(&mut self) {
        let (place, traps) = (self.place(), self.chance(self.habits.trapping));
        let value = self.load_from(place, traps);
        self.keep(value);
    }

    /// A place as an integer type, and its pieces in any byte order, each with its distance in bits from the low end.
    fn pieces(&mut self) -> (Type, Vec<(Place, u32)>) {
        let place = self.place();
        let whole = place.ty.bytes().clamp(2, 16);
        let count = whole.min(weighted(&mut self.rng, &[(2, 5), (4, 3), (8, 1)]));
        let int = |bytes: u32| Type::int_with_byte_size(bytes as u16).expect("a power of two");
        let (size, swapped) = (whole / count, self.chance(25));
        let piece = |index: u32| {
            let offset = place.offset.wrapping_add((index * size) as i32);
            (Place { offset, ty: int(size), ..place }, 8 * size * if swapped { count - 1 - index } else { index })
        };
        let mut pieces: Vec<_> = (0..count).map(piece).collect();
        if self.chance(25) {
            pieces.reverse();
        }
        (int(whole), pieces)
    }

    /// Now and then, something that must not be moved past comes between two pieces.
    fn interrupt(&mut self) {
        match self.rng.random_range(0..40) {
            0 => self.store(),
            1 => self.load(),
            2 => {
                let condition = self.condition();
                self.trap_on(condition);
            }
            _ => {}
        }
    }

    fn shifted(&mut self, opcode: Opcode, value: Id, bits: u32) -> Id {
        if bits == 0 {
            return value;
        }
        let amount = self.constant(I32, bits.into());
        self.simple(opcode, &[value, amount])
    }

    /// Stores a value piece by piece.
    pub fn scatter(&mut self) {
        let ((ty, pieces), traps) = (self.pieces(), self.chance(self.habits.trapping));
        let value = self.stored_value(ty);
        for (place, bits) in pieces {
            let piece = self.shifted(Opcode::Ushr, value, bits);
            self.store_at(place, piece, traps);
            self.interrupt();
        }
    }

    /// Loads a value piece by piece.
    pub fn gather_pieces(&mut self) {
        let ((ty, pieces), traps) = (self.pieces(), self.chance(self.habits.trapping));
        let mut whole = None;
        for (Place { pointer, offset, ty: narrow }, bits) in pieces {
            let piece = self.inst(Opcode::Load, narrow, Detail::Memory { offset, traps }, vec![pointer]);
            let piece = self.inst(Opcode::Uextend, ty, Detail::None, vec![piece]);
            let piece = self.shifted(Opcode::Ishl, piece, bits);
            whole = Some(whole.map_or(piece, |earlier| self.simple(Opcode::Bor, &[earlier, piece])));
            self.interrupt();
        }
        self.keep(whole.expect("there are pieces"));
    }

    /// The pieces of another place, which may overlap these.
    fn same_pieces(&mut self, pieces: &[(Place, u32)]) -> Vec<Place> {
        let (other, first) = (self.place(), pieces[0].0.offset);
        let offset = |place: &Place| other.offset.wrapping_add(place.offset.wrapping_sub(first));
        pieces.iter().map(|(place, _)| Place { offset: offset(place), ty: place.ty, ..other }).collect()
    }

    /// Loads pieces, and then stores them or constants.
    pub fn copy_pieces(&mut self) {
        let ((_, pieces), traps) = (self.pieces(), self.chance(self.habits.trapping));
        let (targets, is_constant) = (self.same_pieces(&pieces), self.chance(30));
        let values = Vec::from_iter(pieces.iter().map(|&(place, _)| self.piece_or_constant(place, is_constant, traps)));
        for (place, value) in targets.into_iter().zip(values) {
            self.store_at(place, value, false);
            self.interrupt();
        }
    }

    fn piece_or_constant(&mut self, place: Place, is_constant: bool, traps: bool) -> Id {
        let bits = self.any_value(place.ty);
        let value = if is_constant { self.constant(place.ty, bits) } else { self.load_from(place, traps) };
        self.interrupt();
        value
    }

    /// Compares pieces with others, or with constants.
    pub fn match_pieces(&mut self) {
        let ((_, pieces), traps) = (self.pieces(), self.chance(self.habits.trapping));
        let (others, is_constant) = (self.same_pieces(&pieces), self.chance(40));
        let (cond, join) = if self.chance(50) { (IntCC::Equal, Opcode::Band) } else { (IntCC::NotEqual, Opcode::Bor) };
        let mut all = None;
        for ((place, _), other) in pieces.into_iter().zip(others) {
            let (x, y) = (self.load_from(place, traps), self.piece_or_constant(other, is_constant, traps));
            let test = self.inst(Opcode::Icmp, self.ty(x), Detail::Cond(cond), vec![x, y]);
            all = Some(all.map_or(test, |earlier| self.simple(join, &[earlier, test])));
        }
        self.keep(all.expect("there are pieces"));
    }

    /// One instruction of an emulator's guest: it reads two fields, and writes one.
    pub fn update_state(&mut self) {
        let ([to, from], traps) = ([(); 2].map(|()| self.place()), self.chance(self.habits.trapping));
        let (x, y) = (self.load_from(to, traps), self.load_from(from, traps));
        let opcode = *[Opcode::Iadd, Opcode::Isub, Opcode::Bxor].choose(&mut self.rng).expect("not empty");
        let result = self.simple(opcode, &[x, y]);
        self.store_at(to, result, traps);
    }

    /// Loads more values than there are registers. They live until the block's results are gathered.
    pub fn load_many(&mut self) {
        let (pointer, ty) = (self.pointer(), self.any_type());
        for index in 0..self.rng.random_range(10..=20) {
            let value = self.load_from(Place { pointer, offset: index, ty }, false);
            self.keep(value);
        }
    }

    pub fn atomic(&mut self) {
        // Many inputs misalign a pointer, and then a wider access has no outcome.
        let ty = if self.habits.strays { *[I16, I32, I64].choose(&mut self.rng).expect("not empty") } else { I8 };
        let (pointer, a, b) = (self.pointer(), self.leaf(ty), self.leaf(ty));
        let operation = AtomicRmwOp::all().choose(&mut self.rng).copied();
        let (opcode, operation, args) = match self.rng.random_range(0..6) {
            0 => (Opcode::AtomicLoad, None, vec![pointer]),
            1 => (Opcode::AtomicStore, None, vec![a, pointer]),
            2 => (Opcode::AtomicCas, None, vec![pointer, a, b]),
            _ => (Opcode::AtomicRmw, operation, vec![pointer, a]),
        };
        let result = self.exact(opcode, ty, Detail::Atomic(operation), args);
        self.keep(result);
    }
}
