//! How a spec sees ISLE's values.

use shiftfold_semantics::Term;

use super::Item;
use crate::run::{MemFlags, Run, Step, Val, unsupported};

impl Run<'_> {
    pub(super) fn view_bits(&mut self, value: &Val) -> Step<Term> {
        match value {
            Val::Value(value) => self.bits(*value),
            Val::Reg(reg) => self.read(*reg),
            Val::Tuple(regs) => {
                let parts = regs.iter().map(|reg| self.view_bits(reg));
                Ok(Term::from_lanes(parts.collect::<Step<Vec<_>>>()?))
            }
            Val::Address(_) | Val::Variant(..) => Ok(self.address(value)?.0),
            _ => unsupported("this is not a bit-vector"),
        }
    }

    pub(super) fn view_field(&mut self, owner: &Val, name: &str) -> Step<Item> {
        if let Some(field) = owner.find_field(name) {
            return Ok(field.into());
        }
        let flags = owner.bits().ok().filter(|bits| bits.width() == MemFlags::WIDTH).map(MemFlags);
        Ok(match (owner, name, flags) {
            (Val::Value(value), "type", _) => Item::Isle(Val::Type(self.graph[*value].ty)),
            (Val::Value(value), ..) => self.view_field(&Val::Type(self.graph[*value].ty), name)?,
            (Val::Type(ty), "bits", _) => Item::Int(self.concrete(*ty)?.bits().into()),
            (Val::Type(ty), "lane_bits", _) => Item::Int(self.concrete(*ty)?.lane_bits().into()),
            (Val::Type(ty), "lanes", _) => Item::Int(self.concrete(*ty)?.lane_count().into()),
            (Val::Type(ty), "is_float", _) => Item::Bits(Term::bool(self.concrete(*ty)?.lane_type().is_float())),
            (_, "aligned", Some(flags)) => Item::Bits(flags.aligned()),
            (_, "big_endian", Some(flags)) => Item::Bits(flags.big_endian()),
            (_, "notrap", Some(flags)) => Item::Bits(flags.trap_code().is_zero()),
            // Upstream's verifier has four bits for the code, all set for `notrap`.
            (_, "trapcode", Some(flags)) => {
                let code = flags.trap_code();
                Item::Bits(code.is_zero().ite(Term::ones(4), code.low(3).zext(4)))
            }
            (Val::Address(_) | Val::Variant(..), "addr", _) => Item::Bits(self.address(owner)?.0),
            (Val::Address(_), "flags", _) => Item::Bits(self.address(owner)?.1.0),
            (Val::Variant(..), "holds", _) => Item::Bits(self.condition_holds(owner)?),
            _ => return unsupported(format!("there is no field `{name}`")),
        })
    }
}
