//! Bitwise and boolean operations, and choice.

use std::ops;

use super::arena::intern;
use super::slice::segments;
use super::{Logic, Node, Term, Terms};
use crate::Bits;

impl Term {
    /// Whether all of `conditions` hold.
    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::logic(Logic::And, 1, conditions)
    }

    /// Whether any of `conditions` holds.
    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        !Self::all(conditions.into_iter().map(|condition| !condition))
    }

    /// Whether `conclusion` holds wherever `self` does.
    pub fn implies(self, conclusion: Self) -> Self {
        !self | conclusion
    }

    /// `then` where this bit is set, and `otherwise` where it is clear.
    pub fn ite(self, then: Self, otherwise: Self) -> Self {
        assert_eq!(self.width(), 1, "a condition has one bit");
        let width = then.common_width(otherwise);
        match *self.node() {
            _ if then == otherwise => return then,
            Node::Const(bit) => return if bit.is_zero() { otherwise } else { then },
            Node::Not(condition) => return condition.ite(otherwise, then),
            _ => {}
        }
        match (&*then.node(), &*otherwise.node()) {
            (Node::Const(_), Node::Const(_)) => {
                return otherwise ^ (self.repeat(width) & (then ^ otherwise));
            }
            (Node::Const(_), _) | (_, Node::Const(_)) if width == 1 => {
                return (self & then) | (!self & otherwise);
            }
            (Node::Ite(same, then, _), _) if *same == self => return self.ite(*then, otherwise),
            (_, Node::Ite(same, _, otherwise)) if *same == self => {
                return self.ite(then, *otherwise);
            }
            (Node::Concat(_), Node::Concat(_) | Node::Const(_)) | (Node::Const(_), Node::Concat(_)) => {
                let arms: Vec<_> = (segments(&[then, otherwise]).iter())
                    .map(|&(low, width)| (then.slice(low, width), otherwise.slice(low, width)))
                    .collect();
                if arms.iter().any(|(a, b)| a == b) {
                    return Self::from_lanes(arms.into_iter().map(|(a, b)| self.ite(a, b)));
                }
            }
            _ => {}
        }
        intern(width, Node::Ite(self, then, otherwise))
    }

    /// The conditions whose conjunction this is.
    pub fn conjuncts(self) -> smallvec::SmallVec<[Self; 6]> {
        match &*self.node() {
            Node::Logic(Logic::And, operands) => operands.clone(),
            _ => Terms::from_slice(&[self]),
        }
    }

    pub(super) fn logic(op: Logic, width: u32, operands: impl IntoIterator<Item = Self>) -> Self {
        Self::combine(op, width, &operands.into_iter().collect::<Terms>())
    }

    fn combine(op: Logic, width: u32, operands: &[Self]) -> Self {
        let mut constant = op.identity(width);
        let mut terms = Terms::new();
        let mut has_pieces = false;
        for &(mut operand) in operands {
            assert_eq!(operand.width(), width, "operands differ in width");
            if let (Logic::Xor, Node::Not(inner)) = (op, &*operand.node()) {
                constant = constant.not();
                operand = *inner;
            }
            match &*operand.node() {
                Node::Const(bits) => constant = op.fold(constant, *bits),
                Node::Logic(same, inner) if *same == op => terms.extend_from_slice(inner),
                node => {
                    has_pieces |= matches!(node, Node::Concat(_));
                    terms.push(operand);
                }
            }
        }
        if terms.is_empty() || (op == Logic::And && constant.is_zero()) {
            return Self::from_bits(constant);
        }
        if has_pieces {
            return Self::from_lanes(segments(&terms).iter().map(|&(low, width)| {
                let constant = Self::from_bits(constant.slice(low, width));
                let slices = terms.iter().map(|term| term.slice(low, width));
                Self::logic(op, width, slices.chain([constant]))
            }));
        }
        terms.sort_unstable();
        let combined = match op {
            Logic::And => conjoin(width, terms),
            Logic::Xor => cancel_pairs(width, terms),
        };
        apply_mask(op, combined, constant)
    }
}

impl Logic {
    pub(super) fn identity(self, width: u32) -> Bits {
        match self {
            Self::And => Bits::ones(width),
            Self::Xor => Bits::new(width, 0),
        }
    }

    pub(super) fn fold(self, a: Bits, b: Bits) -> Bits {
        a.with(match self {
            Self::And => a.value() & b.value(),
            Self::Xor => a.value() ^ b.value(),
        })
    }
}

/// Combines `term` with each run of equal bits in `mask`.
fn apply_mask(op: Logic, term: Term, mask: Bits) -> Term {
    if mask == op.identity(mask.width()) {
        return term;
    }
    let mut runs = Terms::new();
    let mut low = 0;
    while low < mask.width() {
        let rest = mask.slice(low, mask.width() - low);
        let set = rest.bit(0);
        let width = if set { rest.not() } else { rest }.trailing_zeros();
        runs.push(match (op, set) {
            (Logic::And, false) => Term::zero(width),
            (Logic::Xor, true) => !term.slice(low, width),
            _ => term.slice(low, width),
        });
        low += width;
    }
    Term::from_lanes(runs)
}

fn conjoin(width: u32, mut terms: Terms) -> Term {
    terms.dedup();
    let has = |term: &Term| terms.binary_search(term).is_ok();
    let mut kept = Terms::new();
    for &term in &terms {
        if let Node::Not(inner) = *term.node() {
            let denied = inner.conjuncts();
            if denied.iter().all(has) {
                return Term::zero(width);
            }
            // a & (a | b) == a. The witness is older than `term`, so two cannot drop each other.
            if denied.len() > 1 && denied.iter().any(|&d| !d < term && has(&!d)) {
                continue;
            }
        }
        kept.push(term);
    }
    gather(Logic::And, width, kept)
}

fn cancel_pairs(width: u32, terms: Terms) -> Term {
    let runs = terms.chunk_by(|a, b| a == b);
    let odd = runs.filter(|run| run.len() % 2 == 1).map(|run| run[0]);
    gather(Logic::Xor, width, odd.collect())
}

fn gather(op: Logic, width: u32, terms: Terms) -> Term {
    match *terms {
        [] => Term::from_bits(op.identity(width)),
        [only] => only,
        _ if terms.iter().all(|term| term.is_repeat()) => {
            Term::logic(op, 1, terms.iter().map(|term| term.bit(0))).repeat(width)
        }
        _ => intern(width, Node::Logic(op, terms)),
    }
}

impl ops::Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        match &*self.node() {
            Node::Const(bits) => Self::from_bits(bits.not()),
            Node::Not(inner) => *inner,
            Node::Concat(pieces) => Self::from_lanes(pieces.iter().map(|&piece| !piece)),
            _ => intern(self.width(), Node::Not(self)),
        }
    }
}

impl ops::BitAnd for Term {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self::logic(Logic::And, self.width(), [self, other])
    }
}

impl ops::BitOr for Term {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !Self::logic(Logic::And, self.width(), [!self, !other])
    }
}

impl ops::BitXor for Term {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        Self::logic(Logic::Xor, self.width(), [self, other])
    }
}
