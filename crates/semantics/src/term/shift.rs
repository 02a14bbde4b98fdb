//! Shifts and rotates. An amount may have any width.

use super::arena::intern;
use super::{Node, Shift, Term};
use crate::Bits;

impl Term {
    /// Shifts left. An amount of the width or more gives zero.
    #[expect(clippy::should_implement_trait, reason = "it is one of three shifts")]
    pub fn shl(self, amount: Self) -> Self {
        self.shift(Shift::Left, amount)
    }

    /// Shifts right, filling with zeros. An amount of the width or more gives zero.
    pub fn lshr(self, amount: Self) -> Self {
        self.shift(Shift::Logical, amount)
    }

    /// Shifts right, filling with the sign. An amount of the width or more leaves only the sign.
    pub fn ashr(self, amount: Self) -> Self {
        self.shift(Shift::Arithmetic, amount)
    }

    /// Rotates left, by the amount modulo the width.
    pub fn rotl(self, amount: Self) -> Self {
        self.shift(Shift::RotateLeft, amount.modulo(self.width()))
    }

    /// Rotates right, by the amount modulo the width.
    pub fn rotr(self, amount: Self) -> Self {
        let amount = amount.modulo(self.width());
        self.rotl(amount.like(self.width().into()) - amount)
    }

    /// The unsigned remainder by `modulus`, in just enough bits.
    pub(crate) fn modulo(self, modulus: u32) -> Self {
        let wide = self.zext(self.width().max(16));
        (wide.urem(wide.like(modulus.into()))).low(amount_bits(modulus))
    }

    pub(super) fn shift(self, kind: Shift, amount: Self) -> Self {
        let width = self.width();
        if let Some(amount) = amount.as_const() {
            return self.shift_by(kind, amount.amount());
        }
        let is_uniform = self == self.sign().repeat(width);
        if self.is_const_zero() || (is_uniform && matches!(kind, Shift::Arithmetic | Shift::RotateLeft)) {
            return self;
        }
        let bits = amount_bits(width);
        if amount.width() > bits {
            assert!(kind != Shift::RotateLeft, "a rotate's amount is reduced");
            let in_range = amount.above(bits).is_zero();
            return in_range.ite(self.shift(kind, amount.low(bits)), self.shift_by(kind, width));
        }
        intern(width, Node::Shift(kind, self, amount.zext(bits)))
    }

    fn shift_by(self, kind: Shift, amount: u32) -> Self {
        let width = self.width();
        match kind {
            _ if amount == 0 => self,
            Shift::RotateLeft => match amount % width {
                0 => self,
                n => self.low(width - n).concat(self.above(width - n)),
            },
            Shift::Arithmetic => self.above(amount.min(width - 1)).sext(width),
            _ if amount >= width => Self::zero(width),
            Shift::Left => self.low(width - amount).concat(Self::zero(amount)),
            Shift::Logical => self.above(amount).zext(width),
        }
    }
}

/// The number of bits in the largest amount below `width`.
fn amount_bits(width: u32) -> u32 {
    width.next_power_of_two().ilog2().max(1)
}

impl Shift {
    pub(super) fn fold(self, value: Bits, amount: u32) -> Bits {
        match self {
            Self::Left => value.shl(amount),
            Self::Arithmetic if value.is_negative() => value.not().lshr(amount).not(),
            Self::Logical | Self::Arithmetic => value.lshr(amount),
            Self::RotateLeft => {
                let amount = amount % value.width();
                value.shl(amount).add(value.lshr(value.width() - amount))
            }
        }
    }
}
