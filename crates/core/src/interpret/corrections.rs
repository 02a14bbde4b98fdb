//! The instructions that `cranelift-interpreter` gets wrong or lacks, and that folds meet.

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
            let sign = 1 << (width - 1);
            let quiet = if ty == types::F16 { 1 << 9 } else { 1 << 111 };
            let infinity = sign - 2 * quiet;
            let (a, b) = (arg(0), arg(1));
            if (a & !sign).max(b & !sign) > infinity {
                return one(infinity | quiet);
            }
            // In this order, -0 comes just before +0.
            let rank = |bits: u128| if bits & sign == 0 { bits | sign } else { !bits & ones(width) };
            one(if (rank(a) < rank(b)) == (opcode == Opcode::Fmin) { a } else { b })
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
