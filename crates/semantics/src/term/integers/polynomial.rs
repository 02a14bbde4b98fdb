//! Polynomials with integer coefficients, and intervals.

use std::collections::BTreeMap;
use std::ops;

use num_bigint::BigInt;
use num_integer::Integer;
use smallvec::SmallVec;

/// The number of an unknown integer.
pub(super) type Atom = usize;

/// A product of atoms, in order. The empty one is 1.
pub(super) type Monomial = SmallVec<[Atom; 3]>;

/// No coefficient is zero, so equal polynomials are equal maps.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Polynomial(BTreeMap<Monomial, BigInt>);

impl Polynomial {
    pub(super) fn constant(value: impl Into<BigInt>) -> Self {
        Self::from_iter([(Monomial::new(), value.into())])
    }

    pub(super) fn atom(atom: Atom) -> Self {
        Self::from_iter([(Monomial::from_slice(&[atom]), 1.into())])
    }

    pub(super) fn terms(&self) -> impl ExactSizeIterator<Item = (&Monomial, &BigInt)> {
        self.0.iter()
    }

    pub(super) fn degree(&self) -> usize {
        self.0.keys().map(Monomial::len).max().unwrap_or(0)
    }

    pub(super) fn constant_term(&self) -> BigInt {
        self.0.get(&Monomial::new()).cloned().unwrap_or_default()
    }

    pub(super) fn without_constant(&self) -> Self {
        let mut rest = self.clone();
        rest.0.remove(&Monomial::new());
        rest
    }

    pub(super) fn as_constant(&self) -> Option<BigInt> {
        (self.degree() == 0).then(|| self.constant_term())
    }

    pub(super) fn plus(&self, constant: impl Into<BigInt>) -> Self {
        self + &Self::constant(constant)
    }

    pub(super) fn times(&self, factor: &BigInt) -> Self {
        self.map(|coefficient| coefficient * factor)
    }

    pub(super) fn map(&self, change: impl Fn(&BigInt) -> BigInt) -> Self {
        self.terms().map(|(monomial, coefficient)| (monomial.clone(), change(coefficient))).collect()
    }

    /// The congruent polynomial whose coefficients are nearest to zero.
    pub(super) fn modulo(&self, modulus: &BigInt) -> Self {
        let half: BigInt = modulus >> 1;
        self.map(|coefficient| (coefficient + &half).mod_floor(modulus) - &half)
    }
}

impl FromIterator<(Monomial, BigInt)> for Polynomial {
    fn from_iter<I: IntoIterator<Item = (Monomial, BigInt)>>(terms: I) -> Self {
        let mut sum = BTreeMap::<Monomial, BigInt>::new();
        for (monomial, coefficient) in terms {
            *sum.entry(monomial).or_default() += coefficient;
        }
        sum.retain(|_, coefficient| *coefficient != BigInt::ZERO);
        Self(sum)
    }
}

impl ops::Add for &Polynomial {
    type Output = Polynomial;

    fn add(self, other: Self) -> Polynomial {
        self.0.clone().into_iter().chain(other.0.clone()).collect()
    }
}

impl ops::Neg for &Polynomial {
    type Output = Polynomial;

    fn neg(self) -> Polynomial {
        self.map(|coefficient| -coefficient)
    }
}

impl ops::Sub for &Polynomial {
    type Output = Polynomial;

    fn sub(self, other: Self) -> Polynomial {
        self + &-other
    }
}

impl ops::Mul for &Polynomial {
    type Output = Polynomial;

    fn mul(self, other: Self) -> Polynomial {
        let pairs = self.terms().flat_map(|left| other.terms().map(move |right| (left, right)));
        let products = pairs.map(|((left, a), (right, b))| {
            let mut monomial: Monomial = left.iter().chain(right).copied().collect();
            monomial.sort_unstable();
            (monomial, a * b)
        });
        products.collect()
    }
}

/// The integers from `least` to `greatest`.
#[derive(Clone)]
pub(super) struct Interval {
    pub(super) least: BigInt,
    pub(super) greatest: BigInt,
}

impl Interval {
    pub(super) fn new(least: impl Into<BigInt>, greatest: impl Into<BigInt>) -> Self {
        Self { least: least.into(), greatest: greatest.into() }
    }

    pub(super) fn point(value: &BigInt) -> Self {
        Self::new(value.clone(), value.clone())
    }

    pub(super) fn below(limit: &BigInt) -> Self {
        Self::new(0, limit - 1)
    }

    pub(super) fn plus(&self, other: &Self) -> Self {
        Self::new(&self.least + &other.least, &self.greatest + &other.greatest)
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        let mut corners = [
            &self.least * &other.least,
            &self.least * &other.greatest,
            &self.greatest * &other.least,
            &self.greatest * &other.greatest,
        ];
        corners.sort_unstable();
        let [least, _, _, greatest] = corners;
        Self { least, greatest }
    }

    /// The quotients by a positive `divisor`, rounded down.
    pub(super) fn over(&self, divisor: &BigInt) -> Self {
        Self::new(self.least.div_floor(divisor), self.greatest.div_floor(divisor))
    }

    pub(super) fn intersection(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.greatest.min(other.greatest))
    }

    pub(super) fn hull(self, other: Self) -> Self {
        Self::new(self.least.min(other.least), self.greatest.max(other.greatest))
    }
}
