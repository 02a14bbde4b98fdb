//! Arithmetic that CLIF and x86 define alike.

use crate::Term;

/// How a bit-vector is read as a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub(crate) fn extend(self, value: Term, width: u32) -> Term {
        match self {
            Self::Unsigned => value.zext(width),
            Self::Signed => value.sext(width),
        }
    }

    /// Whether the exact result `wide` is out of the range of `width` bits.
    pub(crate) fn overflows(self, wide: Term, width: u32) -> Term {
        self.extend(wide.low(width), wide.width()).differs(wide)
    }

    /// The exact product, at twice the width.
    pub(crate) fn product(self, a: Term, b: Term) -> Term {
        self.extend(a, 2 * a.width()) * self.extend(b, 2 * a.width())
    }

    /// The signed number `wide`, clamped to the range of `width` bits.
    pub(crate) fn saturate(self, wide: Term, width: u32) -> Term {
        let limit = match self {
            Self::Unsigned => (!wide.sign()).repeat(width),
            Self::Signed => wide.sign().concat((!wide.sign()).repeat(width - 1)),
        };
        self.overflows(wide, width).ite(limit, wide.low(width))
    }

    /// The sum or difference `op`, clamped.
    pub(crate) fn saturating(self, a: Term, b: Term, op: fn(Term, Term) -> Term) -> Term {
        let wide = |value: Term| self.extend(value, a.width() + 2);
        self.saturate(op(wide(a), wide(b)), a.width())
    }

    /// Extends each lane of `from` bits to `to` bits.
    pub(crate) fn widen(self, vector: Term, from: u32, to: u32) -> Term {
        map(vector, from, |lane| self.extend(lane, to))
    }

    /// Clamps the signed lanes of `a`, then of `b`, to half their width.
    pub(crate) fn narrow(self, a: Term, b: Term, bits: u32) -> Term {
        map(b.concat(a), bits, |lane| self.saturate(lane, bits / 2))
    }
}

pub(crate) fn map(vector: Term, bits: u32, op: impl Fn(Term) -> Term) -> Term {
    Term::from_lanes(vector.lanes(bits).into_iter().map(op))
}

pub(crate) fn zip(a: Term, b: Term, bits: u32, op: impl Fn(Term, Term) -> Term) -> Term {
    let pairs = a.lanes(bits).into_iter().zip(b.lanes(bits));
    Term::from_lanes(pairs.map(|(a, b)| op(a, b)))
}

pub(crate) fn splat(lane: Term, count: u32) -> Term {
    Term::from_lanes((0..count).map(|_| lane))
}

/// The lane at `index`, modulo the number of lanes, which is a power of two.
pub(crate) fn pick(vector: Term, bits: u32, index: Term) -> Term {
    let mut lanes = vector.lanes(bits);
    for digit in 0..lanes.len().ilog2() {
        let choose = |pair: &[Term]| index.bit(digit).ite(pair[1], pair[0]);
        lanes = lanes.chunks(2).map(choose).collect();
    }
    lanes[0]
}

/// The sums of neighbouring lanes of `a`, then of `b`.
pub(crate) fn add_pairs(a: Term, b: Term, bits: u32) -> Term {
    map(b.concat(a), 2 * bits, |pair| pair.low(bits) + pair.above(bits))
}

/// The unsigned mean, rounded up.
pub(crate) fn average(a: Term, b: Term) -> Term {
    let wide = a.width() + 1;
    (a.zext(wide) + b.zext(wide) + Term::constant(wide, 1)).above(1)
}

/// The rounded product of two signed fractions, not yet cut to their width.
pub(crate) fn fraction_product(a: Term, b: Term) -> Term {
    let product = Sign::Signed.product(a, b);
    (product + product.like(1 << (a.width() - 2))).above(a.width() - 1)
}

/// Each lane of `then` where the top bit of `mask`'s lane is set, else of `otherwise`.
pub(crate) fn blend(mask: Term, then: Term, otherwise: Term, bits: u32) -> Term {
    let mask = map(mask, bits, |lane| lane.sign().repeat(bits));
    (mask & then) | (!mask & otherwise)
}

/// `pshufb`: an index with its top bit set gives zero.
pub(crate) fn shuffle_bytes(table: Term, indexes: Term) -> Term {
    map(indexes, 8, |i| i.sign().ite(i.like(0), pick(table, 8, i)))
}

/// `pmaddubsw`: unsigned bytes times signed bytes, with neighbouring products added and clamped.
pub(crate) fn multiply_add_bytes(unsigned: Term, signed: Term) -> Term {
    zip(unsigned, signed, 16, |u, s| {
        let product = |low| u.slice(low, 8).zext(18) * s.slice(low, 8).sext(18);
        Sign::Signed.saturate(product(0) + product(8), 16)
    })
}
