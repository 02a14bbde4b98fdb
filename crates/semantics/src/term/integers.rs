//! SMT-LIB text over the integers.
//!
//! A division by a constant, and the multiplication that replaces it, are linear there, whereas
//! their circuits defeat a SAT solver beyond 16 bits. A node that is not linear becomes any number
//! in its range, so the text has every model of the formula and perhaps more.

use std::fmt::Write;

use ethnum::U256;

use super::walk::Step;
use super::{Graph, Logic, Node};
use crate::Bits;

/// The widest division whose circuit is still easy.
const EASY_BITS: u32 = 8;

impl Graph {
    /// Whether the integers are likely to suit this formula better than circuits do.
    pub(crate) fn divides_by_a_constant(&self) -> bool {
        self.steps.iter().any(|step| match *step.node {
            Node::Udiv(_, divisor) | Node::Urem(_, divisor) => {
                divisor.width() > EASY_BITS && divisor.as_const().is_some()
            }
            _ => false,
        })
    }

    /// Declarations and assertions in `QF_LIA`, which are unsatisfiable only if this condition is.
    pub(crate) fn to_integer_smtlib(&self) -> String {
        let (mut text, mut bindings, mut depth) = (String::new(), String::new(), 0);
        for (place, step) in self.steps.iter().enumerate() {
            if let Some(value) = self.linear_value(step) {
                let _ = writeln!(bindings, "(let ((t{place} {value}))");
                depth += 1;
            } else {
                let largest = Bits::ones(step.term.width()).value();
                let _ = writeln!(text, "(declare-const t{place} Int)\n(assert (<= 0 t{place} {largest}))");
            }
        }
        format!("{text}(assert\n{bindings}(= t{} 1){})\n", self.steps.len() - 1, ")".repeat(depth))
    }

    fn linear_value(&self, step: &Step) -> Option<String> {
        let width = step.term.width();
        let ones = Bits::ones(width).value();
        let modulus = (width < Bits::MAX_WIDTH).then(|| ones + 1)?;
        let at = |index: usize| format!("t{}", step.operands[index]);
        let names = || (0..step.operands.len()).map(at);
        let sum = |parts: Vec<String>| format!("(+ 0 {})", parts.join(" "));
        let truth = |condition: String| format!("(ite {condition} 1 0)");
        Some(match &*step.node {
            Node::Const(bits) => bits.value().to_string(),
            Node::Slice(whole, low) if low + width == whole.width() => format!("(div {} {})", at(0), U256::ONE << low),
            Node::Slice(_, low) => format!("(mod (div {} {}) {modulus})", at(0), U256::ONE << low),
            Node::Concat(pieces) => {
                let lows = pieces.iter().scan(0, |end, piece| Some(std::mem::replace(end, *end + piece.width())));
                sum(names().zip(lows).map(|(name, low)| format!("(* {} {name})", U256::ONE << low)).collect())
            }
            Node::Repeat(_) => format!("(* {ones} {})", at(0)),
            Node::Not(_) => format!("(- {ones} {})", at(0)),
            Node::Logic(Logic::And, bits) if width == 1 => truth(format!(
                "(and true {})",
                (0..bits.len()).map(|n| format!("(= {} 1)", at(n))).collect::<Vec<_>>().join(" ")
            )),
            Node::Logic(Logic::Xor, _) if width == 1 => names().reduce(|a, b| truth(format!("(distinct {a} {b})")))?,
            Node::Sum(constant, summands) => {
                let parts =
                    summands.iter().zip(names()).map(|((factor, _), name)| format!("(* {} {name})", signed(*factor)));
                format!("(mod {} {modulus})", sum(parts.chain([signed(*constant)]).collect()))
            }
            // A constant divisor is never zero: that case is folded.
            Node::Udiv(_, divisor) => format!("(div {} {})", at(0), divisor.as_const()?.value()),
            Node::Urem(_, divisor) => format!("(mod {} {})", at(0), divisor.as_const()?.value()),
            Node::Equal(..) => truth(format!("(= {} {})", at(0), at(1))),
            Node::Below(..) => truth(format!("(< {} {})", at(0), at(1))),
            Node::Ite(..) => format!("(ite (= {} 1) {} {})", at(0), at(1), at(2)),
            Node::Var(_) | Node::Logic(..) | Node::Product(_) | Node::Shift(..) => return None,
        })
    }
}

/// The number of least magnitude with these bits.
fn signed(bits: Bits) -> String {
    if bits.is_negative() { format!("(- {})", bits.neg().value()) } else { bits.value().to_string() }
}
