//! A value as the list of places that its bits come from.

use crate::ir::{Endianness, Type, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Bit {
    Zero,
    /// A bit of a value, counted from its lowest.
    Value(Value, u8),
    /// A bit of the byte at an offset from some address.
    Memory(u8, u8),
}

/// Lowest first.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Bits(SmallVec<[Bit; 64]>);

impl FromIterator<Bit> for Bits {
    fn from_iter<I: IntoIterator<Item = Bit>>(bits: I) -> Self {
        Self(bits.into_iter().collect())
    }
}

impl Bits {
    pub fn of_value(value: Value, width: u32) -> Self {
        (0..width).map(|bit| Bit::Value(value, bit as u8)).collect()
    }

    /// What a load of `size` bytes at `offset` reads.
    pub fn of_memory(offset: u32, size: u32, order: Endianness) -> Self {
        let bits: Self = (0..size * 8).map(|bit| Bit::Memory((offset + bit / 8) as u8, (bit % 8) as u8)).collect();
        if order == Endianness::Big { bits.swapped() } else { bits }
    }

    pub fn width(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn ty(&self) -> Type {
        Type::int(self.width() as u16).expect("bits have the width of an integer type")
    }

    pub fn iter(&self) -> impl Iterator<Item = Bit> + '_ {
        self.0.iter().copied()
    }

    /// A mask of the bits that may be set, among the low 64.
    pub fn possible(&self) -> u64 {
        self.iter().take(64).enumerate().fold(0, |mask, (at, bit)| mask | u64::from(bit != Bit::Zero) << at)
    }

    /// Zeros lie below the value, and above it zeros or copies of its sign.
    pub fn get(&self, at: i32, signed: bool) -> Bit {
        let Ok(at) = usize::try_from(at) else { return Bit::Zero };
        self.0.get(at).or(self.0.last().filter(|_| signed)).copied().unwrap_or(Bit::Zero)
    }

    /// `width` bits from `start` up. Every shift, extension and reduction is one of these.
    pub fn slice(&self, start: i32, width: u32, signed: bool) -> Self {
        (start..start + width as i32).map(|at| self.get(at, signed)).collect()
    }

    pub fn rotated_right(mut self, count: u32) -> Self {
        let count = count % self.width();
        self.0.rotate_left(count as usize);
        self
    }

    pub fn swapped(&self) -> Self {
        self.0.rchunks(8).flatten().copied().collect()
    }

    /// For at most 64 bits.
    pub fn masked(&self, mask: u64) -> Self {
        self.iter().enumerate().map(|(at, bit)| if mask >> at & 1 == 1 { bit } else { Bit::Zero }).collect()
    }

    /// The `or`, `xor` and sum of two values that share no bit.
    pub fn union(&self, other: &Self) -> Option<Self> {
        let either = |pair| match pair {
            (bit, Bit::Zero) | (Bit::Zero, bit) => Some(bit),
            _ => None,
        };
        self.iter().zip(other.iter()).map(either).collect()
    }
}
