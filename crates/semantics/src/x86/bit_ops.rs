//! Bit counts, single bits and the BMI extensions.

use super::flags::undefined;
use super::{Effect, Flags, Operation};
use crate::Term;

pub(super) fn execute(op: &Operation) -> Option<Effect> {
    let Operation { mnemonic, bits, flags, .. } = *op;
    let clear = Term::bool(false);
    let bmi = |result: Term, cf: Term| Effect::new([result], Flags { cf, pf: undefined(), ..Flags::of_result(result) });
    let low_bits = |value: Term, count: Term| value & !Term::ones(bits).shl(count);
    Some(match (mnemonic, op.inputs) {
        ("popcnt", &[a]) => {
            Effect::new([a.popcnt()], Flags { cf: clear, pf: clear, zf: a.is_zero(), sf: clear, of: clear })
        }
        ("lzcnt", &[a]) => Effect::new([a.clz()], Flags { cf: a.is_zero(), zf: a.sign(), ..Flags::unknown() }),
        ("tzcnt", &[a]) => Effect::new([a.ctz()], Flags { cf: a.is_zero(), zf: a.bit(0), ..Flags::unknown() }),
        ("bsf" | "bsr", &[.., a]) => {
            let index = if mnemonic == "bsf" { a.ctz() } else { a.clz() ^ a.like((bits - 1).into()) };
            let written = if bits == 32 { 64 } else { bits };
            let result = a.is_zero().ite(Term::fresh("undefined", written), index.zext(written));
            Effect::new([result], Flags { zf: a.is_zero(), ..Flags::unknown() })
        }
        ("bt" | "bts" | "btr" | "btc", &[a, index]) => {
            let index = index.low(a.width().ilog2());
            let bit = a.like(1).shl(index);
            let outputs = match mnemonic {
                "bts" => vec![a | bit],
                "btr" => vec![a & !bit],
                "btc" => vec![a ^ bit],
                _ => vec![],
            };
            Effect::new(outputs, Flags { cf: a.lshr(index).bit(0), zf: flags.zf, ..Flags::unknown() })
        }
        ("andn", &[a, b]) => bmi(!a & b, clear),
        ("blsr", &[a]) => bmi(a & (a - a.like(1)), a.is_zero()),
        ("blsmsk", &[a]) => bmi(a ^ (a - a.like(1)), a.is_zero()),
        ("blsi", &[a]) => bmi(a & -a, a.is_nonzero()),
        // These two read whole bytes of their control, and saturate.
        ("bzhi", &[a, index]) => bmi(low_bits(a, index.low(8)), index.low(8).uge(Term::constant(8, bits.into()))),
        ("bextr", &[a, control]) => {
            let effect = bmi(low_bits(a.lshr(control.low(8)), control.slice(8, 8)), clear);
            Effect { flags: Flags { sf: undefined(), ..effect.flags }, ..effect }
        }
        _ => return None,
    })
}
