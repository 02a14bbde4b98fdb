//! Sums, products and divisions.

use std::cmp::Reverse;
use std::ops;

use super::arena::intern;
use super::{Logic, Node, Term, Terms};
use crate::Bits;

/// A constant plus multiples of terms, on its way to a normal form.
pub(super) struct Linear {
    constant: Bits,
    summands: Vec<(Bits, Term)>,
}

impl Linear {
    pub(super) fn new(constant: Bits) -> Self {
        Self { constant, summands: Vec::new() }
    }

    fn of(term: Term) -> Self {
        Self::new(Bits::new(term.width(), 0)).plus(Bits::new(term.width(), 1), term)
    }

    /// Adds `factor * term`. The term need only have the bits that the factor does not shift out.
    pub(super) fn plus(mut self, factor: Bits, term: Term) -> Self {
        if factor.is_zero() {
            return self;
        }
        let term = term.low(factor.width() - factor.trailing_zeros());
        match &*term.node() {
            Node::Const(bits) => self.constant = self.constant.add(factor.mul(*bits)),
            Node::Sum(constant, summands) => {
                self.constant = self.constant.add(factor.mul(*constant));
                for &(inner, term) in summands {
                    self = self.plus(factor.mul(inner), term);
                }
            }
            Node::Not(inner) => {
                self.constant = self.constant.add(factor.neg());
                return self.plus(factor.neg(), *inner);
            }
            Node::Repeat(bit) => return self.plus(factor.neg(), bit.zext(term.width())),
            Node::Concat(pieces) => match pieces[0].as_const() {
                Some(low) => {
                    self.constant = self.constant.add(factor.mul(low));
                    return self.plus(factor.shl(low.width()), term.above(low.width()));
                }
                None => self.summands.push((factor, term)),
            },
            _ => self.summands.push((factor, term)),
        }
        self
    }

    /// Adds up the factors of each term and its truncations.
    fn collect_like_terms(mut self) -> Self {
        self.summands.sort_by_key(|&(_, t)| (Reverse(t.width()), t));
        let mut distinct: Vec<(Bits, Term)> = Vec::new();
        for &(factor, term) in &self.summands {
            match (distinct.iter_mut()).find(|(_, wider)| wider.low(term.width()) == term) {
                Some((sum, _)) => *sum = sum.add(factor),
                None => distinct.push((factor, term)),
            }
        }
        if distinct.len() == self.summands.len() {
            return self;
        }
        (distinct.into_iter()).fold(Self::new(self.constant), |sum, (f, t)| sum.plus(f, t)).collect_like_terms()
    }

    pub(super) fn finish(self) -> Term {
        let Self { constant, mut summands } = self.collect_like_terms();
        let width = constant.width();
        let Some(shift) = summands.iter().map(|(f, _)| f.trailing_zeros()).min() else {
            return Term::from_bits(constant);
        };
        if shift > 0 {
            let upper = |bits: Bits| bits.slice(shift, width - shift);
            let high =
                Self { constant: upper(constant), summands: summands.iter().map(|&(f, t)| (upper(f), t)).collect() };
            return high.finish().concat(Term::from_bits(constant.resize(shift)));
        }
        if width == 1 {
            let bits = summands.iter().map(|&(_, term)| term);
            return Term::logic(Logic::Xor, 1, bits.chain([Term::from_bits(constant)]));
        }
        if let [(factor, term)] = *summands {
            if factor.is_one() && constant.is_zero() {
                return term;
            }
            if factor.is_ones() && constant.is_ones() {
                return !term;
            }
            if factor.is_ones() && constant.is_zero() && term.bounds().1.is_one() {
                return term.bit(0).repeat(width);
            }
        }
        summands.sort_by_key(|&(_, term)| term);
        intern(width, Node::Sum(constant, summands))
    }
}

impl Term {
    /// The low `width` bits of a sum or a product, computed at that width.
    pub(super) fn truncate_arithmetic(self, width: u32) -> Self {
        match &*self.node() {
            Node::Sum(constant, summands) => (summands.iter())
                .fold(Linear::new(constant.resize(width)), |sum, (factor, term)| sum.plus(factor.resize(width), *term))
                .finish(),
            Node::Product(factors) => {
                (factors.iter()).fold(Self::constant(width, 1), |product, f| product * f.low(width))
            }
            _ => unreachable!("only sums and products are truncated"),
        }
    }

    fn scale(factor: Bits, term: Self) -> Self {
        let zero = Bits::new(factor.width(), 0);
        Linear::new(zero).plus(factor, term).finish()
    }

    /// Splits off a constant factor.
    fn factor(self) -> (Bits, Self) {
        let linear = Linear::of(self);
        match *linear.summands {
            [only] if linear.constant.is_zero() => only,
            _ => (Bits::new(self.width(), 1), self),
        }
    }

    /// The high half of the unsigned product.
    pub fn umulhi(self, other: Self) -> Self {
        let width = self.common_width(other);
        (self.zext(2 * width) * other.zext(2 * width)).above(width)
    }

    /// The high half of the signed product.
    pub fn smulhi(self, other: Self) -> Self {
        let width = self.common_width(other);
        (self.sext(2 * width) * other.sext(2 * width)).above(width)
    }

    /// The magnitude. The most negative number is its own.
    pub fn abs(self) -> Self {
        self.negated_if(self.sign())
    }

    fn negated_if(self, condition: Self) -> Self {
        condition.ite(-self, self)
    }

    /// The unsigned quotient, which is all ones for a divisor of zero.
    pub fn udiv(self, divisor: Self) -> Self {
        let width = self.common_width(divisor);
        match (self.as_const(), divisor.as_const()) {
            (Some(a), Some(b)) => Self::from_bits(quotient(a, b)),
            (_, Some(b)) if b.is_zero() => Self::ones(width),
            (_, Some(b)) if let Some(k) = b.log2() => self.above(k).zext(width),
            (_, Some(_)) if let Some(narrow) = self.narrower(divisor) => {
                self.low(narrow).udiv(divisor.low(narrow)).zext(width)
            }
            (_, Some(b)) => {
                let largest = quotient(Bits::ones(width), b).value();
                intern(width, Node::Udiv(self, divisor)).low(Bits::MAX_WIDTH - largest.leading_zeros()).zext(width)
            }
            _ => intern(width, Node::Udiv(self, divisor)),
        }
    }

    /// The unsigned remainder, which is the dividend for a divisor of zero.
    pub fn urem(self, divisor: Self) -> Self {
        let width = self.common_width(divisor);
        match (self.as_const(), divisor.as_const()) {
            (Some(a), Some(b)) => Self::from_bits(remainder(a, b)),
            (_, Some(b)) if b.is_zero() => self,
            (_, Some(b)) if b.log2().is_some() => self & (divisor - divisor.like(1)),
            _ if let Some(narrow) = self.narrower(divisor) => self.low(narrow).urem(divisor.low(narrow)).zext(width),
            _ => intern(width, Node::Urem(self, divisor)),
        }
    }

    /// A smaller width that holds both unsigned values.
    fn narrower(self, other: Self) -> Option<u32> {
        let largest = self.bounds().1.value() | other.bounds().1.value();
        let needed = (Bits::MAX_WIDTH - largest.leading_zeros()).max(1);
        (needed < self.width()).then_some(needed)
    }

    /// The signed quotient, rounded toward zero, as SMT-LIB defines it.
    pub fn sdiv(self, divisor: Self) -> Self {
        let magnitude = self.abs().udiv(divisor.abs());
        magnitude.negated_if(self.sign() ^ divisor.sign())
    }

    /// The signed remainder, with the sign of the dividend.
    pub fn srem(self, divisor: Self) -> Self {
        self.abs().urem(divisor.abs()).negated_if(self.sign())
    }
}

pub(super) fn quotient(a: Bits, b: Bits) -> Bits {
    let value = a.value().checked_div(b.value());
    value.map_or(Bits::ones(a.width()), |value| a.with(value))
}

pub(super) fn remainder(a: Bits, b: Bits) -> Bits {
    a.with(a.value().checked_rem(b.value()).unwrap_or(a.value()))
}

impl ops::Add for Term {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let width = self.common_width(other);
        let may_carry = Logic::And.fold(self.bounds().1, other.bounds().1);
        if may_carry.is_zero() {
            return ops::BitOr::bitor(self, other);
        }
        Linear::of(self).plus(Bits::new(width, 1), other).finish()
    }
}

impl ops::Sub for Term {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let width = self.common_width(other);
        Linear::of(self).plus(Bits::ones(width), other).finish()
    }
}

impl ops::Neg for Term {
    type Output = Self;

    fn neg(self) -> Self {
        Self::scale(Bits::ones(self.width()), self)
    }
}

impl ops::Mul for Term {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        product(self, other)
    }
}

fn product(a: Term, b: Term) -> Term {
    let width = a.common_width(b);
    match (a.as_const(), b.as_const()) {
        (Some(factor), _) => return Term::scale(factor, b),
        (_, Some(factor)) => return Term::scale(factor, a),
        _ if width == 1 => return a & b,
        _ => {}
    }
    let ((a_factor, x), (b_factor, y)) = (a.factor(), b.factor());
    if !a_factor.is_one() || !b_factor.is_one() {
        let factor = a_factor.mul(b_factor);
        return match width - factor.trailing_zeros() {
            0 => Term::zero(width),
            kept => Term::scale(factor, product(x.low(kept), y.low(kept))),
        };
    }
    let mut factors = Terms::new();
    for term in [a, b] {
        match &*term.node() {
            // Repeated squaring would double the list each time.
            Node::Product(inner) if inner.len() < 8 => factors.extend_from_slice(inner),
            _ => factors.push(term),
        }
    }
    factors.sort_unstable();
    intern(width, Node::Product(factors))
}
