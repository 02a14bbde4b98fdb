//! Bit counts and reversals.

use super::Term;
use super::arithmetic::Linear;
use crate::Bits;

impl Term {
    /// The number of set bits.
    pub fn popcnt(self) -> Self {
        let bits = self.count_bits();
        (self.lanes(1).into_iter())
            .fold(Linear::new(Bits::new(bits, 0)), |sum, bit| sum.plus(Bits::new(bits, 1), bit.zext(bits)))
            .finish()
            .zext(self.width())
    }

    /// The number of leading zeros, which is the width for zero.
    pub fn clz(self) -> Self {
        self.bitrev().ctz()
    }

    /// The number of trailing zeros, which is the width for zero.
    pub fn ctz(self) -> Self {
        // One condition for each place of the lowest set bit, or for none.
        let mut clear_below = Self::bool(true);
        let mut places = Vec::new();
        for index in 0..self.width() {
            places.push(clear_below & self.bit(index));
            clear_below = self.low(index + 1).is_zero();
        }
        places.push(clear_below);
        let digits = (0..self.count_bits()).map(|digit| {
            let has_digit = |(count, _): &(usize, &Self)| count >> digit & 1 == 1;
            Self::any(places.iter().enumerate().filter(has_digit).map(|(_, &p)| p))
        });
        Self::from_lanes(digits).zext(self.width())
    }

    /// The number of bits below the sign that equal it.
    pub fn cls(self) -> Self {
        match self.width() - 1 {
            0 => self.like(0),
            rest => (self.low(rest) ^ self.sign().repeat(rest)).clz().zext(rest + 1),
        }
    }

    /// The bytes in reverse order.
    pub fn bswap(self) -> Self {
        Self::from_lanes(self.lanes(8).into_iter().rev())
    }

    /// The bits in reverse order.
    pub fn bitrev(self) -> Self {
        Self::from_lanes(self.lanes(1).into_iter().rev())
    }

    /// The number of bits that hold any count up to the width.
    fn count_bits(self) -> u32 {
        self.width().ilog2() + 1
    }
}
