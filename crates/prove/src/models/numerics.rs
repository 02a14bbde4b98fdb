//! The generated helpers on Rust's integers, such as `u64_checked_add`, by their names.

use shiftfold_semantics::Term;

use super::Computed;
use crate::run::{is_power_of_two, width_of};

#[derive(Clone, Copy)]
struct Int {
    width: u32,
    is_signed: bool,
}

impl Int {
    fn named(name: &str) -> Option<Self> {
        let is_signed = name.starts_with('i');
        (is_signed || name.starts_with('u')).then_some(Self { width: width_of(name)?, is_signed })
    }

    /// `value` of this type at `width` bits, as `as` converts it.
    fn cast(self, value: Term, width: u32) -> Term {
        if self.is_signed && width > self.width { value.sext(width) } else { value.resize(width) }
    }

    fn less(self, a: Term, b: Term) -> Term {
        if self.is_signed { a.slt(b) } else { a.ult(b) }
    }

    /// The wrapped result of `op`, and whether Rust's checked form succeeds.
    fn arithmetic(self, op: &str, a: Term, b: Term) -> Option<(Term, Term)> {
        let exact = |width, op: fn(Term, Term) -> Term| {
            (op(a, b), op(self.cast(a, width), self.cast(b, width)).equals(self.cast(op(a, b), width)))
        };
        let is_min = a.equals(a.like(1 << (self.width - 1)));
        let divides = b.is_nonzero() & !(Term::bool(self.is_signed) & is_min & (!b).is_zero());
        let (amount, in_range) = (b.low(self.width.ilog2()), b.ult(b.like(self.width.into())));
        Some(match (op, self.is_signed) {
            ("add", false) => (a + b, (a + b).uge(a)),
            ("sub", false) => (a - b, a.uge(b)),
            ("add", true) => exact(self.width + 1, |a, b| a + b),
            ("sub", true) => exact(self.width + 1, |a, b| a - b),
            ("mul", _) => exact(self.width * 2, |a, b| a * b),
            ("div", false) => (a.udiv(b), divides),
            ("div", true) => (a.sdiv(b), divides),
            ("rem", false) => (a.urem(b), divides),
            ("rem", true) => (a.srem(b), divides),
            ("neg", _) => (-a, !is_min),
            ("shl", _) => (a.shl(amount), in_range),
            ("shr", false) => (a.lshr(amount), in_range),
            ("shr", true) => (a.ashr(amount), in_range),
            ("ilog2", _) => (Term::constant(32, (self.width - 1).into()) - a.clz().resize(32), self.less(a.like(0), a)),
            _ => return None,
        })
    }
}

pub(super) fn model(name: &str, args: &[Term]) -> Option<Computed> {
    let (ty, op) = name.split_once('_')?;
    let (int, a, b) = (Int::named(ty)?, *args.first()?, *args.last()?);
    if let Some(from) = op.strip_prefix("from_").and_then(Int::named) {
        return Some(try_convert(a, from, int));
    }
    if let Some((how, to)) = op.split_once("into_") {
        let (value, fits) = convert(a, int, Int::named(to)?);
        return Some(match how {
            "try_" => try_convert(a, int, Int::named(to)?),
            "unwrap_" => Computed::from(value).panics_unless(fits),
            _ => value.into(),
        });
    }
    if let Some(property) = op.strip_prefix("matches_") {
        return Some(Computed::from(has_property(property, a)?).partial(Term::bool(true)));
    }
    if let Some(property) = op.strip_prefix("is_") {
        return has_property(property, a).map(Computed::from);
    }
    let value = match op {
        "eq" => a.equals(b),
        "ne" => a.differs(b),
        "lt" => int.less(a, b),
        "gt" => int.less(b, a),
        "lt_eq" => !int.less(b, a),
        "gt_eq" => !int.less(a, b),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "not" => !a,
        "rotl" => a.rotl(b),
        "rotr" => a.rotr(b),
        "trailing_zeros" => a.ctz().resize(32),
        "trailing_ones" => (!a).ctz().resize(32),
        "leading_zeros" => a.clz().resize(32),
        "leading_ones" => (!a).clz().resize(32),
        "cast_signed" | "cast_unsigned" => a,
        _ => return overflowing(int, op, a, b),
    };
    Some(value.into())
}

/// The operations that come plain, `checked_` and `wrapping_`.
fn overflowing(int: Int, op: &str, a: Term, b: Term) -> Option<Computed> {
    let (form, op) = op.split_once('_').unwrap_or(("plain", op));
    if a.width() != int.width || !matches!(form, "plain" | "checked" | "wrapping") {
        return None;
    }
    let (value, is_exact) = int.arithmetic(op, a, b)?;
    Some(match form {
        "checked" if op == "add" && int.width < 64 => {
            let widened = Some((int.cast(value, 64), int.cast(a, 64) + int.cast(b, 64)));
            Computed { widened, ..Computed::from(value).partial(is_exact) }
        }
        "checked" => Computed::from(value).partial(is_exact),
        "wrapping" if op == "div" => Computed::from(value).panics_unless(b.is_nonzero()),
        "wrapping" => value.into(),
        _ => Computed::from(value).panics_unless(is_exact),
    })
}

fn try_convert(value: Term, from: Int, to: Int) -> Computed {
    let (converted, fits) = convert(value, from, to);
    let widened = (from.width == 64 && to.width == 32).then(|| (to.cast(converted, 64), value));
    Computed { widened, ..Computed::from(converted).partial(fits) }
}

/// `value as to`, and whether that keeps it.
fn convert(value: Term, from: Int, to: Int) -> (Term, Term) {
    let (converted, wide) = (from.cast(value, to.width), from.width.max(to.width) + 1);
    (converted, to.cast(converted, wide).equals(from.cast(value, wide)))
}

fn has_property(property: &str, a: Term) -> Option<Term> {
    Some(match property {
        "zero" => a.is_zero(),
        "non_zero" => a.is_nonzero(),
        "odd" => a.bit(0),
        "even" => !a.bit(0),
        "power_of_two" => is_power_of_two(a),
        _ => return None,
    })
}
