//! The prelude's helpers on `Imm64` and other immediates.

use cranelift_codegen::ir::{TrapCode, Type};
use shiftfold_semantics::Term;
use shiftfold_semantics::clif::IntCC;

use super::Computed;
use crate::run::is_power_of_two;

/// A helper that takes a type of at most 64 bits, and one or two integers.
pub(super) type Typed = fn(width: u32, Term, Term) -> Computed;

pub(super) fn apply(model: Typed, ty: Type, args: &[Term]) -> Computed {
    model(ty.bits().min(64), args[0], args[args.len() - 1]).panics_unless(Term::bool(ty.bits() <= 64))
}

pub(super) fn compare(ty: Type, cc: &str, args: &[Term]) -> Computed {
    let (cc, width) = (IntCC::parse(cc).expect("both lists are Cranelift's"), ty.bits().min(64));
    wide(cc.holds(args[0].low(width), args[1].low(width))).panics_unless(Term::bool(ty.bits() <= 64))
}

fn wide(value: Term) -> Computed {
    value.zext(64).into()
}

fn is_min(value: Term) -> Term {
    value.equals(value.like(1 << (value.width() - 1)))
}

pub(super) fn typed(name: &str) -> Option<Typed> {
    Some(match name {
        "imm64_masked" | "u64_uextend_imm64" => |w, x, _| wide(x.low(w)),
        "i64_sextend_u64" | "i64_sextend_imm64" => |w, x, _| x.low(w).sext(64).into(),
        "imm64_add" => |w, x, y| wide(x.low(w) + y.low(w)),
        "imm64_sub" => |w, x, y| wide(x.low(w) - y.low(w)),
        "imm64_mul" => |w, x, y| wide(x.low(w) * y.low(w)),
        "imm64_and" => |w, x, y| wide(x.low(w) & y.low(w)),
        "imm64_or" => |w, x, y| wide(x.low(w) | y.low(w)),
        "imm64_xor" => |w, x, y| wide(x.low(w) ^ y.low(w)),
        "imm64_not" => |w, x, _| wide(!x.low(w)),
        "imm64_neg" => |w, x, _| wide(-x.low(w)),
        "imm64_abs" => |w, x, _| wide(x.low(w).abs()).partial(!is_min(x.low(w))),
        "imm64_umin" => |w, x, y| wide(x.low(w).umin(y.low(w))),
        "imm64_umax" => |w, x, y| wide(x.low(w).umax(y.low(w))),
        "imm64_smin" => |w, x, y| wide(x.low(w).smin(y.low(w))),
        "imm64_smax" => |w, x, y| wide(x.low(w).smax(y.low(w))),
        "imm64_shl" => |w, x, y| wide(x.low(w).shl(y.low(w.ilog2()))),
        "imm64_ushr" => |w, x, y| wide(x.low(w).lshr(y.low(w.ilog2()))),
        "imm64_sshr" => |w, x, y| wide(x.low(w).ashr(y.low(w.ilog2()))),
        "imm64_rotl" => |w, x, y| wide(x.low(w).rotl(y)),
        "imm64_rotr" => |w, x, y| wide(x.low(w).rotr(y)),
        "imm64_udiv" => |w, x, y| wide(x.low(w).udiv(y.low(w))).partial(y.low(w).is_nonzero()),
        "imm64_urem" => |w, x, y| wide(x.low(w).urem(y.low(w))).partial(y.low(w).is_nonzero()),
        "imm64_sdiv" => |w, x, y| {
            let (x, y) = (x.low(w), y.low(w));
            wide(x.sdiv(y)).partial(y.is_nonzero() & !(is_min(x) & (!y).is_zero()))
        },
        "imm64_srem" => |w, x, y| {
            let (x, y) = (x.low(w), y.low(w));
            wide(x.srem(y)).partial(y.is_nonzero() & !(is_min(x.sext(64)) & (!y).is_zero()))
        },
        "imm64_ilog2" => {
            |w, x, _| wide(x.like((w - 1).into()) - x.low(w).clz().zext(64)).partial(x.low(w).is_nonzero())
        }
        "imm64_clz" => |w, x, _| wide(x.low(w).clz()).panics_unless(x.equals(x.low(w).zext(64))),
        "imm64_ctz" => |w, x, _| x.is_zero().ite(x.like(w.into()), x.ctz()).into(),
        "checked_add_with_type" => |w, x, y| wide(x + y).partial(sum_fits(w, x, y)),
        "add_overflows_with_type" => |w, x, y| (!sum_fits(w, x, y)).into(),
        "safe_divisor_from_imm64" => |w, x, _| wide(x.low(w)).partial(x.low(w).is_nonzero() & (!x.low(w)).is_nonzero()),
        _ => return None,
    })
}

fn sum_fits(width: u32, x: Term, y: Term) -> Term {
    (x.zext(65) + y.zext(65)).extract(64, width).is_zero()
}

pub(super) fn untyped(name: &str, args: &[Term]) -> Option<Computed> {
    let code = |code: TrapCode| Term::constant(8, code.as_raw().get().into()).into();
    let &[x] = args else {
        return Some(match name {
            "trap_code_division_by_zero" => code(TrapCode::INTEGER_DIVISION_BY_ZERO),
            "trap_code_integer_overflow" => code(TrapCode::INTEGER_OVERFLOW),
            "trap_code_bad_conversion_to_integer" => code(TrapCode::BAD_CONVERSION_TO_INTEGER),
            "zero_offset" => Term::zero(32).into(),
            _ => return None,
        });
    };
    let when = |value: Term, succeeds| Computed::from(value).partial(succeeds);
    Some(match name {
        "imm64" | "u64_from_imm64" | "u8_from_uimm8" | "offset32" | "offset32_to_i32" | "i32_to_offset32" => x.into(),
        "u16_from_ieee16" | "u32_from_ieee32" | "u64_from_ieee64" => x.into(),
        "u64_from_bool" => x.sext(64).into(),
        "nonzero_u64_from_imm64" => when(x, x.is_nonzero()),
        "u32_nonnegative" => when(x, !x.sign()),
        "uimm8" => when(x.low(8), x.extract(63, 8).is_zero()),
        "imm64_power_of_two" => when(x.ctz(), is_power_of_two(x) & !x.sign()),
        "bt_imm" => when(x.ctz().low(8), is_power_of_two(x)),
        "u128_replicated_u64" | "u64_replicated_u32" | "u32_replicated_u16" | "u16_replicated_u8" => {
            let halves = x.lanes(x.width() / 2);
            when(halves[0], halves[0].equals(halves[1]))
        }
        "u128_low_bits" => x.low(64).into(),
        "u128_high_bits" => x.extract(127, 64).into(),
        "u64_bswap16" => wide(x.low(16).bswap()),
        "u64_bswap32" => wide(x.low(32).bswap()),
        "u64_bswap64" => x.bswap().into(),
        "splat64" => x.concat(x).into(),
        "scalar_to_vector_const64" => x.zext(128).into(),
        "u128_from_immediate" => when(x, Term::bool(true)),
        _ => return None,
    })
}
