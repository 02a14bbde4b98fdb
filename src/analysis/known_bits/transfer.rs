//! From the facts about an instruction's operands to the facts about its result.

use super::facts::{Known, low_mask};
use crate::ir::Opcode;

pub(super) fn unary(opcode: Opcode) -> Option<fn(Known) -> Known> {
    Some(match opcode {
        Opcode::Bnot => Known::not,
        Opcode::Ineg => Known::neg,
        Opcode::Iabs => |x| if x.is_non_negative() { x } else { x.either(x.neg()).with(x.magnitude()) },
        Opcode::Bswap => |x| x.permute(|bits| bits.swap_bytes() >> (u128::BITS - x.width)),
        Opcode::Bitrev => Known::bitrev,
        Opcode::Ctz => Known::ctz,
        Opcode::Clz => |x| x.bitrev().ctz(),
        Opcode::Cls => |x| Known::between(x.width, (x.sign_bits - 1).into(), (x.width - 1).into()),
        Opcode::Popcnt => |x| Known::between(x.width, x.ones.count_ones().into(), x.max().count_ones().into()),
        _ => return None,
    })
}

pub(super) fn binary(opcode: Opcode) -> Option<fn(Known, Known) -> Known> {
    Some(match opcode {
        Opcode::Band => Known::and,
        Opcode::Bor => Known::or,
        Opcode::Bxor => Known::xor,
        Opcode::Iadd => Known::add,
        Opcode::Isub => Known::sub,
        Opcode::Imul => Known::mul,
        Opcode::Umulhi => |x, y| x.nothing_but_zeros(x.leading_zeros() + y.leading_zeros()),
        Opcode::Smulhi => |x, y| x.nothing_but_signs(x.sign_bits + y.sign_bits - 1),
        Opcode::Udiv => Known::udiv,
        Opcode::Urem => Known::urem,
        Opcode::Sdiv => |x, y| x.signed_as(y, Known::udiv, x.sign_bits - 1),
        Opcode::Srem => |x, y| x.signed_as(y, Known::urem, x.sign_bits.max(y.sign_bits)),
        Opcode::Umin => |x, y| x.either(y).with(Known::at_most(x.width, x.max().min(y.max()))),
        Opcode::Umax => |x, y| x.either(y).with(Known::between(x.width, x.ones.max(y.ones), low_mask(x.width))),
        Opcode::Smin => |x, y| x.not().smax(y.not()).not(),
        Opcode::Smax => Known::smax,
        Opcode::Ishl => |x, n| x.shift(n, Known::shl_by, Known::shl_between),
        Opcode::Ushr => |x, n| x.shift(n, Known::ushr_by, Known::ushr_between),
        Opcode::Sshr => |x, n| x.shift(n, Known::sshr_by, Known::sshr_between),
        Opcode::Rotl => |x, n| x.shift(n, Known::rotl_by, Known::rotated),
        Opcode::Rotr => |x, n| x.shift(n, |x, k| x.rotl_by((x.width - k) % x.width), Known::rotated),
        _ => return None,
    })
}

/// Casts.
impl Known {
    pub(super) fn uextend(self, width: u32) -> Self {
        Self::new(width, !self.max(), self.ones, 1)
    }

    pub(super) fn sextend(self, width: u32) -> Self {
        Self::new(width, self.zeros, self.ones, self.sign_bits + width.saturating_sub(self.width))
    }

    pub(super) fn reduce(self, width: u32) -> Self {
        Self::new(width, self.zeros, self.ones, (self.sign_bits + width).saturating_sub(self.width))
    }

    pub(super) fn concat(self, high: Self) -> Self {
        let join = |low: u128, high: u128| low | high.unbounded_shl(self.width);
        Self::new(2 * self.width, join(self.zeros, high.zeros), join(self.ones, high.ones), high.sign_bits)
    }
}

/// Logic.
impl Known {
    fn and(self, other: Self) -> Self {
        let sign_bits = self.sign_bits.min(other.sign_bits);
        Self::new(self.width, self.zeros | other.zeros, self.ones & other.ones, sign_bits)
    }

    fn or(self, other: Self) -> Self {
        self.not().and(other.not()).not()
    }

    fn xor(self, other: Self) -> Self {
        let same = self.zeros & other.zeros | self.ones & other.ones;
        let different = self.zeros & other.ones | self.ones & other.zeros;
        Self::new(self.width, same, different, self.sign_bits.min(other.sign_bits))
    }

    pub(super) fn bitselect(self, set: Self, clear: Self) -> Self {
        let agreed = Self::new(self.width, set.zeros & clear.zeros, set.ones & clear.ones, 1);
        self.and(set).or(self.not().and(clear)).with(agreed)
    }

    fn permute(self, move_bits: impl Fn(u128) -> u128) -> Self {
        let sign_bits = if self.sign_bits == self.width { self.width } else { 1 };
        Self::new(self.width, move_bits(self.zeros), move_bits(self.ones), sign_bits)
    }

    fn bitrev(self) -> Self {
        self.permute(|bits| bits.reverse_bits() >> (u128::BITS - self.width))
    }

    fn ctz(self) -> Self {
        let most = self.ones.trailing_zeros().min(self.width);
        Self::between(self.width, self.trailing_zeros().min(most).into(), most.into())
    }

    fn nothing_but_zeros(self, leading: u32) -> Self {
        Self::at_most(self.width, low_mask(self.width.saturating_sub(leading)))
    }

    fn nothing_but_signs(self, sign_bits: u32) -> Self {
        Self::new(self.width, 0, 0, sign_bits)
    }
}

/// Arithmetic.
impl Known {
    pub(super) fn add(self, other: Self) -> Self {
        self.add_with_carry(other, 0)
    }

    pub(super) fn sub(self, other: Self) -> Self {
        self.add_with_carry(other.not(), 1)
    }

    fn neg(self) -> Self {
        let negated = Self::constant(self.width, 0).sub(self);
        // From 0 down to the negated maximum, the last has the fewest sign bits.
        let fewest = Self::constant(self.width, self.max().wrapping_neg()).sign_bits;
        if self.is_non_negative() { negated.with(self.nothing_but_signs(fewest)) } else { negated }
    }

    /// Carries only grow with the operands, so one that the smallest and largest sums share is known.
    fn add_with_carry(self, other: Self, carry: u128) -> Self {
        let sum_and_carries = |x: u128, y: u128| {
            let sum = x.wrapping_add(y).wrapping_add(carry);
            (sum, sum ^ x ^ y)
        };
        let (sum, fewest) = sum_and_carries(self.ones, other.ones);
        let (_, most) = sum_and_carries(self.max(), other.max());
        let known = !(fewest ^ most) & (self.zeros | self.ones) & (other.zeros | other.ones);
        Self::new(self.width, !sum & known, sum & known, self.sign_bits.min(other.sign_bits) - 1)
    }

    pub(super) fn mul(self, other: Self) -> Self {
        let (zeros, other_zeros) = (self.trailing_zeros(), other.trailing_zeros());
        let low = low_mask((self.low_known() + other_zeros).min(other.low_known() + zeros));
        let product = self.ones.wrapping_mul(other.ones);
        let sign_bits = (self.sign_bits + other.sign_bits).saturating_sub(self.width + 1);
        let max = self.max().saturating_mul(other.max());
        Self::new(self.width, !product & low, product & low, sign_bits).with(Self::at_most(self.width, max))
    }

    /// A division by zero has no result, so the divisor counts as 1 at least.
    fn udiv(self, divisor: Self) -> Self {
        Self::at_most(self.width, self.max() / divisor.ones.max(1))
    }

    fn urem(self, divisor: Self) -> Self {
        Self::at_most(self.width, self.max().min(divisor.max().saturating_sub(1)))
    }

    fn signed_as(self, other: Self, unsigned: fn(Self, Self) -> Self, sign_bits: u32) -> Self {
        if self.is_non_negative() && other.is_non_negative() {
            unsigned(self, other)
        } else {
            self.nothing_but_signs(sign_bits)
        }
    }

    fn magnitude(self) -> Self {
        self.nothing_but_zeros(self.sign_bits - 1)
    }

    fn smax(self, other: Self) -> Self {
        let non_negative = self.is_non_negative() || other.is_non_negative();
        self.either(other).with(self.nothing_but_zeros(non_negative.into()))
    }
}

/// Shifts. An amount here is below the width.
impl Known {
    fn shift(self, amount: Self, by: fn(Self, u32) -> Self, between: fn(Self, u32, u32) -> Self) -> Self {
        let wrap = |bits: u128| bits as u32 & (self.width - 1);
        let (least, most) = (wrap(amount.ones), wrap(amount.max()));
        if least == most { by(self, least) } else { between(self, least, most) }
    }

    pub(super) fn shl_by(self, k: u32) -> Self {
        Self::new(self.width, self.zeros << k | low_mask(k), self.ones << k, self.sign_bits.saturating_sub(k))
    }

    pub(super) fn ushr_by(self, k: u32) -> Self {
        let sign_bits = if k == 0 { self.sign_bits } else { 1 };
        Self::new(self.width, !(self.max() >> k), self.ones >> k, sign_bits)
    }

    fn sshr_by(self, k: u32) -> Self {
        Self::new(self.width, self.zeros >> k, self.ones >> k, self.sign_bits + k)
    }

    fn rotl_by(self, k: u32) -> Self {
        self.permute(|bits| bits << k | bits.unbounded_shr(self.width - k))
    }

    fn shl_between(self, least: u32, most: u32) -> Self {
        let low =
            Self::new(self.width, low_mask(self.trailing_zeros() + least), 0, self.sign_bits.saturating_sub(most));
        low.with(self.nothing_but_zeros(self.leading_zeros().saturating_sub(most)))
    }

    fn ushr_between(self, least: u32, most: u32) -> Self {
        self.nothing_but_zeros(self.leading_zeros() + least).with(self.low_zeros_after(most))
    }

    fn sshr_between(self, least: u32, most: u32) -> Self {
        let sign = !low_mask(self.width - 1);
        let top = Self::new(self.width, self.zeros & sign, self.ones & sign, self.sign_bits + least);
        top.with(self.low_zeros_after(most))
    }

    fn low_zeros_after(self, right_shift: u32) -> Self {
        Self::new(self.width, low_mask(self.trailing_zeros().saturating_sub(right_shift)), 0, 1)
    }

    fn rotated(self, _least: u32, _most: u32) -> Self {
        self.permute(|_| 0)
    }
}
