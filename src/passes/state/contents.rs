//! What the earlier accesses of one block say that some bytes hold, and the instructions that put those together.

use super::effects::{Effect, Effects, Kind};
use super::flow::Fuel;
use crate::analysis::places::{Meeting, Place};
use crate::cursor::FuncCursor;
use crate::ir::{DataFlowGraph, InstBuilder, MemFlagsData, Type, Value, types};
use core::ops::Range;
use smallvec::SmallVec;

/// More pieces take longer to join than a load takes to wait for them.
const MAX_PIECES: usize = 4;

/// The bytes of a load, and the type that has just those.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Wanted {
    pub place: Place,
    pub ty: Type,
    pub is_big_endian: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub value: Value,
    /// How many bytes its bits move to the left.
    pub shift: i32,
    /// Those of the wanted bytes that it gives.
    pub bytes: u32,
}

pub(super) struct Contents {
    pub pieces: SmallVec<[Piece; 1]>,
    /// The bytes that no piece gives.
    pub missing: u32,
    /// Something may have written those, so they need not be what they were at the start of the block.
    pub is_blocked: bool,
}

/// It can be taken apart in a general register.
fn is_word(ty: Type) -> bool {
    ty.is_int() && ty.bits() <= 64 || ty == types::F32 || ty == types::F64
}

impl Wanted {
    /// Searches `range` backward. A load from `now` on is passed over, as it may yet be replaced.
    pub fn search(
        &self,
        dfg: &DataFlowGraph,
        effects: &Effects,
        range: Range<usize>,
        now: usize,
        fuel: &mut Fuel,
    ) -> Contents {
        let mut contents = Contents { pieces: SmallVec::new(), missing: self.place.bytes(), is_blocked: true };
        for index in range.rev() {
            let effect = &effects.list[index];
            if fuel.burn(1).is_none() || effect.kind == Kind::Barrier {
                return contents;
            }
            let is_store = effect.kind == Kind::Store;
            let is_load = matches!(effect.kind, Kind::Load | Kind::Replaced) && index < now;
            if !(is_store || is_load && effect.place.base == self.place.base) {
                continue;
            }
            let distance = match effects.places.meeting(&self.place, &effect.place) {
                Meeting::Never => continue,
                Meeting::Maybe => return contents,
                Meeting::At(distance) => distance,
            };
            let bytes = contents.missing & self.place.bytes_under(distance, effect.place.size);
            // A load is cheaper than taking a field out of a wider one.
            let completes = bytes == contents.missing && effect.place.size == self.place.size;
            if bytes == 0 || !is_store && !completes {
                continue;
            }
            match self.piece(dfg, effect, distance, bytes).filter(|_| contents.pieces.len() < MAX_PIECES) {
                Some(piece) => contents.pieces.push(piece),
                None if is_store => return contents,
                None => continue,
            }
            contents.missing &= !bytes;
            if contents.missing == 0 {
                break;
            }
        }
        Contents { is_blocked: false, ..contents }
    }

    fn piece(&self, dfg: &DataFlowGraph, source: &Effect, distance: i32, bytes: u32) -> Option<Piece> {
        let (size, ty) = (self.place.size, dfg.value_type(source.value));
        let is_big_endian = if size == 1 { source.is_big_endian } else { self.is_big_endian };
        let is_same = ty == self.ty && distance == 0 && source.place.size == size;
        let fits = is_same || is_word(ty) && is_word(self.ty) && (self.ty.is_int() || bytes == self.place.bytes());
        let shift = if is_big_endian { size as i32 - source.place.size as i32 - distance } else { distance };
        (fits && (source.place.size == 1 || source.is_big_endian == is_big_endian)).then_some(Piece {
            value: source.value,
            shift,
            bytes,
        })
    }

    /// `pieces`, over the other bytes of `below`.
    pub fn assemble(&self, at: &mut FuncCursor, pieces: &[Piece], below: Option<Value>) -> Value {
        let missing = pieces.iter().fold(self.place.bytes(), |missing, piece| missing & !piece.bytes);
        let below = below.map(|value| Piece { value, shift: 0, bytes: missing });
        let parts = below.iter().chain(pieces).map(|piece| self.in_position(at, piece));
        let parts = SmallVec::<[Value; 4]>::from_iter(parts);
        parts.into_iter().reduce(|whole, part| at.ins().bor(whole, part)).expect("a load has a byte")
    }

    fn in_position(&self, at: &mut FuncCursor, piece: &Piece) -> Value {
        let mut value = at.func.dfg.resolve_aliases(piece.value);
        let (from, is_whole) = (at.func.dfg.value_type(value), piece.bytes == self.place.bytes());
        if from == self.ty && piece.shift == 0 && is_whole {
            return value;
        }
        let ty = self.ty.as_int();
        if from.is_float() {
            value = at.ins().bitcast(from.as_int(), MemFlagsData::new(), value);
        }
        if piece.shift < 0 {
            let amount = at.ins().iconst(types::I32, i64::from(-8 * piece.shift));
            value = at.ins().ushr(value, amount);
        }
        if from.bits() != ty.bits() {
            value = if from.bits() < ty.bits() { at.ins().uextend(ty, value) } else { at.ins().ireduce(ty, value) };
        }
        if piece.shift > 0 {
            let amount = at.ins().iconst(types::I32, i64::from(8 * piece.shift));
            value = at.ins().ishl(value, amount);
        }
        if !is_whole {
            let bytes = (0..self.place.size).filter(|byte| piece.bytes >> byte & 1 == 1);
            let mask = bytes.fold(0u64, |mask, byte| mask | 0xff << (8 * self.position(byte, 1)));
            let mask = at.ins().iconst(ty, mask as i64);
            value = at.ins().band(value, mask);
        }
        if self.ty.is_float() { at.ins().bitcast(self.ty, MemFlagsData::new(), value) } else { value }
    }

    /// How many bytes of the value are less significant than the `size` at `offset`.
    pub fn position(&self, offset: u32, size: u32) -> u32 {
        if self.is_big_endian { self.place.size - size - offset } else { offset }
    }
}
