//! The helpers that test and measure types.

use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::types::*;
use shiftfold_semantics::Term;

use crate::run::{OnFailure, Run, Step, Val};

/// A helper that gives its type back if that passes a test.
pub(super) fn filter(name: &str) -> Option<fn(Type) -> bool> {
    Some(match name {
        "fits_in_16" => |ty| ty.bits() <= 16,
        "fits_in_32" => |ty| ty.bits() <= 32,
        "fits_in_64" => |ty| ty.bits() <= 64,
        "lane_fits_in_32" => |ty| ty.is_vector() && ty.lane_bits() <= 32,
        "ty_16" => |ty| ty.bits() == 16,
        "ty_32" => |ty| ty.bits() == 32,
        "ty_64" => |ty| ty.bits() == 64,
        "ty_128" => |ty| ty.bits() == 128,
        "ty_8_or_16" => |ty| matches!(ty.bits(), 8 | 16),
        "ty_16_or_32" => |ty| matches!(ty.bits(), 16 | 32),
        "ty_32_or_64" => |ty| matches!(ty.bits(), 32 | 64),
        "int_fits_in_32" => |ty| matches!(ty, I8 | I16 | I32),
        "ty_int_ref_64" | "ty_addr64" => |ty| ty == I64,
        "ty_int_ref_16_to_64" => |ty| matches!(ty, I16 | I32 | I64),
        "ty_int_ref_scalar_64" | "ty_int_ref_scalar_64_extract" | "ty_int_bool_or_ref" => {
            |ty| ty.is_int() && ty.bits() <= 64
        }
        "ty_int" => Type::is_int,
        "ty_scalar" => |ty| ty.lane_count() == 1,
        "ty_scalar_float" => Type::is_float,
        "ty_float_or_vec" => |ty| ty.is_float() || ty.is_vector(),
        "ty_vector" => Type::is_vector,
        "ty_vector_float" => |ty| ty.is_vector() && ty.lane_type().is_float(),
        "ty_vector_not_float" => |ty| ty.is_vector() && ty.lane_type().is_int(),
        "ty_vec64" => |ty| ty.is_vector() && ty.bits() == 64,
        "ty_vec128" => |ty| ty.is_vector() && ty.bits() == 128,
        "ty_vec64_int" => |ty| matches!(ty, I8X8 | I16X4 | I32X2),
        "ty_vec128_int" => is_int_vec128,
        "ty_int_vec128" => |ty| ty.is_int() || is_int_vec128(ty),
        "not_vec32x2" => |ty| (ty.lane_bits(), ty.lane_count()) != (32, 2),
        "not_i64x2" => |ty| ty != I64X2,
        "ty_dyn_vec64" | "ty_dyn_vec128" | "ty_dyn64_int" | "ty_dyn128_int" | "dynamic_lane" => |_| false,
        _ => return None,
    })
}

fn is_int_vec128(ty: Type) -> bool {
    matches!(ty, I8X16 | I16X8 | I32X4 | I64X2)
}

/// A number that a type has, unless asking for it panics.
type Measure = fn(Type) -> Option<u64>;

/// A helper that measures a type, and the width of its result.
pub(super) fn measure(name: &str) -> Option<(Measure, u32)> {
    fn ones(count: u32) -> Option<u64> {
        Some(u64::MAX >> 64u32.checked_sub(count)?)
    }
    Some(match name {
        "ty_bits" => (|ty| Some(ty.bits().into()), 8),
        "ty_bits_u16" => (|ty| Some(ty.bits().into()), 16),
        "ty_bits_u64" => (|ty| Some(ty.bits().into()), 64),
        "ty_bytes" => (|ty| Some(ty.bytes().into()), 16),
        "ty_lane_count" => (|ty| Some(ty.lane_count().into()), 64),
        "ty_lane_mask" => (|ty| ones(ty.lane_count()), 64),
        "ty_mask" | "ty_umax" => (|ty| ones(ty.bits()), 64),
        "ty_umin" => (|_| Some(0), 64),
        "ty_smax" => (|ty| Some(ones(ty.bits())? >> 1), 64),
        "ty_smin" => (|ty| Some((ones(ty.bits())? >> 1) + 1), 64),
        "shift_mask" => (|ty| Some((ty.lane_bits() - 1).into()), 8),
        _ => return None,
    })
}

impl Run<'_> {
    pub(super) fn type_model(&mut self, name: &str, args: &[Val]) -> Step<Option<Val>> {
        let Some(given @ Val::Type(ty)) = args.first() else { return Ok(None) };
        if let Some(test) = filter(name) {
            let passes = self.types.split(self.trail, *ty, test)?;
            return Ok(Some(given.clone().when(Term::bool(passes))));
        }
        if let Some((measure, width)) = measure(name) {
            let ty = self.concrete(*ty)?;
            return match measure(ty) {
                Some(value) => Ok(Some(Val::Bits(Term::constant(width, value.into())))),
                None => self.forbid(format!("the compiler panics in `{name}` of {ty}")),
            };
        }
        let number = |value: u32| Val::Bits(Term::constant(32, value.into()));
        Ok(Some(match name {
            "ty_equal" => Val::Bits(Term::bool(self.are_equal(given, &args[1], OnFailure::Continue)?)),
            "zero_constant" => Val::Bits(Term::constant(self.concrete(*ty)?.bits(), 0)),
            "lane_type" => {
                let lane = self.concrete(*ty)?.lane_type();
                Val::Type(self.types.among([lane]))
            }
            "ty_half_width" | "ty_half_lanes" => {
                let ty = self.concrete(*ty)?;
                let half = match name {
                    "ty_half_width" => ty.half_width(),
                    _ => ty.is_vector().then(|| ty.lane_type().by(ty.lane_count() / 2)).flatten(),
                };
                Val::option(half.map(|half| Val::Type(self.types.among([half]))))
            }
            "multi_lane" => {
                let ty = self.concrete(*ty)?;
                Val::tuple([number(ty.lane_bits()), number(ty.lane_count())]).when(Term::bool(ty.is_vector()))
            }
            _ => return Ok(None),
        }))
    }
}
