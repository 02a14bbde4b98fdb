//! Walks over a term's nodes: evaluation and substitution.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::arithmetic::{Linear, quotient, remainder};
use super::{Node, Term, Terms};
use crate::{Bits, Model};

impl Node {
    pub(crate) fn operands(&self) -> Terms {
        match self {
            Self::Const(_) | Self::Var(_) => Terms::new(),
            Self::Slice(a, _) | Self::Repeat(a) | Self::Not(a) => Terms::from_slice(&[*a]),
            Self::Concat(terms) | Self::Logic(_, terms) | Self::Product(terms) => terms.clone(),
            Self::Sum(_, summands) => summands.iter().map(|&(_, term)| term).collect(),
            Self::Shift(_, a, b) | Self::Udiv(a, b) | Self::Urem(a, b) | Self::Equal(a, b) | Self::Below(a, b) => {
                Terms::from_slice(&[*a, *b])
            }
            Self::Ite(a, b, c) => Terms::from_slice(&[*a, *b, *c]),
        }
    }
}

/// One node of a [`Graph`], with its operands' places in it.
pub(crate) struct Step {
    pub(crate) term: Term,
    pub(crate) node: Rc<Node>,
    pub(crate) operands: smallvec::SmallVec<[usize; 4]>,
}

/// The nodes of a term, each once, operands first. Building it does not recurse.
pub(crate) struct Graph {
    pub(crate) steps: Vec<Step>,
}

impl Graph {
    pub(crate) fn new(root: Term) -> Self {
        let mut places = FxHashMap::default();
        let mut steps = Vec::new();
        let mut pending = vec![(root, false)];
        while let Some((term, operands_done)) = pending.pop() {
            if places.contains_key(&term) {
                continue;
            }
            let node = term.node();
            if operands_done {
                let operands = node.operands().iter().map(|o| places[o]).collect();
                places.insert(term, steps.len());
                steps.push(Step { term, node, operands });
            } else {
                pending.push((term, true));
                pending.extend(node.operands().iter().rev().map(|&o| (o, false)));
            }
        }
        Self { steps }
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = (Term, &str)> {
        self.steps.iter().filter_map(|step| match &*step.node {
            Node::Var(name) => Some((step.term, &**name)),
            _ => None,
        })
    }

    pub(crate) fn eval(&self, model: &Model) -> Bits {
        let mut values: Vec<Bits> = Vec::with_capacity(self.steps.len());
        for step in &self.steps {
            let width = step.term.width();
            let at = |index: usize| values[step.operands[index]];
            let all = step.operands.iter().map(|&place| values[place]);
            let truth = |holds: bool| Bits::new(1, holds.into());
            let value = match &*step.node {
                Node::Const(bits) => *bits,
                Node::Var(name) => model.get(name).map_or(truth(false), |v| *v).resize(width),
                Node::Slice(_, low) => at(0).slice(*low, width),
                Node::Concat(_) => all.reduce(Bits::below).expect("pieces"),
                Node::Repeat(_) => Bits::signed(width, at(0).to_i128()),
                Node::Not(_) => at(0).not(),
                Node::Logic(op, _) => all.fold(op.identity(width), |a, b| op.fold(a, b)),
                Node::Sum(constant, summands) => {
                    (summands.iter().zip(all)).fold(*constant, |sum, ((factor, _), v)| sum.add(factor.mul(v)))
                }
                Node::Product(_) => all.fold(Bits::new(width, 1), Bits::mul),
                Node::Shift(kind, ..) => kind.fold(at(0), at(1).amount()),
                Node::Udiv(..) => quotient(at(0), at(1)),
                Node::Urem(..) => remainder(at(0), at(1)),
                Node::Equal(..) => truth(at(0) == at(1)),
                Node::Below(..) => truth(at(0).value() < at(1).value()),
                Node::Ite(..) => at(if at(0).is_zero() { 2 } else { 1 }),
            };
            values.push(value);
        }
        values[values.len() - 1]
    }

    /// The root with `replace` applied to its nodes. Operands that no longer matter are skipped.
    pub(crate) fn rewrite(&self, replace: impl Fn(Term) -> Option<Term>) -> Term {
        let mut new: Vec<Option<Term>> = vec![None; self.steps.len()];
        let root = self.steps.len() - 1;
        let mut pending = vec![root];
        while let Some(&place) = pending.last() {
            let step = &self.steps[place];
            match replace(step.term).map_or_else(|| step.rewrite(&new), Ok) {
                Ok(term) => {
                    step.term.common_width(term);
                    new[place] = Some(term);
                    pending.pop();
                }
                Err(needed) => pending.push(needed),
            }
        }
        new[root].expect("the root is rewritten last")
    }
}

impl Step {
    /// This node over its new operands, or the place of the operand that it needs next.
    fn rewrite(&self, new: &[Option<Term>]) -> Result<Term, usize> {
        let at = |index: usize| new[self.operands[index]].ok_or(self.operands[index]);
        if let Node::Ite(..) = *self.node
            && let Some(holds) = at(0)?.as_bool()
        {
            return at(if holds { 1 } else { 2 });
        }
        let is_and = matches!(*self.node, Node::Logic(super::Logic::And, _));
        let mut operands = Terms::new();
        for index in 0..self.operands.len() {
            let operand = at(index)?;
            if is_and && operand.is_const_zero() {
                return Ok(operand);
            }
            operands.push(operand);
        }
        if operands == self.node.operands() {
            return Ok(self.term);
        }
        let width = self.term.width();
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        Ok(match &*self.node {
            Node::Const(_) | Node::Var(_) => self.term,
            Node::Slice(_, low) => a.slice(*low, width),
            Node::Concat(_) => Term::from_lanes(operands),
            Node::Repeat(_) => a.repeat(width),
            Node::Not(_) => !a,
            Node::Logic(op, _) => Term::logic(*op, width, operands),
            Node::Sum(constant, summands) => match (&**summands, constant.is_zero()) {
                // `+` knows more than a linear combination does.
                ([(f, _), (g, _)], true) if f.is_one() && g.is_one() => a + b,
                _ => (summands.iter().zip(operands))
                    .fold(Linear::new(*constant), |sum, ((f, _), t)| sum.plus(*f, t))
                    .finish(),
            },
            Node::Product(_) => operands[1..].iter().fold(a, |product, &f| product * f),
            Node::Shift(kind, ..) => a.shift(*kind, b),
            Node::Udiv(..) => a.udiv(b),
            Node::Urem(..) => a.urem(b),
            Node::Equal(..) => a.equals(b),
            Node::Below(..) => a.ult(b),
            Node::Ite(..) => a.ite(operands[1], b),
        })
    }
}

impl Term {
    /// The value under `model`. A variable that it leaves out is zero.
    pub fn eval(self, model: &Model) -> Bits {
        Graph::new(self).eval(model)
    }

    /// Replaces variables, all at once, and normalises again.
    pub fn substitute<S: BuildHasher>(self, replacements: &HashMap<Self, Self, S>) -> Self {
        Graph::new(self).rewrite(|term| replacements.get(&term).copied())
    }

    /// Each variable that the term reads, and the span of the bits that it reads.
    pub fn read_bits(self) -> Vec<(Self, Range<u32>)> {
        let graph = Graph::new(self);
        let mut read = Vec::from_iter(self.name().map(|_| (self, 0..self.width())));
        for step in &graph.steps {
            for variable in step.operands.iter().map(|&place| &graph.steps[place]) {
                let span = match (&*variable.node, &*step.node) {
                    (Node::Var(_), Node::Slice(_, low)) => *low..low + step.term.width(),
                    (Node::Var(_), _) => 0..variable.term.width(),
                    _ => continue,
                };
                match read.iter_mut().find(|(other, _)| *other == variable.term) {
                    Some((_, known)) => *known = known.start.min(span.start)..known.end.max(span.end),
                    None => read.push((variable.term, span)),
                }
            }
        }
        read
    }

    /// The same term over new variables, which lack the bits that it never reads. Terms that differ
    /// only in those then print alike.
    pub fn without_unread_bits(self) -> Self {
        let cut = self.read_bits().into_iter().filter(|(variable, span)| span.end - span.start < variable.width());
        let parts = cut.map(|(variable, span)| {
            let part = Self::var(&format!("{variable:?}[{span:?}]"), span.end - span.start);
            (variable, Self::zero(variable.width()).splice(span.start, part))
        });
        self.substitute(&FxHashMap::from_iter(parts))
    }

    /// The two sides, if this is an equation of words.
    pub fn as_equation(self) -> Option<(Self, Self)> {
        match *self.node() {
            Node::Equal(a, b) => Some((a, b)),
            _ => None,
        }
    }

    /// The variables that occur in the term.
    pub fn variables(self) -> Vec<Self> {
        Graph::new(self).variables().map(|(term, _)| term).collect()
    }
}
