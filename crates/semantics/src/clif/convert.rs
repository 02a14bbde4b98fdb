//! Constants, and conversions between scalar types.

use super::{Error, Inst, Outcome, Type};

pub(super) fn apply(inst: &Inst) -> Result<Option<Outcome>, Error> {
    Ok(Some(match inst.opcode {
        "iconst" => {
            let ty = inst.result_type()?;
            inst.scalar(ty)?;
            inst.require(ty.bits() <= 64, "a constant has at most 64 bits")?;
            let bits = inst.bits(ty.bits())?;
            let value = bits.low(ty.bits());
            Outcome::of(ty, value).provided(value.zext(bits.width()).equals(bits))
        }
        "uextend" | "sextend" | "ireduce" | "bmask" => {
            let (from, [value]) = inst.alike()?;
            let to = inst.result_type()?;
            inst.scalar(from)?;
            inst.scalar(to)?;
            let term = match inst.opcode {
                "bmask" => value.is_nonzero().repeat(to.bits()),
                "ireduce" if to < from => value.low(to.bits()),
                "ireduce" => return Err(inst.ill_typed("the result must be narrower")),
                _ if to <= from => return Err(inst.ill_typed("the result must be wider")),
                "uextend" => value.zext(to.bits()),
                _ => value.sext(to.bits()),
            };
            Outcome::of(to, term)
        }
        "iconcat" => {
            let (ty, [low, high]) = inst.alike()?;
            inst.scalar(ty)?;
            inst.require(ty != Type::I128, "no type is wider")?;
            Outcome::of(Type::int(2 * ty.bits()), high.concat(low))
        }
        "isplit" => {
            let (ty, [value]) = inst.alike()?;
            inst.scalar(ty)?;
            inst.require(ty != Type::I8, "no type is narrower")?;
            let half = Type::int(ty.bits() / 2);
            Outcome::of(half, value.low(half.bits())).and(half, value.above(half.bits()))
        }
        // In little-endian lane order, where no bit moves.
        "bitcast" => {
            let (from, [value]) = inst.alike()?;
            let to = inst.result_type()?;
            inst.require(from.bits() == to.bits(), "the types differ in size")?;
            Outcome::of(to, value)
        }
        _ => return Ok(None),
    }))
}
