//! The instructions that `cranelift-interpreter` gets wrong or lacks, and that folds meet.

use std::cmp::Ordering;

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC};
use cranelift_codegen::ir::{Opcode, TrapCode, Type, types};

use super::bits::{join_lanes, lanes, ones, signed};

/// The results of an instruction, or its trap.
type Computed = Result<Vec<u128>, TrapCode>;

/// Computes `opcode` with the controlling type `ty`, or leaves it to the interpreter.
pub(super) fn compute(opcode: Opcode, ty: Type, arg: impl Fn(usize) -> u128) -> Option<Computed> {
    let width = ty.lane_bits();
    let int = |index| signed(arg(index), width);
    let one = |bits| Some(Ok(vec![bits]));
    match opcode {
        // It traps on `MIN % -1`, which is 0.
        Opcode::Srem if int(1) == 0 => Some(Err(TrapCode::INTEGER_DIVISION_BY_ZERO)),
        Opcode::Srem => one(int(0).wrapping_rem(int(1)) as u128),
        Opcode::AvgRound => {
            let pairs = lanes(arg(0), ty).zip(lanes(arg(1), ty));
            one(join_lanes(pairs.map(|(a, b)| (a | b) - ((a ^ b) >> 1)), ty))
        }
        Opcode::Umulhi if ty == types::I128 => one(high_product(arg(0), arg(1))),
        Opcode::Smulhi if ty == types::I128 => {
            let excess = |a: usize, b: usize| if int(a) < 0 { arg(b) } else { 0 };
            one(high_product(arg(0), arg(1)).wrapping_sub(excess(0, 1)).wrapping_sub(excess(1, 0)))
        }
        // It has no arithmetic on these.
        Opcode::Fmin | Opcode::Fmax if ty == types::F16 || ty == types::F128 => {
            let (a, b) = (arg(0), arg(1));
            let Some((x, y)) = rank(a, ty).zip(rank(b, ty)) else { return one(infinity(ty) | quiet_bit(ty)) };
            one(if (x < y) == (opcode == Opcode::Fmin) { a } else { b })
        }
        // It reports an overflow that the carry takes back.
        Opcode::SaddOverflowCin | Opcode::SsubOverflowBin => {
            let carry = arg(2) != 0;
            let (a, b, carry) = match opcode {
                Opcode::SaddOverflowCin => (arg(0), arg(1), carry),
                _ => (arg(0), !arg(1), !carry),
            };
            let sum = a.wrapping_add(b).wrapping_add(carry.into());
            Some(Ok(vec![sum, ((sum ^ a) & (sum ^ b)) >> (width - 1) & 1]))
        }
        _ => None,
    }
}

/// For f16 and f128, where it takes a zero to equal any number.
pub(super) fn compare_floats(cond: FloatCC, ty: Type, a: u128, b: u128) -> bool {
    use FloatCC::*;
    let unsigned_zero = |bits: u128| if bits & ones(ty.bits() - 1) == 0 { 0 } else { bits };
    let order = rank(unsigned_zero(a), ty).zip(rank(unsigned_zero(b), ty)).map(|(x, y)| x.cmp(&y));
    match cond {
        Ordered => order.is_some(),
        Equal => order.is_some_and(Ordering::is_eq),
        OrderedNotEqual => order.is_some_and(Ordering::is_ne),
        LessThan => order.is_some_and(Ordering::is_lt),
        LessThanOrEqual => order.is_some_and(Ordering::is_le),
        GreaterThan => order.is_some_and(Ordering::is_gt),
        GreaterThanOrEqual => order.is_some_and(Ordering::is_ge),
        _ => !compare_floats(cond.complement(), ty, a, b),
    }
}

fn quiet_bit(ty: Type) -> u128 {
    if ty == types::F16 { 1 << 9 } else { 1 << 111 }
}

fn infinity(ty: Type) -> u128 {
    (1 << (ty.bits() - 1)) - 2 * quiet_bit(ty)
}

/// The place of an f16 or f128 in the order in which -0 comes just before +0. None for a NaN.
fn rank(bits: u128, ty: Type) -> Option<u128> {
    let sign = 1 << (ty.bits() - 1);
    (bits & !sign <= infinity(ty)).then(|| if bits & sign == 0 { bits | sign } else { !bits & ones(ty.bits()) })
}

/// Whether a load widens each of its lanes, and if so whether by their sign.
pub(super) fn widening_load(opcode: Opcode) -> Option<bool> {
    match opcode {
        Opcode::Uload8x8 | Opcode::Uload16x4 | Opcode::Uload32x2 => Some(false),
        Opcode::Sload8x8 | Opcode::Sload16x4 | Opcode::Sload32x2 => Some(true),
        _ => None,
    }
}

/// Widens the lanes of a 64-bit vector to those of `ty`.
pub(super) fn widen(bits: u128, ty: Type, by_sign: bool) -> u128 {
    let half = ty.lane_bits() / 2;
    let narrow = (0..ty.lane_count()).map(|lane| bits >> (lane * half) & ones(half));
    join_lanes(narrow.map(|lane| if by_sign { signed(lane, half) as u128 } else { lane }), ty)
}

fn high_product(a: u128, b: u128) -> u128 {
    a.carrying_mul(b, 0).1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_zero_equals_only_zeros() {
        let (minus_one, minus_zero, nan) = (0xbc00, 0x8000, 0x7e00);
        let compare = |cond, a, b| compare_floats(cond, types::F16, a, b);
        assert!(compare(FloatCC::LessThan, minus_one, minus_zero) && compare(FloatCC::NotEqual, 0, minus_one));
        assert!(compare(FloatCC::Equal, minus_zero, 0) && !compare(FloatCC::LessThan, minus_zero, 0));
        assert!(compare(FloatCC::UnorderedOrEqual, nan, 0) && !compare(FloatCC::GreaterThan, nan, 0));
    }
}
