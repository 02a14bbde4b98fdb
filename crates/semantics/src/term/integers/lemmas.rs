//! What linear arithmetic cannot see of products.
//!
//! Each lemma is an instance of one law: two numbers that are not negative have a product that is not.

use num_bigint::BigInt;

use super::polynomial::Polynomial;
use super::system::System;

/// The lemmas grow with the cube of the factors.
const MAX_FACTORS: usize = 12;

impl System {
    pub(super) fn add_lemmas(&mut self) {
        let products = self.monomials.clone();
        let occurs = |a: &Polynomial, b: &Polynomial| {
            (a * b).terms().all(|(monomial, _)| monomial.len() < 2 || products.contains(monomial))
        };
        let factors = self.factors.iter().filter(|factor| factor.degree() == 1).take(MAX_FACTORS);
        let factors = Vec::from_iter(factors.cloned());
        let scales = Vec::from_iter(factors.iter().filter(|factor| self.range(factor).least >= BigInt::ZERO));

        for (index, a) in factors.iter().enumerate() {
            for b in &factors[..index] {
                if occurs(a, b) || !self.divisors.is_empty() {
                    self.bound_product(a, b);
                }
                for scale in scales.iter().filter(|scale| occurs(a, scale) && occurs(b, scale)) {
                    self.keep_order(&(a - b), scale);
                }
            }
        }
        // Quotients are compared by multiplying both back.
        for (divisor, quotient) in self.divisors.clone() {
            for other in self.carries.clone().iter().take(MAX_FACTORS) {
                self.keep_order(&(&quotient - other), &divisor);
            }
        }
        if !self.divisors.is_empty() {
            for slack in self.slacks.clone() {
                scales.iter().for_each(|&scale| self.assert_not_negative(&(&slack * scale)));
            }
        }
        for monomial in &products {
            if let [a, b] = monomial[..] {
                self.bound_product(&Polynomial::atom(a), &Polynomial::atom(b));
            }
        }
    }

    /// Multiplies the distances of `a` from its bounds by those of `b`.
    fn bound_product(&mut self, a: &Polynomial, b: &Polynomial) {
        let [left, right] = [a, b].map(|value| {
            let range = self.range(value);
            [value.plus(-range.least), (-value).plus(range.greatest)]
        });
        for distance in &left {
            right.iter().for_each(|other| self.assert_not_negative(&(distance * other)));
        }
    }

    /// Integers that differ do so by 1 or more, and so their multiples do by `scale`, which is not negative.
    fn keep_order(&mut self, difference: &Polynomial, scale: &Polynomial) {
        for gap in [difference.clone(), -difference].iter().flat_map(|gap| [gap.clone(), gap.plus(-1)]) {
            let (premise, conclusion) = (self.spell(&gap), self.spell(&(&gap * scale)));
            self.assert(&format!("(=> (>= {premise} 0) (>= {conclusion} 0))"));
        }
    }
}
