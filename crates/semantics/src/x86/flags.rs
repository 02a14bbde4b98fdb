//! The status flags and the conditions on them.

use crate::Term;

/// The status flags, one bit each. Nothing that Cranelift emits reads the adjust flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flags {
    /// Carry.
    pub cf: Term,
    /// Even parity of the low byte.
    pub pf: Term,
    /// Zero.
    pub zf: Term,
    /// Sign.
    pub sf: Term,
    /// Overflow.
    pub of: Term,
}

pub(super) fn undefined() -> Term {
    Term::fresh("flag", 1)
}

impl Flags {
    /// Flags that may be anything.
    pub fn unknown() -> Self {
        Self { cf: undefined(), pf: undefined(), zf: undefined(), sf: undefined(), of: undefined() }
    }

    /// Whether the condition with this suffix holds, as in `jnz`, `setbe` or `cmovge`.
    pub fn condition(&self, suffix: &str) -> Option<Term> {
        let less = self.sf ^ self.of;
        let positive = |suffix| {
            Some(match suffix {
                "o" => self.of,
                "b" | "c" => self.cf,
                "ae" => !self.cf,
                "e" | "z" => self.zf,
                "be" => self.cf | self.zf,
                "a" => !(self.cf | self.zf),
                "s" => self.sf,
                "p" => self.pf,
                "l" => less,
                "ge" => !less,
                "le" => less | self.zf,
                "g" => !(less | self.zf),
                _ => return None,
            })
        };
        match suffix.strip_prefix('n') {
            Some(rest) => positive(rest).map(|holds| !holds),
            None => positive(suffix),
        }
    }

    /// The flags that describe `result`, with carry and overflow clear.
    pub(super) fn of_result(result: Term) -> Self {
        let clear = Term::bool(false);
        let pf = (0..8).fold(!clear, |even, index| even ^ result.bit(index));
        Self { cf: clear, pf, zf: result.is_zero(), sf: result.sign(), of: clear }
    }

    /// `then` where `condition` holds, else `otherwise`.
    pub fn choose(condition: Term, then: &Self, otherwise: &Self) -> Self {
        let flag = |get: fn(&Self) -> Term| condition.ite(get(then), get(otherwise));
        Self { cf: flag(|f| f.cf), pf: flag(|f| f.pf), zf: flag(|f| f.zf), sf: flag(|f| f.sf), of: flag(|f| f.of) }
    }
}
