//! Shifts and rotates of general registers.

use super::flags::undefined;
use super::{Effect, Flags, Operation};
use crate::Term;

pub(super) fn execute(op: &Operation) -> Option<Effect> {
    let Operation { mnemonic, bits, flags, .. } = *op;
    let &[a, .., count] = op.inputs else { return None };
    // The hardware keeps five bits of the count even for a byte.
    let count = || count.low(if bits == 64 { 6 } else { 5 });
    let plain = |value: Term| Some(Effect::new([value], flags));
    // The last bit out is the end bit after a shift by one less.
    let previous = || count() - count().like(1);
    let defined_if = |holds: Term, value: Term| holds.ite(value, Term::fresh("undefined", value.width()));
    let at_most = |limit: u32| count().zext(8).ule(Term::constant(8, limit.into()));
    let (result, cf) = match (mnemonic, op.inputs) {
        ("shlx", _) => return plain(a.shl(count())),
        ("shrx", _) => return plain(a.lshr(count())),
        ("sarx", _) => return plain(a.ashr(count())),
        ("rorx", _) => return plain(a.rotr(count())),
        ("shl" | "sal", _) => (a.shl(count()), defined_if(at_most(bits - 1), a.shl(previous()).sign())),
        ("shr", _) => (a.lshr(count()), defined_if(at_most(bits - 1), a.lshr(previous()).bit(0))),
        ("sar", _) => (a.ashr(count()), a.ashr(previous()).bit(0)),
        ("rol", _) => (a.rotl(count()), a.rotl(count()).bit(0)),
        ("ror", _) => (a.rotr(count()), a.rotr(count()).sign()),
        ("shld", &[_, b, _]) => (
            defined_if(at_most(bits), a.concat(b).shl(count()).above(bits)),
            defined_if(at_most(bits), a.shl(previous()).sign()),
        ),
        ("shrd", &[_, b, _]) => (
            defined_if(at_most(bits), b.concat(a).lshr(count()).low(bits)),
            defined_if(at_most(bits), a.lshr(previous()).bit(0)),
        ),
        _ => return None,
    };
    let of = count().equals(count().like(1)).ite(a.sign() ^ result.sign(), undefined());
    let rest = if mnemonic.starts_with("ro") { flags } else { Flags::of_result(result) };
    Some(Effect::new([result], Flags::choose(count().is_zero(), &flags, &Flags { cf, of, ..rest })))
}
