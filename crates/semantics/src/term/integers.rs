//! SMT-LIB text over the integers.
//!
//! A division by a constant, and the multiplication that replaces it, are linear there, whereas
//! their circuits defeat a SAT solver beyond 16 bits. A node that is not linear becomes any number
//! in its range, so the text has every model of the formula and perhaps more.

use std::fmt::Write;

use ethnum::I256;

use super::walk::Step;
use super::{Graph, Logic, Node};
use crate::Bits;

/// The widest division whose circuit is still easy.
const EASY_BITS: u32 = 8;
/// The widest node whose bounds can be computed.
const MAX_BITS: u32 = 254;

/// An integer expression.
struct Number {
    text: String,
    /// Its least and greatest values, unless they are too large to hold.
    bounds: Option<(I256, I256)>,
}

impl Graph {
    /// Whether the integers are likely to suit this formula better than circuits do.
    pub(crate) fn divides_by_a_constant(&self) -> bool {
        let is_hard = |step: &Step| match *step.node {
            Node::Udiv(_, by) | Node::Urem(_, by) => by.width() > EASY_BITS && by.as_const().is_some(),
            _ => false,
        };
        self.steps.iter().any(is_hard) && self.steps.iter().all(|step| step.term.width() <= MAX_BITS)
    }

    /// Declarations and assertions in `QF_LIA`, which are unsatisfiable only if this condition is.
    pub(crate) fn to_integer_smtlib(&self) -> String {
        let (mut text, mut bindings, mut depth) = (String::new(), String::new(), 0);
        let mut numbers = Vec::new();
        for (place, step) in self.steps.iter().enumerate() {
            let largest = power(step.term.width()) - 1;
            let mut bounds = None;
            if let Some(number) = linear_value(step, &numbers) {
                let _ = writeln!(bindings, "(let ((t{place} {}))", number.text);
                depth += 1;
                bounds = number.bounds;
            } else {
                let _ = writeln!(text, "(declare-const t{place} Int)\n(assert (<= 0 t{place} {largest}))");
            }
            numbers.push(Number { text: format!("t{place}"), bounds: bounds.or(Some((I256::ZERO, largest))) });
        }
        format!("{text}(assert\n{bindings}(= t{} 1){})\n", self.steps.len() - 1, ")".repeat(depth))
    }
}

fn linear_value(step: &Step, numbers: &[Number]) -> Option<Number> {
    let width = step.term.width();
    let (modulus, zero) = (power(width), I256::ZERO);
    let operands = || step.operands.iter().map(|&place| &numbers[place]);
    let at = |index: usize| &numbers[step.operands[index]];
    let names = || operands().map(|number| number.text.as_str()).collect::<Vec<_>>().join(" ");
    let truth = |condition: String| Number { text: format!("(ite {condition} 1 0)"), bounds: None };
    let unsigned = |bits: Bits| bits.value().as_i256();
    let signed = |bits: Bits| if bits.is_negative() { unsigned(bits) - modulus } else { unsigned(bits) };
    Some(match &*step.node {
        Node::Const(bits) => sum(unsigned(*bits), []),
        Node::Slice(_, low) => at(0).quotient(power(*low)).remainder(modulus),
        Node::Concat(pieces) => {
            let lows = pieces.iter().scan(0, |end, piece| Some(std::mem::replace(end, *end + piece.width())));
            sum(zero, lows.map(power).zip(operands()))
        }
        Node::Repeat(_) => sum(zero, [(modulus - 1, at(0))]),
        Node::Not(_) => sum(modulus - 1, [(I256::MINUS_ONE, at(0))]),
        Node::Logic(Logic::And, _) if width == 1 => truth(format!("(= 1 {})", names())),
        Node::Logic(Logic::Xor, _) if width == 1 => {
            sum(zero, operands().map(|bit| (I256::ONE, bit))).remainder(modulus)
        }
        Node::Sum(constant, summands) => {
            sum(signed(*constant), summands.iter().map(|&(factor, _)| signed(factor)).zip(operands()))
                .remainder(modulus)
        }
        // A constant divisor is never zero: that case is folded.
        Node::Udiv(_, divisor) => at(0).quotient(unsigned(divisor.as_const()?)),
        Node::Urem(_, divisor) => at(0).remainder(unsigned(divisor.as_const()?)),
        Node::Equal(..) => truth(format!("(= {})", names())),
        Node::Below(..) => truth(format!("(< {})", names())),
        Node::Ite(..) => {
            Number { text: format!("(ite (= {} 1) {} {})", at(0).text, at(1).text, at(2).text), bounds: None }
        }
        Node::Var(_) | Node::Logic(..) | Node::Product(_) | Node::Shift(..) => return None,
    })
}

fn power(exponent: u32) -> I256 {
    assert!(exponent <= MAX_BITS, "{exponent} bits are too many for the integers");
    I256::ONE << exponent
}

fn sum<'a>(constant: I256, summands: impl IntoIterator<Item = (I256, &'a Number)>) -> Number {
    let literal = |value: I256| if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() };
    let mut total = Number { text: literal(constant), bounds: Some((constant, constant)) };
    for (factor, number) in summands {
        total.text = format!("(+ {} (* {} {}))", total.text, literal(factor), number.text);
        total.bounds = total.bounds.zip(number.bounds).and_then(|((least, greatest), (from, to))| {
            let (a, b) = (factor.checked_mul(from)?, factor.checked_mul(to)?);
            Some((least.checked_add(a.min(b))?, greatest.checked_add(a.max(b))?))
        });
    }
    total
}

impl Number {
    fn quotient(&self, divisor: I256) -> Self {
        let bounds = self.bounds.map(|(least, greatest)| (least.div_euclid(divisor), greatest.div_euclid(divisor)));
        match bounds {
            Some((least, greatest)) if least == greatest => sum(least, []),
            _ => Self { text: format!("(div {} {divisor})", self.text), bounds },
        }
    }

    /// Each `mod` costs the solver dearly, so a number that always wraps alike goes without.
    fn remainder(&self, modulus: I256) -> Self {
        match self.bounds {
            Some((least, greatest)) if least.div_euclid(modulus) == greatest.div_euclid(modulus) => {
                sum(least.rem_euclid(modulus) - least, [(I256::ONE, self)])
            }
            _ => Self { text: format!("(mod {} {modulus})", self.text), bounds: Some((I256::ZERO, modulus - 1)) },
        }
    }
}
