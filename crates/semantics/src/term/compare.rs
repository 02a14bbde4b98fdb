//! Comparisons, minima and maxima.

use super::arena::intern;
use super::slice::segments;
use super::{Logic, Node, Term};
use crate::Bits;

impl Term {
    /// Whether the two are equal.
    pub fn equals(self, other: Self) -> Self {
        let width = self.common_width(other);
        if self == other {
            return Self::bool(true);
        }
        if width == 1 {
            return !(self ^ other);
        }
        let (node, other_node) = (self.node(), other.node());
        let has_sum = |term: Self| (term.pieces().iter()).any(|piece| matches!(*piece.node(), Node::Sum(..)));
        match (&*node, &*other_node) {
            (Node::Const(_), Node::Const(_)) => return Self::bool(false),
            (Node::Const(_), _) => return other.equals(self),
            (Node::Not(a), Node::Not(_) | Node::Const(_)) => return a.equals(!other),
            _ if self.is_repeat() && other.is_repeat() => return self.bit(0).equals(other.bit(0)),
            (Node::Repeat(bit), Node::Const(bits)) => {
                return Self::bool(bits.is_zero() || bits.is_ones()) & bit.equals(other.bit(0));
            }
            (Node::Logic(Logic::Xor, pair), Node::Const(bits)) if pair.len() == 2 && bits.is_zero() => {
                return pair[0].equals(pair[1]);
            }
            (Node::Sum(constant, summands), Node::Const(bits)) => {
                let rest = Self::from_bits(bits.add(constant.neg()));
                match **summands {
                    [(factor, term)] if factor.is_one() => return term.equals(rest),
                    [(factor, term)] if factor.is_ones() => return term.equals(-rest),
                    _ => {}
                }
            }
            _ if has_sum(self) || has_sum(other) => {
                if let Some(difference) = (self - other).as_const() {
                    return Self::bool(difference.is_zero());
                }
            }
            _ => {}
        }
        match &*segments(&[self, other]) {
            [_] => intern(1, Node::Equal(self.min(other), self.max(other))),
            parts => Self::all((parts.iter()).map(|&(low, n)| self.slice(low, n).equals(other.slice(low, n)))),
        }
    }

    /// Whether the two differ.
    pub fn differs(self, other: Self) -> Self {
        !self.equals(other)
    }

    /// Whether no bit is set.
    pub fn is_zero(self) -> Self {
        self.equals(self.like(0))
    }

    /// Whether any bit is set.
    pub fn is_nonzero(self) -> Self {
        !self.is_zero()
    }

    /// The least and the greatest unsigned value that the constant pieces allow.
    pub(super) fn bounds(self) -> (Bits, Bits) {
        let of_piece = |piece: Self| match piece.as_const() {
            Some(bits) => (bits, bits),
            None => (Bits::new(piece.width(), 0), Bits::ones(piece.width())),
        };
        (self.pieces().into_iter().map(of_piece))
            .reduce(|low, high| (low.0.below(high.0), low.1.below(high.1)))
            .expect("a term has a piece")
    }

    /// Unsigned `<`.
    pub fn ult(self, other: Self) -> Self {
        let width = self.common_width(other);
        let ((least, greatest), (other_least, other_greatest)) = (self.bounds(), other.bounds());
        if greatest.value() < other_least.value() {
            return Self::bool(true);
        }
        if self == other || least.value() >= other_greatest.value() {
            return Self::bool(false);
        }
        if width == 1 {
            return !self & other;
        }
        if least == greatest {
            return !other.ult(Self::from_bits(least.add(Bits::new(width, 1))));
        }
        if let Some(limit) = other.as_const() {
            match limit.trailing_zeros() {
                0 if limit.is_one() => return self.is_zero(),
                0 if limit.is_ones() => return self.differs(other),
                0 => {}
                zeros => return self.above(zeros).ult(other.above(zeros)),
            }
        }
        self.compare_ends(other).unwrap_or_else(|| intern(1, Node::Below(self, other)))
    }

    /// Unsigned `<` without the lowest or the highest piece, where that piece is settled.
    fn compare_ends(self, other: Self) -> Option<Self> {
        let [(_, bottom), .., (top, _)] = *segments(&[self, other]) else {
            return None;
        };
        let (a, b) = (self.above(top), other.above(top));
        if a == b || a.as_const().or(b.as_const()).is_some() {
            return Some(a.ult(b) | (a.equals(b) & self.low(top).ult(other.low(top))));
        }
        let (a, b) = (self.above(bottom), other.above(bottom));
        let low_is_below = self.low(bottom).ult(other.low(bottom)).as_bool()?;
        Some(if low_is_below { a.ule(b) } else { a.ult(b) })
    }

    /// The two sides, if this is a plain unsigned `<`.
    pub(crate) fn as_ult(self) -> Option<(Self, Self)> {
        match *self.node() {
            Node::Below(a, b) => Some((a, b)),
            _ => None,
        }
    }

    /// Unsigned `<=`.
    pub fn ule(self, other: Self) -> Self {
        !other.ult(self)
    }

    /// Unsigned `>`.
    pub fn ugt(self, other: Self) -> Self {
        other.ult(self)
    }

    /// Unsigned `>=`.
    pub fn uge(self, other: Self) -> Self {
        !self.ult(other)
    }

    /// Signed `<`.
    pub fn slt(self, other: Self) -> Self {
        let sign = Self::from_bits(Bits::new(self.width(), 1).shl(self.width() - 1));
        (self ^ sign).ult(other ^ sign)
    }

    /// Signed `<=`.
    pub fn sle(self, other: Self) -> Self {
        !other.slt(self)
    }

    /// Signed `>`.
    pub fn sgt(self, other: Self) -> Self {
        other.slt(self)
    }

    /// Signed `>=`.
    pub fn sge(self, other: Self) -> Self {
        !self.slt(other)
    }

    /// The unsigned minimum.
    pub fn umin(self, other: Self) -> Self {
        self.ult(other).ite(self, other)
    }

    /// The unsigned maximum.
    pub fn umax(self, other: Self) -> Self {
        self.ult(other).ite(other, self)
    }

    /// The signed minimum.
    pub fn smin(self, other: Self) -> Self {
        self.slt(other).ite(self, other)
    }

    /// The signed maximum.
    pub fn smax(self, other: Self) -> Self {
        self.slt(other).ite(other, self)
    }
}
