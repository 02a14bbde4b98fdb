//! SMT-LIB text. A node is named after its place in the graph, and one bit is a `Bool`.

use std::fmt::Write;

use super::walk::Step;
use super::{Graph, Logic, Node, Shift, Term};
use crate::Bits;

impl Term {
    /// Declarations, and the assertion that this condition holds.
    ///
    /// Variables are renamed, so conditions that differ only in names print alike.
    pub fn to_smtlib(self) -> String {
        Graph::new(self).to_smtlib()
    }
}

impl Graph {
    pub(crate) fn to_smtlib(&self) -> String {
        let root = self.steps[self.steps.len() - 1].term;
        assert_eq!(root.width(), 1, "only a condition can be asserted");
        let mut text = String::new();
        for (symbol, variable) in self.symbols() {
            let _ = match variable.width() {
                1 => writeln!(text, "(declare-const {symbol} Bool)"),
                width => writeln!(text, "(declare-const {symbol} (_ BitVec {width}))"),
            };
        }
        text + "(assert\n" + &expression(self) + ")\n"
    }

    /// The variables, with their names in the text.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = (String, Term)> {
        (self.steps.iter().enumerate())
            .filter(|(_, step)| matches!(*step.node, Node::Var(_)))
            .map(|(place, step)| (format!("t{place}"), step.term))
    }

    fn symbol(&self, place: usize) -> String {
        match *self.steps[place].node {
            Node::Const(bits) if bits.width() == 1 => bits.is_one().to_string(),
            Node::Const(bits) => literal(bits),
            _ => format!("t{place}"),
        }
    }

    /// As `symbol`, but a bit-vector even when it has one bit.
    fn vector(&self, place: usize) -> String {
        match self.steps[place].term.width() {
            1 => format!("(ite {} #b1 #b0)", self.symbol(place)),
            _ => self.symbol(place),
        }
    }
}

pub(super) fn expression(graph: &Graph) -> String {
    let mut text = String::new();
    let mut depth = 0;
    for (place, step) in graph.steps.iter().enumerate() {
        if !step.operands.is_empty() {
            let _ = writeln!(text, "(let ((t{place} {}))", definition(graph, step));
            depth += 1;
        }
    }
    text + &graph.symbol(graph.steps.len() - 1) + &")".repeat(depth)
}

fn literal(bits: Bits) -> String {
    format!("(_ bv{} {})", bits.value(), bits.width())
}

fn definition(graph: &Graph, step: &Step) -> String {
    let width = step.term.width();
    let symbols = || step.operands.iter().map(|&place| graph.symbol(place));
    let call = |name: &str| format!("({name} {})", symbols().collect::<Vec<_>>().join(" "));
    let vectors: Vec<_> = step.operands.iter().map(|&p| graph.vector(p)).collect();
    let chain = |name: &str| {
        let nest = |a: String, b: String| format!("({name} {b} {a})");
        vectors.iter().cloned().reduce(nest).expect("operands")
    };
    let (a, b) = (&vectors[0], &vectors[vectors.len() - 1]);
    let vector = match &*step.node {
        Node::Const(_) | Node::Var(_) => unreachable!("a leaf needs no definition"),
        Node::Not(_) if width == 1 => return call("not"),
        Node::Logic(Logic::And, _) if width == 1 => return call("and"),
        Node::Equal(..) => return call("="),
        Node::Below(..) => return format!("(bvult {a} {b})"),
        Node::Ite(..) => return call("ite"),
        Node::Logic(Logic::Xor, _) if width == 1 => {
            let nest = |a: String, b: String| format!("(xor {a} {b})");
            return symbols().reduce(nest).expect("operands");
        }
        Node::Slice(_, low) => format!("((_ extract {} {low}) {a})", low + width - 1),
        Node::Concat(_) => chain("concat"),
        Node::Repeat(_) => format!("((_ sign_extend {}) {a})", width - 1),
        Node::Not(_) => call("bvnot"),
        Node::Logic(Logic::And, _) => chain("bvand"),
        Node::Logic(Logic::Xor, _) => chain("bvxor"),
        Node::Product(_) => chain("bvmul"),
        Node::Sum(constant, summands) => sum(*constant, summands, &vectors),
        Node::Udiv(..) => format!("(bvudiv {a} {b})"),
        Node::Urem(..) => format!("(bvurem {a} {b})"),
        Node::Shift(kind, _, amount) => shift(*kind, a, width, b, amount.width()),
    };
    match width {
        1 => format!("(= {vector} #b1)"),
        _ => vector,
    }
}

fn sum(constant: Bits, summands: &[(Bits, Term)], vectors: &[String]) -> String {
    let mut text = (!constant.is_zero()).then(|| literal(constant));
    for (&(factor, term), vector) in summands.iter().zip(vectors) {
        let zeros = factor.trailing_zeros();
        let odd = factor.slice(zeros, term.width());
        let subtracts = odd.is_negative() && !odd.is_one();
        let odd = if subtracts { odd.neg() } else { odd };
        let mut part = vector.clone();
        if !odd.is_one() {
            part = format!("(bvmul {} {part})", literal(odd));
        }
        if zeros > 0 {
            part = format!("(concat {part} (_ bv0 {zeros}))");
        }
        text = Some(match (text, subtracts) {
            (None, false) => part,
            (None, true) => format!("(bvneg {part})"),
            (Some(text), false) => format!("(bvadd {text} {part})"),
            (Some(text), true) => format!("(bvsub {text} {part})"),
        });
    }
    text.expect("summands")
}

fn shift(kind: Shift, value: &str, width: u32, amount: &str, amount_width: u32) -> String {
    let name = match kind {
        Shift::Left => "bvshl",
        Shift::Logical => "bvlshr",
        Shift::Arithmetic => "bvashr",
        // SMT-LIB rotates only by constants: one stage for each bit of the amount.
        Shift::RotateLeft => {
            return (0..amount_width).fold(value.to_owned(), |inner, bit| {
                let set = format!("(= ((_ extract {bit} {bit}) {amount}) #b1)");
                let distance = (1 << bit) % width;
                format!("(let ((r {inner})) (ite {set} ((_ rotate_left {distance}) r) r))")
            });
        }
    };
    let added = width - amount_width;
    format!("({name} {value} ((_ zero_extend {added}) {amount}))")
}
