//! A formula over the integers.
//!
//! The circuits of products and divisions defeat a SAT solver beyond 16 bits. Here each word is a
//! polynomial, and each carry a quotient. A node that has no such form becomes any number in its
//! range, so the result has every model of the formula and perhaps more.

mod lemmas;
mod polynomial;
mod system;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use num_bigint::{BigInt, Sign};
use rustc_hash::FxHashMap;

use super::walk::Step;
use super::{Graph, Logic, Node, Term};
use crate::Bits;
use polynomial::{Interval, Polynomial};
use system::System;

/// The widest division by a constant whose circuit is still easy.
const EASY_BITS: u32 = 8;
/// A larger formula with products is a program, not an identity.
const MAX_STEPS: usize = 400;
/// A value that outgrows these becomes an unknown.
const MAX_TERMS: usize = 64;
const MAX_DEGREE: usize = 3;

impl Step {
    /// Whether it multiplies two unknowns, or divides by one.
    pub(crate) fn is_nonlinear(&self) -> bool {
        match *self.node {
            Node::Product(_) => true,
            Node::Udiv(_, by) | Node::Urem(_, by) => by.as_const().is_none(),
            _ => false,
        }
    }
}

impl Term {
    /// Whether it multiplies two unknowns, or divides by one.
    pub fn is_nonlinear(self) -> bool {
        Graph::new(self).steps.iter().any(Step::is_nonlinear)
    }
}

impl Graph {
    /// Whether it has a division that is linear over the integers, and hard as a circuit.
    pub(crate) fn divides_by_a_constant(&self) -> bool {
        self.steps.iter().any(|step| match *step.node {
            Node::Udiv(_, by) | Node::Urem(_, by) => by.width() > EASY_BITS && by.as_const().is_some(),
            _ => false,
        })
    }

    /// Whether it is worth trying as a claim about polynomials.
    pub(crate) fn is_algebraic(&self) -> bool {
        self.steps.len() <= MAX_STEPS && self.steps.iter().any(Step::is_nonlinear)
    }

    /// Whether the polynomials alone show that this condition never holds.
    pub(crate) fn cancels_to_false(&self) -> bool {
        Translation::of(self).1 == Polynomial::default()
    }

    /// Declarations and assertions in `QF_LIA`, which are unsatisfiable only if this condition is.
    pub(crate) fn to_integer_smtlib(&self) -> String {
        let (mut system, root) = Translation::of(self);
        let holds = system.holds(&root);
        system.assert(&holds);
        system.add_lemmas();
        system.text
    }
}

struct Translation<'a> {
    graph: &'a Graph,
    system: System,
    /// The unsigned value of each step so far.
    values: Vec<Polynomial>,
    divisions: FxHashMap<(Term, Term), (Polynomial, Polynomial)>,
    /// For the truth of each equation: what it says is a multiple of what.
    congruences: FxHashMap<Polynomial, (Polynomial, BigInt)>,
}

impl<'a> Translation<'a> {
    fn of(graph: &'a Graph) -> (System, Polynomial) {
        let (system, values, divisions, congruences) = Default::default();
        let mut this = Self { graph, system, values, divisions, congruences };
        let limits = Vec::from_iter(graph.steps[graph.steps.len() - 1].term.conjuncts().into_iter().filter_map(limit));
        for step in &graph.steps {
            let value = this.value(step).filter(|value| value.terms().len() <= MAX_TERMS);
            let value = value.unwrap_or_else(|| this.limbs(step.term));
            for (_, values) in limits.iter().filter(|(word, _)| *word == step.term) {
                this.system.assert_not_negative(&value.plus(-&values.least));
                this.system.assert_not_negative(&(-&value).plus(values.greatest.clone()));
                this.system.bounded(value.clone(), values.clone());
            }
            this.values.push(value);
        }
        (this.system, this.values.pop().expect("a graph has a root"))
    }

    /// Any value of `word`, as a sum of the pieces that its slices cut it into.
    fn limbs(&mut self, word: Term) -> Polynomial {
        let mut cuts = BTreeSet::from([0, word.width()]);
        for step in &self.graph.steps {
            if let Node::Slice(whole, low) = *step.node
                && whole == word
            {
                cuts.extend([low, low + step.term.width()]);
            }
        }
        cuts.iter().zip(cuts.iter().skip(1)).fold(Polynomial::default(), |sum, (&low, &end)| {
            &sum + &self.system.unknown(Interval::below(&power(end - low))).times(&power(low))
        })
    }

    fn value(&mut self, step: &Step) -> Option<Polynomial> {
        let (width, system) = (step.term.width(), &mut self.system);
        let (modulus, largest) = (power(width), power(width) - 1);
        let operands = Vec::from_iter(step.operands.iter().map(|&place| self.values[place].clone()));
        Some(match &*step.node {
            Node::Const(bits) => Polynomial::constant(unsigned(*bits)),
            Node::Slice(whole, low) => self.slice(*whole, &operands[0], *low, width),
            Node::Concat(pieces) => {
                let lows = pieces.iter().scan(0, |end, piece| Some(std::mem::replace(end, *end + piece.width())));
                weighted_sum(system, lows.map(power).zip(operands))
            }
            Node::Repeat(_) => weighted_sum(system, [(largest, operands[0].clone())]),
            Node::Not(_) => (-&operands[0]).plus(largest),
            Node::Logic(Logic::And, _) if width == 1 => self.all(operands),
            Node::Logic(Logic::Xor, _) if width == 1 => match &operands[..] {
                [a, b] => (-&self.equal(a, b, modulus)).plus(1),
                _ => system.remainder(&operands.iter().fold(Polynomial::default(), |sum, bit| &sum + bit), &modulus),
            },
            // It keeps no more than any operand has, and loses no more than all of them lack.
            Node::Logic(Logic::And, _) => {
                let result = self.limbs(step.term);
                let mut spare = result.plus(-&largest);
                for operand in &operands {
                    self.system.assert_not_negative(&(operand - &result));
                    spare = (&spare - operand).plus(largest.clone());
                }
                self.system.assert_not_negative(&spare);
                result
            }
            Node::Sum(constant, summands) => {
                let parts = summands.iter().zip(&operands).map(|(&(factor, term), value)| {
                    (signed(factor), system.least_residue(value, &power(term.width())))
                });
                let parts = Vec::from_iter(parts);
                let sum = weighted_sum(system, parts).plus(signed(*constant));
                system.remainder(&sum, &modulus)
            }
            Node::Product(_) => {
                let mut product = Polynomial::constant(1);
                for operand in &operands {
                    let factor = system.least_residue(operand, &modulus);
                    if product.degree() + factor.degree() > MAX_DEGREE || product.terms().len() > MAX_TERMS {
                        return None;
                    }
                    product = system.product(&product, &factor);
                }
                system.remainder(&product, &modulus)
            }
            Node::Udiv(dividend, divisor) => self.division((*dividend, *divisor), &operands[0], &operands[1])?.0,
            Node::Urem(dividend, divisor) => self.division((*dividend, *divisor), &operands[0], &operands[1])?.1,
            Node::Equal(a, _) => self.equal(&operands[0], &operands[1], power(a.width())),
            Node::Below(..) => {
                let difference = &operands[0] - &operands[1];
                match system.range(&difference) {
                    range if range.greatest < BigInt::ZERO => Polynomial::constant(1),
                    range if range.least >= BigInt::ZERO => Polynomial::default(),
                    _ => {
                        let text = system.spell(&difference);
                        system.truth(&format!("(< {text} 0)"))
                    }
                }
            }
            Node::Ite(..) => system.choice(&operands[0], &operands[1], &operands[2]),
            Node::Var(_) | Node::Logic(..) | Node::Shift(..) => return None,
        })
    }

    fn all(&mut self, mut bits: Vec<Polynomial>) -> Polynomial {
        bits.retain(|bit| *bit != Polynomial::constant(1));
        let denies = |fact: &Polynomial, other: &Polynomial| self.implies(fact, &(-other).plus(1));
        if bits.iter().any(|bit| *bit == Polynomial::default() || bits.iter().any(|other| denies(bit, other))) {
            return Polynomial::default();
        }
        match &bits[..] {
            [] => Polynomial::constant(1),
            [only] => only.clone(),
            _ => {
                let conditions = Vec::from_iter(bits.iter().map(|bit| self.system.holds(bit)));
                self.system.truth(&format!("(and {})", conditions.join(" ")))
            }
        }
    }

    /// Whether both are equations, and the second is the first in as many bits or fewer.
    fn implies(&self, fact: &Polynomial, goal: &Polynomial) -> bool {
        let both = self.congruences.get(fact).zip(self.congruences.get(goal));
        both.is_some_and(|((given, wide), (wanted, narrow))| {
            narrow <= wide && [given - wanted, given + wanted].iter().any(|rest| rest.modulo(narrow).terms().len() == 0)
        })
    }

    /// Two words are equal if they are congruent, and that has no need of their carries.
    fn equal(&mut self, a: &Polynomial, b: &Polynomial, modulus: BigInt) -> Polynomial {
        let difference = a - b;
        let residue = difference.modulo(&modulus);
        if let Some(residue) = residue.as_constant() {
            return Polynomial::constant(u8::from(residue == BigInt::ZERO));
        }
        let range = self.system.range(&difference);
        if range.least > BigInt::ZERO || range.greatest < BigInt::ZERO {
            return Polynomial::default();
        }
        let mut text = format!("(= {} 0)", self.system.spell(&difference));
        if residue != difference {
            text = format!("(or {text} (= {} 0))", self.system.spell(&residue));
        }
        let truth = self.system.truth(&text);
        self.congruences.insert(truth.clone(), (residue, modulus));
        truth
    }

    fn slice(&mut self, whole: Term, value: &Polynomial, low: u32, width: u32) -> Polynomial {
        let mut above = |bit: u32| match bit < whole.width() {
            true => self.system.quotient(value, &power(bit)),
            false => Polynomial::default(),
        };
        let slice = &above(low) - &above(low + width).times(&power(width));
        self.system.bounded(slice, Interval::below(&power(width)))
    }

    /// The quotient and the remainder, unless the divisor may be zero.
    fn division(
        &mut self,
        terms: (Term, Term),
        dividend: &Polynomial,
        divisor: &Polynomial,
    ) -> Option<(Polynomial, Polynomial)> {
        if let Some(known) = self.divisions.get(&terms) {
            return Some(known.clone());
        }
        let results = match divisor.as_constant() {
            Some(divisor) if divisor > BigInt::ZERO => {
                (self.system.quotient(dividend, &divisor), self.system.remainder(dividend, &divisor))
            }
            None if self.system.range(divisor).least > BigInt::ZERO => self.system.divide(dividend, divisor),
            _ => return None,
        };
        self.divisions.insert(terms, results.clone());
        Some(results)
    }
}

fn weighted_sum(system: &mut System, parts: impl IntoIterator<Item = (BigInt, Polynomial)>) -> Polynomial {
    let (mut sum, mut values) = (Polynomial::default(), Interval::new(0, 0));
    for (weight, part) in parts {
        values = values.plus(&system.range(&part).times(&Interval::point(&weight)));
        sum = &sum + &part.times(&weight);
    }
    system.bounded(sum, values)
}

/// A word that the condition `fact` compares with a constant, and the values that this leaves it.
fn limit(fact: Term) -> Option<(Term, Interval)> {
    let largest = |word: Term| power(word.width()) - 1;
    if let Some((word, end)) = fact.as_ult() {
        return Some((word, Interval::below(&unsigned(end.as_const()?))));
    }
    if let Some((word, least)) = (!fact).as_ult() {
        return Some((word, Interval::new(unsigned(least.as_const()?), largest(word))));
    }
    let (a, b) = (!fact).as_equation()?;
    let word = if a.is_const_zero() { b } else { b.is_const_zero().then_some(a)? };
    Some((word, Interval::new(1, largest(word))))
}

fn power(exponent: u32) -> BigInt {
    BigInt::from(1) << exponent
}

fn unsigned(bits: Bits) -> BigInt {
    BigInt::from_bytes_le(Sign::Plus, &bits.value().to_le_bytes())
}

fn signed(bits: Bits) -> BigInt {
    if bits.is_negative() { unsigned(bits) - power(bits.width()) } else { unsigned(bits) }
}
