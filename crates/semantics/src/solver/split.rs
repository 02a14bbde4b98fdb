//! Case splits, above all on shift amounts.
//!
//! A shift by a constant is only wiring, so with its amounts fixed most formulas normalise to
//! false. That is far quicker than a SAT search through two barrel shifters.

use std::time::Instant;

use rustc_hash::FxHashMap;

use crate::Term;
use crate::term::{Graph, Logic, Node, with_scratch_terms};

/// An amount that depends on more variable bits than this is split on its own value.
const MAX_SUPPORT: u32 = 24;
/// The most bits that one split fixes.
const MAX_SPLIT_BITS: u32 = 8;
const PROPAGATION_ROUNDS: u32 = 6;

/// A formula that has been simplified under some facts.
#[derive(Clone, Copy)]
pub(super) struct Case {
    formula: Term,
    facts: Term,
}

/// The cases of a formula, one for each value of `subject`.
pub(super) struct Split {
    graph: Graph,
    facts: Term,
    subject: Term,
}

impl Case {
    pub(super) fn new(formula: Term) -> Self {
        let facts = Term::bool(true);
        Self { formula, facts }.propagate()
    }

    pub(super) fn is_refuted(self) -> bool {
        self.formula.as_bool() == Some(false)
    }

    /// A formula whose models are the original's models in this case.
    pub(super) fn whole(self) -> Term {
        self.formula & self.facts
    }

    /// Substitutes the conjuncts that pin bits of variables.
    fn propagate(mut self) -> Self {
        for _ in 0..PROPAGATION_ROUNDS {
            let equalities: Vec<_> = (self.formula.conjuncts().into_iter()).filter_map(pinned_bits).collect();
            if equalities.is_empty() {
                break;
            }
            self = assume(&Graph::new(self.formula), self.facts, &equalities);
        }
        self
    }

    /// Uses each plain conjunct to simplify the compound ones.
    pub(super) fn resolved(mut self) -> Self {
        for _ in 0..PROPAGATION_ROUNDS {
            let (compound, plain): (Vec<_>, Vec<_>) =
                self.formula.conjuncts().into_iter().partition(|&conjunct| (!conjunct).conjuncts().len() > 1);
            let truths = plain.iter().flat_map(|&fact| [(fact, Term::bool(true)), (!fact, Term::bool(false))]);
            let formula = Term::all(compound).substitute(&FxHashMap::from_iter(truths)) & Term::all(plain);
            if std::mem::replace(&mut self.formula, formula) == formula {
                break;
            }
        }
        self.propagate()
    }

    /// A split on some amount, if one is not constant.
    pub(super) fn split(self) -> Option<Split> {
        let graph = Graph::new(self.formula);
        let amounts: Vec<Term> = (graph.steps.iter())
            .filter_map(|step| match *step.node {
                Node::Shift(_, _, amount) => Some(amount),
                _ => None,
            })
            .collect();
        let fields: Vec<Field> = (amounts.iter().map(|&amount| support(amount)))
            .filter(|fields| fields.iter().map(|f| f.width).sum::<u32>() <= MAX_SUPPORT)
            .flatten()
            .collect();
        // A choice between amounts has two cases, however many bits its condition reads.
        let choice = amounts.iter().flat_map(|amount| amount.pieces()).find_map(|piece| condition(&piece.node()));
        let subject = match (choice, fields.first()) {
            (Some(condition), _) => condition,
            (None, Some(first)) => fields.iter().fold(*first, Field::widen).term(),
            (None, None) => *amounts.first()?,
        };
        Some(Split { graph, facts: self.facts, subject })
    }

    /// A split on the condition of some choice, such as the sign of a dividend.
    pub(super) fn split_on_choice(self) -> Option<Split> {
        let graph = Graph::new(self.formula);
        let subject = graph.steps.iter().find_map(|step| condition(&step.node))?;
        Some(Split { graph, facts: self.facts, subject })
    }

    /// A split on a choice or a sign within a factor or a divisor.
    pub(super) fn split_within_factors(self) -> Option<Split> {
        let graph = Graph::new(self.formula);
        let subject = graph.steps.iter().filter(|step| step.is_nonlinear()).find_map(|step| {
            Graph::new(step.term).steps.iter().find_map(|inner| match *inner.node {
                Node::Repeat(sign) => Some(sign),
                ref node => condition(node),
            })
        })?;
        Some(Split { graph, facts: self.facts, subject })
    }

    /// Whether splitting on every amount leaves nothing for the solver, before `deadline`.
    pub(super) fn folds(self, deadline: Instant) -> bool {
        self.is_refuted()
            || (self.split()).is_some_and(|split| {
                Instant::now() < deadline
                    && (split.values()).all(|value| with_scratch_terms(|| split.case(value).folds(deadline)))
            })
    }
}

impl Split {
    /// The subject's values, scattered, so that the first few are typical.
    pub(super) fn values(&self) -> impl ExactSizeIterator<Item = u32> + use<> {
        let count = 1 << self.subject.width();
        (0..count).map(move |index| (index * 37 + 13) % count)
    }

    pub(super) fn case(&self, value: u32) -> Case {
        let equality = (self.subject, self.subject.like(value.into()));
        assume(&self.graph, self.facts, &[equality]).propagate()
    }
}

fn condition(node: &Node) -> Option<Term> {
    match *node {
        Node::Ite(condition, ..) => Some(condition),
        _ => None,
    }
}

/// Formulas whose disjunction is `formula`, from the largest disjunction among its conjuncts.
///
/// That is as a rule a denied equality, and its parts are lanes.
pub(super) fn alternatives(formula: Term) -> Option<Vec<Term>> {
    let conjuncts = formula.conjuncts();
    let disjunctions = conjuncts.iter().filter(|&&conjunct| (!conjunct).conjuncts().len() > 1);
    let largest = *disjunctions.max_by_key(|&&conjunct| Graph::new(conjunct).steps.len())?;
    let rest = Term::all(conjuncts.iter().copied().filter(|&conjunct| conjunct != largest));
    Some((!largest).conjuncts().into_iter().map(|denied| rest & !denied).collect())
}

/// Rewrites `formula` with the left of each equality replaced by its right.
fn assume(formula: &Graph, facts: Term, equalities: &[(Term, Term)]) -> Case {
    let mut replacements = FxHashMap::default();
    for &(subject, value) in equalities {
        match Field::of(subject) {
            Some(field) => {
                let whole = replacements.entry(field.variable).or_insert(field.variable);
                *whole = whole.splice(field.low, value);
            }
            None => drop(replacements.insert(subject, value)),
        }
    }
    let formula = formula.rewrite(|term| replacements.get(&term).copied());
    if formula.as_bool() == Some(false) {
        return Case { formula, facts };
    }
    let facts = Term::all(equalities.iter().map(|&(a, b)| a.equals(b)).chain([facts]));
    Case { formula, facts }
}

/// The bits of a variable that `conjunct` determines, and their value.
fn pinned_bits(conjunct: Term) -> Option<(Term, Term)> {
    if let Some(copies) = sign_copies(conjunct) {
        return Some(copies);
    }
    let candidates = match *conjunct.node() {
        Node::Equal(a, b) => vec![(b, a), (a, b)],
        Node::Not(bit) => vec![(bit, Term::bool(false))],
        _ => vec![(conjunct, Term::bool(true))],
    };
    candidates
        .into_iter()
        .find(|&(subject, value)| Field::of(subject).is_some_and(|field| !value.variables().contains(&field.variable)))
}

/// Bits that `conjunct` says each equal the next, and their value as copies of the last.
fn sign_copies(conjunct: Term) -> Option<(Term, Term)> {
    let (a, b) = conjunct.as_equation().or_else(|| match &*(!conjunct).node() {
        Node::Logic(Logic::Xor, pair) if pair.len() == 2 => Some((pair[0], pair[1])),
        _ => None,
    })?;
    let (a, b) = (Field::of(a)?, Field::of(b)?);
    let Field { variable, low, width } = if a.low < b.low { a } else { b };
    (a.variable == b.variable && a.low.abs_diff(b.low) == 1)
        .then(|| (variable.slice(low, width), variable.bit(low + width).repeat(width)))
}

/// Adjacent bits of a variable.
#[derive(Clone, Copy)]
struct Field {
    variable: Term,
    low: u32,
    width: u32,
}

impl Field {
    fn of(term: Term) -> Option<Self> {
        let (variable, low) = match *term.node() {
            Node::Slice(whole, low) => (whole, low),
            _ => (term, 0),
        };
        matches!(*variable.node(), Node::Var(_)).then_some(Self { variable, low, width: term.width() })
    }

    /// Takes in `other`, if it is near in the same variable.
    fn widen(self, other: &Self) -> Self {
        let low = self.low.min(other.low);
        let width = (self.low + self.width).max(other.low + other.width) - low;
        if self.variable == other.variable && width <= MAX_SPLIT_BITS { Self { low, width, ..self } } else { self }
    }

    fn term(self) -> Term {
        self.variable.slice(self.low, self.width.min(MAX_SPLIT_BITS))
    }
}

/// The variable bits that `term` reads.
fn support(term: Term) -> Vec<Field> {
    let mut fields = Vec::new();
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = vec![term];
    while let Some(term) = pending.pop() {
        if seen.insert(term) {
            match Field::of(term) {
                Some(field) => fields.push(field),
                None => pending.extend(term.node().operands()),
            }
        }
    }
    fields
}
