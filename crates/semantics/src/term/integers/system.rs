//! Unknown integers and what is known of them.
//!
//! The solver is given linear arithmetic: to it, a product of unknowns is one more unknown.

use std::fmt::Write;

use indexmap::IndexSet;
use num_bigint::BigInt;
use num_integer::Integer;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::polynomial::{Atom, Interval, Monomial, Polynomial};

#[derive(Default)]
pub(super) struct System {
    /// The values that each atom can have.
    atoms: Vec<Interval>,
    /// Bounds that are tighter than the atoms' give, by the polynomial less its constant.
    bounds: FxHashMap<Polynomial, Interval>,
    /// The atom of each dividend and divisor, and back.
    quotients: FxHashMap<(Polynomial, BigInt), Atom>,
    divisions: FxHashMap<Atom, (Polynomial, BigInt)>,
    /// The text of each condition, by the polynomials that are 1 where it holds and else 0.
    conditions: FxHashMap<Polynomial, String>,
    /// What is multiplied by an unknown.
    pub(super) factors: IndexSet<Polynomial, FxBuildHasher>,
    /// Each unknown divisor, which is positive, and the quotient by it.
    pub(super) divisors: Vec<(Polynomial, Polynomial)>,
    /// The quotients of products by constants.
    pub(super) carries: Vec<Polynomial>,
    /// What the divisions of products leave, and leave room for. None is negative.
    pub(super) slacks: Vec<Polynomial>,
    /// The products that the text has declared.
    pub(super) monomials: IndexSet<Monomial, FxBuildHasher>,
    pub(super) text: String,
}

impl System {
    pub(super) fn unknown(&mut self, values: Interval) -> Polynomial {
        let atom = self.atoms.len();
        self.declare(&name(&[atom]), &values);
        self.atoms.push(values);
        Polynomial::atom(atom)
    }

    fn declare(&mut self, name: &str, values: &Interval) {
        let (least, greatest) = (literal(&values.least), literal(&values.greatest));
        let _ = writeln!(self.text, "(declare-const {name} Int)\n(assert (<= {least} {name} {greatest}))");
    }

    /// An atom that is `then` where `condition` is 1, and `otherwise` where it is 0.
    pub(super) fn choice(&mut self, condition: &Polynomial, then: &Polynomial, otherwise: &Polynomial) -> Polynomial {
        if let Some(holds) = condition.as_constant() {
            return if holds == BigInt::ZERO { otherwise } else { then }.clone();
        }
        let values = self.range(then).hull(self.range(otherwise));
        let text = format!("(ite {} {} {})", self.holds(condition), self.spell(then), self.spell(otherwise));
        self.define(&text, values)
    }

    fn define(&mut self, text: &str, values: Interval) -> Polynomial {
        let atom = self.atoms.len();
        let _ = writeln!(self.text, "(define-fun {} () Int {text})", name(&[atom]));
        self.atoms.push(values);
        Polynomial::atom(atom)
    }

    /// 1 where the condition `text` holds, and else 0.
    pub(super) fn truth(&mut self, text: &str) -> Polynomial {
        let condition = format!("c{}", self.atoms.len());
        let _ = writeln!(self.text, "(define-fun {condition} () Bool {text})");
        let truth = self.define(&format!("(ite {condition} 1 0)"), Interval::new(0, 1));
        self.conditions.insert((-&truth).plus(1), format!("(not {condition})"));
        self.conditions.insert(truth.clone(), condition);
        truth
    }

    /// The condition that `bit` is 1.
    pub(super) fn holds(&mut self, bit: &Polynomial) -> String {
        self.conditions.get(bit).cloned().unwrap_or_else(|| format!("(= {} 1)", self.spell(bit)))
    }

    pub(super) fn assert(&mut self, condition: &str) {
        let _ = writeln!(self.text, "(assert {condition})");
    }

    pub(super) fn assert_not_negative(&mut self, value: &Polynomial) {
        let text = self.spell(value);
        self.assert(&format!("(>= {text} 0)"));
    }

    pub(super) fn spell(&mut self, value: &Polynomial) -> String {
        let mut text = "(+ 0 0".to_owned();
        for (monomial, coefficient) in value.terms() {
            if monomial.len() > 1 && self.monomials.insert(monomial.clone()) {
                self.declare(&name(monomial), &self.range_of_monomial(monomial));
            }
            let _ = match monomial.is_empty() {
                true => write!(text, " {}", literal(coefficient)),
                false => write!(text, " (* {} {})", literal(coefficient), name(monomial)),
            };
        }
        text + ")"
    }

    fn range_of_monomial(&self, monomial: &[Atom]) -> Interval {
        monomial.iter().fold(Interval::new(1, 1), |product, &atom| product.times(&self.atoms[atom]))
    }

    pub(super) fn range(&self, value: &Polynomial) -> Interval {
        let plain = value.terms().fold(Interval::new(0, 0), |sum, (monomial, coefficient)| {
            sum.plus(&self.range_of_monomial(monomial).times(&Interval::point(coefficient)))
        });
        match self.bounds.get(&value.without_constant()) {
            Some(known) => plain.intersection(known.plus(&Interval::point(&value.constant_term()))),
            None => plain,
        }
    }

    /// Notes that `value` lies within `values`.
    pub(super) fn bounded(&mut self, value: Polynomial, values: Interval) -> Polynomial {
        let values = values.intersection(self.range(&value)).plus(&Interval::point(&-value.constant_term()));
        let rest = value.without_constant();
        self.bounds.insert(-&rest, values.times(&Interval::new(-1, -1)));
        self.bounds.insert(rest, values);
        value
    }

    pub(super) fn product(&mut self, a: &Polynomial, b: &Polynomial) -> Polynomial {
        if a.degree() > 0 && b.degree() > 0 {
            self.note_factor(a);
            self.note_factor(b);
        }
        self.bounded(a * b, self.range(a).times(&self.range(b)))
    }

    fn note_factor(&mut self, factor: &Polynomial) {
        let is_negative = self.range(factor).greatest <= BigInt::ZERO;
        self.factors.insert(if is_negative { -factor } else { factor.clone() });
    }

    /// A number congruent to `value` that is as near to zero as can be told.
    pub(super) fn least_residue(&self, value: &Polynomial, modulus: &BigInt) -> Polynomial {
        let residue = value.modulo(modulus);
        let Interval { least, greatest } = self.range(&residue);
        let turns = (least + greatest + modulus).div_floor(&(modulus << 1));
        residue.plus(-turns * modulus)
    }

    pub(super) fn remainder(&mut self, value: &Polynomial, modulus: &BigInt) -> Polynomial {
        let quotient = self.quotient(value, modulus);
        self.bounded(value - &quotient.times(modulus), Interval::below(modulus))
    }

    /// `dividend / divisor`, rounded down, for a positive `divisor`.
    ///
    /// The rewrites bring equal quotients to one atom, so that the carries of a long multiplication cancel.
    pub(super) fn quotient(&mut self, dividend: &Polynomial, divisor: &BigInt) -> Polynomial {
        let values = self.range(dividend).over(divisor);
        if *divisor == 1.into() {
            return dividend.clone();
        }
        if values.least == values.greatest {
            return Polynomial::constant(values.least);
        }
        let quotient =
            self.rewritten_quotient(dividend, divisor).unwrap_or_else(|| self.atom_for_quotient(dividend, divisor));
        self.bounded(quotient, values)
    }

    fn rewritten_quotient(&mut self, dividend: &Polynomial, divisor: &BigInt) -> Option<Polynomial> {
        // (a * d + b) / d == a + b / d
        let rests = [dividend.map(|coefficient| coefficient % divisor), dividend.modulo(divisor)];
        if let Some(rest) = rests.into_iter().find(|rest| rest != dividend) {
            let whole = (dividend - &rest).map(|coefficient| coefficient / divisor);
            return Some(&whole + &self.quotient(&rest, divisor));
        }
        // (a / e + b) / d == (a + b * e) / (d * e)
        let inner = dividend.terms().find_map(|(monomial, coefficient)| match monomial[..] {
            [atom] if *coefficient == 1.into() => Some((atom, self.divisions.get(&atom)?.clone())),
            _ => None,
        });
        if let Some((atom, (inner, scale))) = inner {
            let others = dividend - &Polynomial::atom(atom);
            return Some(self.quotient(&(&inner + &others.times(&scale)), &(divisor * scale)));
        }
        // (a * g + c) / (d * g) == (a + c / g) / d
        let common = dividend.without_constant().terms().fold(divisor.clone(), |common, (_, own)| common.gcd(own));
        (common != 1.into())
            .then(|| self.quotient(&dividend.map(|coefficient| coefficient.div_floor(&common)), &(divisor / &common)))
    }

    fn atom_for_quotient(&mut self, dividend: &Polynomial, divisor: &BigInt) -> Polynomial {
        let range = self.range(dividend);
        // -a / d == -1 - (a - 1) / d, which has the atom that a magnitude would.
        if range.least < BigInt::ZERO && range.greatest < BigInt::ZERO {
            return (-&self.atom_for_quotient(&(-dividend).plus(-1), divisor)).plus(-1);
        }
        // Every divisor beyond the dividend's range gives its sign.
        let reach = BigInt::from(1) << range.least.bits().max(range.greatest.bits());
        let key = (dividend.clone(), divisor.clone().min(reach));
        if let Some(&atom) = self.quotients.get(&key) {
            return Polynomial::atom(atom);
        }
        let (atom, divisor) = (self.atoms.len(), &key.1);
        let quotient = self.unknown(range.over(divisor));
        self.assert_division(dividend, &Polynomial::constant(divisor.clone()), &quotient);
        self.carries.extend((dividend.degree() > 1).then(|| quotient.clone()));
        self.quotients.insert(key.clone(), atom);
        self.divisions.insert(atom, key);
        quotient
    }

    /// The quotient and the remainder of a number that is not negative, by one that is positive.
    pub(super) fn divide(&mut self, dividend: &Polynomial, divisor: &Polynomial) -> (Polynomial, Polynomial) {
        let (above, below) = (self.range(dividend).greatest, self.range(divisor));
        let quotient = self.unknown(Interval::new(0, above / &below.least));
        self.divisors.push((divisor.clone(), quotient.clone()));
        let remainder = self.assert_division(dividend, divisor, &quotient);
        (quotient, self.bounded(remainder, Interval::below(&below.greatest)))
    }

    fn assert_division(&mut self, dividend: &Polynomial, divisor: &Polynomial, quotient: &Polynomial) -> Polynomial {
        let remainder = dividend - &self.product(quotient, divisor);
        let slacks = [remainder.clone(), (divisor - &remainder).plus(-1)];
        slacks.iter().for_each(|slack| self.assert_not_negative(slack));
        if remainder.degree() > 1 {
            self.slacks.extend(slacks);
        }
        remainder
    }
}

fn name(monomial: &[Atom]) -> String {
    monomial.iter().fold(String::new(), |name, atom| format!("{name}a{atom}"))
}

fn literal(value: &BigInt) -> String {
    if *value < BigInt::ZERO { format!("(- {})", value.magnitude()) } else { value.to_string() }
}
