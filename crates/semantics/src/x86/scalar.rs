//! Moves, arithmetic and logic on general registers.

use super::{Effect, Flags, Operation};
use crate::Term;
use crate::lanes::Sign::{self, Signed, Unsigned};

pub(super) fn execute(op: &Operation) -> Option<Effect> {
    let Operation { mnemonic, bits, flags, .. } = *op;
    let plain = |value: Term| Effect::new([value], flags);
    let sign = if mnemonic.starts_with('i') { Signed } else { Unsigned };
    if let Some(suffix) = mnemonic.strip_prefix("set") {
        return Some(plain(flags.condition(suffix)?.zext(8)));
    }
    if let (Some(suffix), &[old, new]) = (mnemonic.strip_prefix("cmov"), op.inputs) {
        return Some(plain(flags.condition(suffix)?.ite(new, old)));
    }
    Some(match (mnemonic, op.inputs) {
        // A short immediate is sign-extended.
        ("mov" | "movsx", &[a]) => plain(a.sext(bits)),
        // At 16 bits, processors differ on how much memory this reads.
        ("movsxd", &[a]) if bits > 16 => plain(a.sext(bits)),
        ("movzx" | "lea", &[a]) => plain(a.resize(bits)),
        ("movbe", &[a]) => plain(a.bswap()),
        ("bswap", &[a]) if bits > 16 => plain(a.bswap()),
        ("cbw" | "cwde" | "cdqe", &[a]) => plain(a.low(bits / 2).sext(bits)),
        ("cwd" | "cdq" | "cqo", &[a]) => plain(a.sign().repeat(bits)),
        ("xchg", &[a, b]) => Effect::new([b, a], flags),
        ("not", &[a]) => plain(!a),
        ("neg", &[a]) => subtract(a.like(0), a),
        ("add" | "adc" | "sub" | "sbb" | "cmp" | "and" | "or" | "xor" | "test", &[a, b]) => {
            alu(mnemonic, a, b.sext(a.width()), flags.cf)
        }
        ("imul", &[a, b]) => {
            let (product, flags) = multiply(Signed, a, b.sext(bits));
            Effect::new([product.low(bits)], flags)
        }
        ("mul" | "imul_wide", &[a, b]) => {
            let (product, flags) = multiply(sign, a.low(b.width()), b);
            Effect::new(product.lanes(bits), flags)
        }
        ("mulx", &[a, b]) => Effect::new([a.umulhi(b), a * b], flags),
        ("div" | "idiv", &[ax, divisor]) => {
            let effect = divide(sign, ax.low(8), ax.above(8), divisor);
            Effect { outputs: vec![Term::from_lanes(effect.outputs)], ..effect }
        }
        ("div" | "idiv", &[low, high, divisor]) => divide(sign, low, high, divisor),
        _ => return None,
    })
}

fn alu(mnemonic: &str, a: Term, b: Term, carry: Term) -> Effect {
    let logic = |result| Effect::new([result], Flags::of_result(result));
    let mut effect = match mnemonic {
        "add" => add(a, b, Term::bool(false)),
        "adc" => add(a, b, carry),
        "sub" | "cmp" => subtract(a, b),
        "sbb" => borrow(a, b, carry),
        "or" => logic(a | b),
        "xor" => logic(a ^ b),
        _ => logic(a & b),
    };
    if matches!(mnemonic, "cmp" | "test") {
        effect.outputs.clear();
    }
    effect
}

/// The `x < y` that `carry` is, where `a` and `b` look like the upper halves of an `i128` operation.
/// Spelling the result as half of that operation makes it the term that CLIF gives.
fn lower_halves(a: Term, b: Term, carry: Term) -> Option<(Term, Term)> {
    carry.as_ult().filter(|(x, _)| x.width() == a.width() && a != b && b.as_const().is_none())
}

fn add(a: Term, b: Term, carry: Term) -> Effect {
    let sum = match lower_halves(a, b, carry) {
        // Adding `x - y` to `y` carries exactly when the sum `x` is below `y`.
        Some((x, y)) => (a.concat(y) + b.concat(x - y)).above(a.width()),
        None => a + b + carry.zext(a.width()),
    };
    let cf = carry.ite(sum.ule(a), sum.ult(a));
    let of = (a.sign() ^ sum.sign()) & (b.sign() ^ sum.sign());
    Effect::new([sum], Flags { cf, of, ..Flags::of_result(sum) })
}

fn subtract(a: Term, b: Term) -> Effect {
    let effect = borrow(a, b, Term::bool(false));
    Effect { flags: Flags { zf: a.equals(b), ..effect.flags }, ..effect }
}

/// The flags are spelled as comparisons, so that a condition on them normalises to CLIF's `icmp`.
fn borrow(a: Term, b: Term, borrow: Term) -> Effect {
    let difference = match lower_halves(a, b, borrow) {
        Some((x, y)) => (a.concat(x) - b.concat(y)).above(a.width()),
        None => a - b - borrow.zext(a.width()),
    };
    let cf = borrow.ite(a.ule(b), a.ult(b));
    let of = borrow.ite(a.sle(b), a.slt(b)) ^ difference.sign();
    Effect::new([difference], Flags { cf, of, ..Flags::of_result(difference) })
}

fn multiply(sign: Sign, a: Term, b: Term) -> (Term, Flags) {
    let product = sign.product(a, b);
    let overflows = sign.overflows(product, a.width());
    (product, Flags { cf: overflows, of: overflows, ..Flags::unknown() })
}

fn divide(sign: Sign, low: Term, high: Term, divisor: Term) -> Effect {
    let bits = divisor.width();
    let divide = |a: Term, b: Term| match sign {
        Unsigned => [a.udiv(b), a.urem(b)],
        Signed => [a.sdiv(b), a.srem(b)],
    };
    // Compilers only divide extended values, and for those the narrow division is CLIF's own.
    let is_extended = high.equals(sign.extend(low, 2 * bits).above(bits)).as_bool() == Some(true);
    let (outputs, overflows) = if is_extended {
        let is_extreme = low.equals(low.like(1 << (bits - 1))) & (!divisor).is_zero();
        (divide(low, divisor), Term::bool(sign == Signed) & is_extreme)
    } else {
        let wide = divide(high.concat(low), sign.extend(divisor, 2 * bits));
        (wide.map(|value| value.low(bits)), sign.overflows(wide[0], bits))
    };
    Effect { fault: divisor.is_zero() | overflows, ..Effect::new(outputs, Flags::unknown()) }
}
