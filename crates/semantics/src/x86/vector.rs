//! SSE and AVX instructions on 128 bits of integers.
//!
//! An operand that is narrower in memory may come at either width.

use std::ops::{Add, Mul, Sub};

use super::{Effect, Flags, Operation};
use crate::Term;
use crate::lanes::Sign::{Signed, Unsigned};
use crate::lanes::{self, map, pick, zip};

pub(super) fn execute(op: &Operation) -> Option<Effect> {
    let mnemonic = op.mnemonic.strip_prefix('v').unwrap_or(op.mnemonic);
    if let ("ptest", &[a, b]) = (mnemonic, op.inputs) {
        let clear = Term::bool(false);
        let flags = Flags { cf: (!a & b).is_zero(), pf: clear, zf: (a & b).is_zero(), sf: clear, of: clear };
        return Some(Effect::new([], flags));
    }
    let result = (whole(mnemonic, op.inputs))
        .or_else(|| rearrange(mnemonic, op.inputs))
        .or_else(|| by_lane(mnemonic, op.inputs))?;
    Some(Effect::new([result.resize(op.bits)], op.flags))
}

/// The lane width that a mnemonic's letter stands for.
fn letter_bits(letter: &str) -> Option<u32> {
    Some(8 << ["b", "w", "d", "q"].iter().position(|&known| known == letter)?)
}

/// Moves and logic, and the arithmetic that exists at one lane width.
fn whole(mnemonic: &str, inputs: &[Term]) -> Option<Term> {
    Some(match (mnemonic, inputs) {
        ("movdqa" | "movdqu" | "movaps" | "movups" | "movapd" | "movupd", &[a]) => a,
        ("movd" | "movss", &[a]) => a.low(32),
        ("movq" | "movsd", &[a]) => a.low(64),
        ("movss", &[a, b]) => a.splice(0, b.low(32)),
        ("movsd", &[a, b]) => a.splice(0, b.low(64)),
        ("movhps", &[a]) => a.above(64),
        ("movhps" | "movlhps", &[a, b]) => b.low(64).concat(a.low(64)),
        ("movddup", &[a]) => lanes::splat(a.low(64), 2),
        ("broadcastss", &[a]) => lanes::splat(a.low(32), 4),
        ("pmovmskb", &[a]) => map(a, 8, Term::sign),
        ("movmskps", &[a]) => map(a, 32, Term::sign),
        ("movmskpd", &[a]) => map(a, 64, Term::sign),
        ("pand" | "andps" | "andpd", &[a, b]) => a & b,
        ("pandn" | "andnps" | "andnpd", &[a, b]) => !a & b,
        ("por" | "orps" | "orpd", &[a, b]) => a | b,
        ("pxor" | "xorps" | "xorpd", &[a, b]) => a ^ b,
        ("pmuludq", &[a, b]) => zip(a, b, 64, |a, b| Unsigned.product(a.low(32), b.low(32))),
        ("pmuldq", &[a, b]) => zip(a, b, 64, |a, b| Signed.product(a.low(32), b.low(32))),
        ("pmulhuw", &[a, b]) => zip(a, b, 16, Term::umulhi),
        ("pmulhw", &[a, b]) => zip(a, b, 16, Term::smulhi),
        ("pmulhrsw", &[a, b]) => zip(a, b, 16, |a, b| lanes::fraction_product(a, b).low(16)),
        ("pmaddubsw", &[a, b]) => lanes::multiply_add_bytes(a, b),
        ("pmaddwd", &[a, b]) => {
            zip(a, b, 32, |a, b| Signed.product(a.low(16), b.low(16)) + Signed.product(a.above(16), b.above(16)))
        }
        ("packsswb", &[a, b]) => Signed.narrow(a, b, 16),
        ("packssdw", &[a, b]) => Signed.narrow(a, b, 32),
        ("packuswb", &[a, b]) => Unsigned.narrow(a, b, 16),
        ("packusdw", &[a, b]) => Unsigned.narrow(a, b, 32),
        _ => return None,
    })
}

/// Shuffles and blends.
fn rearrange(mnemonic: &str, inputs: &[Term]) -> Option<Term> {
    let permute =
        |vector: Term, bits: u32, order: Term| map(order, (vector.width() / bits).ilog2(), |i| pick(vector, bits, i));
    let interleave =
        |a: Term, b: Term, bits, half: usize| zip(a.lanes(64)[half], b.lanes(64)[half], bits, |a, b| b.concat(a));
    Some(match (mnemonic, inputs) {
        ("pshufb", &[a, b]) => lanes::shuffle_bytes(a, b),
        ("pshufd", &[a, order]) => permute(a, 32, order),
        ("pshuflw", &[a, order]) => a.splice(0, permute(a.low(64), 16, order)),
        ("pshufhw", &[a, order]) => a.splice(64, permute(a.above(64), 16, order)),
        ("shufps", &[a, b, order]) => permute(b, 32, order.above(4)).concat(permute(a, 32, order.low(4))),
        ("shufpd", &[a, b, order]) => permute(b, 64, order.bit(1)).concat(permute(a, 64, order.bit(0))),
        ("permi2b", &[indexes, a, b]) => map(indexes, 8, |index| pick(b.concat(a), 8, index)),
        ("palignr", &[a, b, bytes]) => a.concat(b).lshr(bytes.concat(Term::zero(3))),
        ("pblendw", &[a, b, mask]) => lanes::blend(map(mask, 1, |bit| bit.repeat(16)), b, a, 16),
        ("pblendvb", &[a, b, mask]) => lanes::blend(mask, b, a, 8),
        ("blendvps", &[a, b, mask]) => lanes::blend(mask, b, a, 32),
        ("blendvpd", &[a, b, mask]) => lanes::blend(mask, b, a, 64),
        ("extractps", &[a, index]) => pick(a, 32, index),
        ("punpcklbw", &[a, b]) => interleave(a, b, 8, 0),
        ("punpckhbw", &[a, b]) => interleave(a, b, 8, 1),
        ("punpcklwd", &[a, b]) => interleave(a, b, 16, 0),
        ("punpckhwd", &[a, b]) => interleave(a, b, 16, 1),
        ("punpckldq" | "unpcklps", &[a, b]) => interleave(a, b, 32, 0),
        ("punpckhdq" | "unpckhps", &[a, b]) => interleave(a, b, 32, 1),
        ("punpcklqdq" | "unpcklpd", &[a, b]) => interleave(a, b, 64, 0),
        ("punpckhqdq" | "unpckhpd", &[a, b]) => interleave(a, b, 64, 1),
        _ => return None,
    })
}

/// The operations whose mnemonic ends in the width of their lanes.
fn by_lane(mnemonic: &str, inputs: &[Term]) -> Option<Term> {
    let (stem, letter) = mnemonic.split_at_checked(mnemonic.len().checked_sub(1)?)?;
    let bits = letter_bits(letter)?;
    for (prefix, sign) in [("pmovzx", Unsigned), ("pmovsx", Signed)] {
        if let (Some(letter), &[a]) = (stem.strip_prefix(prefix), inputs) {
            let from = letter_bits(letter)?;
            return Some(sign.widen(a.low(128 / bits * from), from, bits));
        }
    }
    // A count does not wrap. In a register, it has 64 bits.
    let shift = |a, count: Term, op: fn(Term, Term) -> Term| map(a, bits, |lane| op(lane, count.resize(64)));
    Some(match (stem, inputs) {
        ("padd", &[a, b]) => zip(a, b, bits, Term::add),
        ("psub", &[a, b]) => zip(a, b, bits, Term::sub),
        ("pmull", &[a, b]) => zip(a, b, bits, Term::mul),
        ("padds", &[a, b]) => zip(a, b, bits, |a, b| Signed.saturating(a, b, Term::add)),
        ("paddus", &[a, b]) => zip(a, b, bits, |a, b| Unsigned.saturating(a, b, Term::add)),
        ("psubs", &[a, b]) => zip(a, b, bits, |a, b| Signed.saturating(a, b, Term::sub)),
        ("psubus", &[a, b]) => zip(a, b, bits, |a, b| Unsigned.saturating(a, b, Term::sub)),
        ("phadd", &[a, b]) => lanes::add_pairs(a, b, bits),
        ("pavg", &[a, b]) => zip(a, b, bits, lanes::average),
        ("pmins", &[a, b]) => zip(a, b, bits, Term::smin),
        ("pminu", &[a, b]) => zip(a, b, bits, Term::umin),
        ("pmaxs", &[a, b]) => zip(a, b, bits, Term::smax),
        ("pmaxu", &[a, b]) => zip(a, b, bits, Term::umax),
        ("pcmpeq", &[a, b]) => zip(a, b, bits, |a, b| a.equals(b).repeat(bits)),
        ("pcmpgt", &[a, b]) => zip(a, b, bits, |a, b| a.sgt(b).repeat(bits)),
        ("pabs", &[a]) => map(a, bits, Term::abs),
        ("popcnt", &[a]) if a.width() == 128 => map(a, bits, Term::popcnt),
        ("psll", &[a, count]) => shift(a, count, Term::shl),
        ("psrl", &[a, count]) => shift(a, count, Term::lshr),
        ("psra", &[a, count]) => shift(a, count, Term::ashr),
        ("pbroadcast", &[a]) => lanes::splat(a.low(bits), 128 / bits),
        ("pextr", &[a, index]) => pick(a, bits, index),
        ("pinsr", &[a, new, index]) => {
            let index = index.low((128 / bits).ilog2());
            let lanes = a.lanes(bits).into_iter().zip(0..);
            Term::from_lanes(lanes.map(|(old, lane)| index.equals(index.like(lane)).ite(new.low(bits), old)))
        }
        _ => return None,
    })
}
