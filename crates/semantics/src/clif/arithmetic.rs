//! Arithmetic, logic, shifts, comparisons and traps. Most work lane by lane.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

use super::{Error, Immediate, Inst, Outcome, TrapCode, Type};
use crate::Term;
use crate::lanes::Sign::{self, Signed, Unsigned};
use crate::lanes::{map, zip};

type Meaning = Result<Outcome, Error>;

pub(super) fn apply(inst: &Inst) -> Result<Option<Outcome>, Error> {
    let sign = if inst.opcode.starts_with('s') { Signed } else { Unsigned };
    match inst.opcode {
        "iadd" => binary(inst, Term::add),
        "isub" => binary(inst, Term::sub),
        "imul" => binary(inst, Term::mul),
        "umulhi" => binary(inst, Term::umulhi),
        "smulhi" => binary(inst, Term::smulhi),
        "umin" => binary(inst, Term::umin),
        "umax" => binary(inst, Term::umax),
        "smin" => binary(inst, Term::smin),
        "smax" => binary(inst, Term::smax),
        "band" => binary(inst, Term::bitand),
        "bor" => binary(inst, Term::bitor),
        "bxor" => binary(inst, Term::bitxor),
        "bnot" => unary(inst, Term::not),
        "ineg" => unary(inst, Term::neg),
        "iabs" => unary(inst, Term::abs),
        "popcnt" => unary(inst, Term::popcnt),
        "clz" => scalar_unary(inst, Term::clz),
        "cls" => scalar_unary(inst, Term::cls),
        "ctz" => scalar_unary(inst, Term::ctz),
        "bitrev" => scalar_unary(inst, Term::bitrev),
        "bswap" => {
            inst.require(inst.alike::<1>()?.0 != Type::I8, "one byte cannot be swapped")?;
            scalar_unary(inst, Term::bswap)
        }
        "ishl" => shift(inst, Term::shl),
        "ushr" => shift(inst, Term::lshr),
        "sshr" => shift(inst, Term::ashr),
        "rotl" => shift(inst, Term::rotl),
        "rotr" => shift(inst, Term::rotr),
        "udiv" => divide(inst, Term::udiv),
        "urem" => divide(inst, Term::urem),
        "sdiv" => divide(inst, Term::sdiv),
        "srem" => divide(inst, Term::srem),
        "uadd_overflow" | "sadd_overflow" => overflow(inst, sign, Term::add),
        "usub_overflow" | "ssub_overflow" => overflow(inst, sign, Term::sub),
        "umul_overflow" | "smul_overflow" => {
            inst.require(inst.alike::<2>()?.0 != Type::I128, "it takes at most 64 bits")?;
            overflow(inst, sign, Term::mul)
        }
        "uadd_overflow_cin" | "sadd_overflow_cin" => with_carry(inst, sign, Term::add),
        "usub_overflow_bin" | "ssub_overflow_bin" => with_carry(inst, sign, Term::sub),
        "uadd_overflow_trap" => {
            let (ty, [a, b]) = inst.alike()?;
            inst.require(matches!(ty, Type::I32 | Type::I64), "it takes i32 or i64")?;
            Ok(Outcome::of(ty, a + b).trapping((a + b).ult(a), inst.trap_code()?))
        }
        "icmp" => compare(inst),
        "select" | "select_spectre_guard" => {
            let [condition, a, b] = inst.args()?;
            inst.scalar(condition.ty)?;
            inst.same_type(&[a, b])?;
            Ok(Outcome::of(a.ty, condition.term.is_nonzero().ite(a.term, b.term)))
        }
        "bitselect" => (inst.alike()).map(|(ty, [m, a, b])| Outcome::of(ty, (m & a) | (!m & b))),
        "nop" => Ok(Outcome::nothing()),
        "trap" => Ok(Outcome::nothing().trapping(Term::bool(true), inst.trap_code()?)),
        "trapz" => trap_if(inst, Term::is_zero),
        "trapnz" => trap_if(inst, Term::is_nonzero),
        _ => return Ok(None),
    }
    .map(Some)
}

fn unary(inst: &Inst, op: fn(Term) -> Term) -> Meaning {
    let (ty, [a]) = inst.alike()?;
    Ok(Outcome::of(ty, map(a, ty.lane_bits, op)))
}

fn scalar_unary(inst: &Inst, op: fn(Term) -> Term) -> Meaning {
    inst.scalar(inst.alike::<1>()?.0)?;
    unary(inst, op)
}

fn binary(inst: &Inst, op: fn(Term, Term) -> Term) -> Meaning {
    let (ty, [a, b]) = inst.alike()?;
    Ok(Outcome::of(ty, zip(a, b, ty.lane_bits, op)))
}

/// The amount is a scalar of any width, and wraps at the lane's width.
fn shift(inst: &Inst, op: fn(Term, Term) -> Term) -> Meaning {
    let [value, amount] = inst.args()?;
    inst.scalar(amount.ty)?;
    let bits = value.ty.lane_bits;
    let amount = amount.term.low(bits.ilog2());
    Ok(Outcome::of(value.ty, map(value.term, bits, |lane| op(lane, amount))))
}

fn divide(inst: &Inst, op: fn(Term, Term) -> Term) -> Meaning {
    let (ty, [a, b]) = inst.alike()?;
    inst.scalar(ty)?;
    let outcome = Outcome::of(ty, op(a, b)).trapping(b.is_zero(), TrapCode::INTEGER_DIVISION_BY_ZERO);
    if inst.opcode != "sdiv" {
        return Ok(outcome);
    }
    let overflows = a.equals(a.like(1 << (ty.bits() - 1))) & (!b).is_zero();
    Ok(outcome.trapping(overflows, TrapCode::INTEGER_OVERFLOW))
}

fn overflow(inst: &Inst, sign: Sign, op: fn(Term, Term) -> Term) -> Meaning {
    let (ty, [a, b]) = inst.alike()?;
    inst.scalar(ty)?;
    let wide = |value| sign.extend(value, 2 * ty.bits());
    Ok(flagged(ty, sign, op(wide(a), wide(b))))
}

fn with_carry(inst: &Inst, sign: Sign, op: fn(Term, Term) -> Term) -> Meaning {
    let [a, b, carry] = inst.args()?;
    inst.same_type(&[a, b])?;
    inst.scalar(a.ty)?;
    inst.require(carry.ty == Type::I8, "the carry is an i8")?;
    let bits = a.ty.bits() + 2;
    let exact = op(sign.extend(a.term, bits), sign.extend(b.term, bits));
    Ok(flagged(a.ty, sign, op(exact, carry.term.is_nonzero().zext(bits))))
}

fn flagged(ty: Type, sign: Sign, exact: Term) -> Outcome {
    Outcome::of(ty, exact.low(ty.bits())).and(Type::I8, sign.overflows(exact, ty.bits()).zext(8))
}

/// A scalar comparison gives 0 or 1 in an `i8`; a vector one fills each lane.
fn compare(inst: &Inst) -> Meaning {
    let (ty, [a, b]) = inst.alike()?;
    let Immediate::Cond(cc) = inst.immediate else {
        return Err(inst.missing_immediate());
    };
    if !ty.is_vector() {
        return Ok(Outcome::of(Type::I8, cc.holds(a, b).zext(8)));
    }
    let fill = |a, b| cc.holds(a, b).repeat(ty.lane_bits);
    Ok(Outcome::of(ty, zip(a, b, ty.lane_bits, fill)))
}

fn trap_if(inst: &Inst, test: fn(Term) -> Term) -> Meaning {
    let (ty, [value]) = inst.alike()?;
    inst.scalar(ty)?;
    Ok(Outcome::nothing().trapping(test(value), inst.trap_code()?))
}
