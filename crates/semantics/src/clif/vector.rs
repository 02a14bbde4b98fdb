//! Instructions that exist only for vectors.

use std::ops::{Add, Sub};

use super::{Error, Immediate, Inst, Outcome, Type};
use crate::Term;
use crate::lanes::Sign::{Signed, Unsigned};
use crate::lanes::{self, map, zip};

const BYTES: Type = Type::vector(8, 16);

pub(super) fn apply(inst: &Inst) -> Result<Option<Outcome>, Error> {
    let sign = if inst.opcode.starts_with('s') { Signed } else { Unsigned };
    Ok(Some(match inst.opcode {
        "vconst" => {
            let ty = inst.result_type()?;
            inst.vector(ty)?;
            Outcome::of(ty, inst.bits(ty.bits())?.low(ty.bits()))
        }
        "splat" | "scalar_to_vector" => {
            let (lane, [value]) = inst.alike()?;
            let ty = inst.result_type()?;
            inst.vector(ty)?;
            inst.require(lane == ty.lane(), "the operand is not of the lane's type")?;
            match inst.opcode {
                "splat" => Outcome::of(ty, lanes::splat(value, ty.lanes)),
                _ => Outcome::of(ty, value.zext(ty.bits())),
            }
        }
        "extractlane" => {
            let (ty, [vector]) = vectors(inst)?;
            Outcome::of(ty.lane(), vector.slice(lane_start(inst, ty)?, ty.lane_bits))
        }
        "insertlane" => {
            let [vector, lane] = inst.args()?;
            inst.vector(vector.ty)?;
            inst.require(lane.ty == vector.ty.lane(), "the operand is not of the lane's type")?;
            Outcome::of(vector.ty, vector.term.splice(lane_start(inst, vector.ty)?, lane.term))
        }
        "shuffle" => {
            let [a, b] = byte_vectors(inst)?;
            let mask = inst.bits(128)?.low(128);
            Outcome::of(BYTES, map(mask, 8, |index| lanes::pick(b.concat(a), 8, index)))
                .provided(Term::all(mask.lanes(8).iter().map(|i| i.ult(i.like(32)))))
        }
        "swizzle" => {
            let [table, indexes] = byte_vectors(inst)?;
            let pick = |i: Term| i.ult(i.like(16)).ite(lanes::pick(table, 8, i), i.like(0));
            Outcome::of(BYTES, map(indexes, 8, pick))
        }
        "x86_pshufb" => {
            let [table, indexes] = byte_vectors(inst)?;
            Outcome::of(BYTES, lanes::shuffle_bytes(table, indexes))
        }
        "x86_pmaddubsw" => {
            let [signed, unsigned] = byte_vectors(inst)?;
            Outcome::of(Type::vector(16, 8), lanes::multiply_add_bytes(unsigned, signed))
        }
        "blendv" => {
            let (ty, [mask, a, b]) = inst.alike()?;
            Outcome::of(ty, lanes::blend(mask, a, b, ty.lane_bits))
        }
        "vany_true" => Outcome::of(Type::I8, vectors::<1>(inst)?.1[0].is_nonzero().zext(8)),
        "vall_true" => {
            let (ty, [vector]) = vectors(inst)?;
            let lanes = vector.lanes(ty.lane_bits).into_iter();
            Outcome::of(Type::I8, Term::all(lanes.map(Term::is_nonzero)).zext(8))
        }
        "vhigh_bits" => {
            let (ty, [vector]) = vectors(inst)?;
            let to = inst.result_type()?;
            inst.require(!to.is_vector() && to.bits() <= 64, "the result is i8 to i64")?;
            Outcome::of(to, map(vector, ty.lane_bits, Term::sign).resize(to.bits()))
        }
        "avg_round" => lanewise(inst, lanes::average)?,
        "uadd_sat" | "sadd_sat" => lanewise(inst, |a, b| sign.saturating(a, b, Term::add))?,
        "usub_sat" | "ssub_sat" => lanewise(inst, |a, b| sign.saturating(a, b, Term::sub))?,
        "sqmul_round_sat" | "x86_pmulhrsw" => {
            let (ty, _) = vectors::<2>(inst)?;
            let fits = matches!(ty.lane_bits, 16 | 32) && ty.lanes >= 4;
            inst.require(fits, "it takes four or more lanes of i16 or i32")?;
            lanewise(inst, |a, b| match (inst.opcode, lanes::fraction_product(a, b)) {
                ("x86_pmulhrsw", product) => product.low(ty.lane_bits),
                (_, product) => Signed.saturate(product, ty.lane_bits),
            })?
        }
        "iadd_pairwise" => {
            let (ty, [a, b]) = vectors(inst)?;
            inst.require(ty.lane_bits <= 32, "a lane has at most 32 bits")?;
            Outcome::of(ty, lanes::add_pairs(a, b, ty.lane_bits))
        }
        "snarrow" | "unarrow" | "uunarrow" => {
            let (ty, [a, b]) = vectors(inst)?;
            inst.require(ty.lane_bits > 8, "no lane is narrower")?;
            let to = Type::vector(ty.lane_bits / 2, ty.lanes * 2);
            let clamp = |lane: Term| Unsigned.saturate(lane.zext(ty.lane_bits + 1), to.lane_bits);
            match inst.opcode {
                "uunarrow" => Outcome::of(to, map(b.concat(a), ty.lane_bits, clamp)),
                _ => Outcome::of(to, sign.narrow(a, b, ty.lane_bits)),
            }
        }
        "swiden_low" | "swiden_high" | "uwiden_low" | "uwiden_high" => {
            let (ty, [vector]) = vectors(inst)?;
            inst.require(ty.lane_bits <= 32, "a lane has at most 32 bits")?;
            let to = Type::vector(ty.lane_bits * 2, ty.lanes / 2);
            let half = vector.lanes(ty.bits() / 2)[usize::from(inst.opcode.ends_with("high"))];
            Outcome::of(to, sign.widen(half, ty.lane_bits, to.lane_bits))
        }
        _ => return Ok(None),
    }))
}

fn vectors<const N: usize>(inst: &Inst) -> Result<(Type, [Term; N]), Error> {
    let (ty, terms) = inst.alike()?;
    inst.vector(ty)?;
    Ok((ty, terms))
}

fn byte_vectors(inst: &Inst) -> Result<[Term; 2], Error> {
    let (ty, terms) = inst.alike()?;
    inst.require(ty == BYTES, "it takes i8x16")?;
    Ok(terms)
}

fn lanewise(inst: &Inst, op: impl Fn(Term, Term) -> Term) -> Result<Outcome, Error> {
    let (ty, [a, b]) = vectors(inst)?;
    Ok(Outcome::of(ty, zip(a, b, ty.lane_bits, op)))
}

fn lane_start(inst: &Inst, ty: Type) -> Result<u32, Error> {
    let Immediate::Lane(lane) = inst.immediate else {
        return Err(inst.missing_immediate());
    };
    inst.require(u32::from(lane) < ty.lanes, "there is no such lane")?;
    Ok(u32::from(lane) * ty.lane_bits)
}
