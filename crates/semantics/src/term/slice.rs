//! Slices, concatenations and extensions.

use smallvec::{SmallVec, smallvec};

use super::arena::{intern, remember_slice};
use super::{Node, Term, Terms};

/// How deep two neighbouring pieces are compared, in the hope that they are slices of one term.
const JOIN_DEPTH: u32 = 4;

impl Term {
    /// Bits `high` down to `low`, both included.
    pub fn extract(self, high: u32, low: u32) -> Self {
        assert!(low <= high, "bits {high} to {low} are an empty range");
        self.slice(low, high - low + 1)
    }

    /// Bit `index`, counted from the lowest.
    pub fn bit(self, index: u32) -> Self {
        self.slice(index, 1)
    }

    /// The top bit.
    pub fn sign(self) -> Self {
        self.bit(self.width() - 1)
    }

    /// The low `width` bits.
    pub fn low(self, width: u32) -> Self {
        self.slice(0, width)
    }

    /// Zero-extends to `width` bits.
    pub fn zext(self, width: u32) -> Self {
        self.extend(width, Self::zero)
    }

    /// Sign-extends to `width` bits.
    pub fn sext(self, width: u32) -> Self {
        self.extend(width, |added| self.sign().repeat(added))
    }

    /// Zero-extends or truncates to `width` bits.
    pub fn resize(self, width: u32) -> Self {
        self.low(width.min(self.width())).zext(width)
    }

    /// `self` above `low`.
    pub fn concat(self, low: Self) -> Self {
        Self::from_lanes([low, self])
    }

    /// Cuts the term into lanes of `bits` bits, lowest first.
    pub fn lanes(self, bits: u32) -> Vec<Self> {
        assert!(self.width().is_multiple_of(bits), "lanes must fill the term");
        (0..self.width() / bits).map(|lane| self.slice(lane * bits, bits)).collect()
    }

    /// Concatenates terms of any widths, lowest first.
    pub fn from_lanes(lanes: impl IntoIterator<Item = Self>) -> Self {
        let mut pieces = Terms::new();
        for lane in lanes {
            for piece in lane.pieces() {
                append(&mut pieces, piece);
            }
        }
        match *pieces {
            [only] => only,
            _ => intern(pieces.iter().map(|p| p.width()).sum(), Node::Concat(pieces)),
        }
    }

    fn extend(self, width: u32, fill: impl FnOnce(u32) -> Self) -> Self {
        assert!(width >= self.width(), "an extension cannot narrow");
        match width - self.width() {
            0 => self,
            added => fill(added).concat(self),
        }
    }

    /// `width` copies of this bit.
    pub(crate) fn repeat(self, width: u32) -> Self {
        assert_eq!(self.width(), 1, "only a bit can be repeated");
        match *self.node() {
            _ if width == 1 => self,
            Node::Const(bit) => Self::signed(width, bit.to_i128()),
            Node::Not(bit) => !bit.repeat(width),
            _ => intern(width, Node::Repeat(self)),
        }
    }

    /// Whether this is plainly copies of one bit.
    pub(super) fn is_repeat(self) -> bool {
        match *self.node() {
            Node::Not(inner) => inner.is_repeat(),
            ref node => matches!(node, Node::Repeat(_)),
        }
    }

    /// The bits from `low` up.
    pub(crate) fn above(self, low: u32) -> Self {
        self.slice(low, self.width() - low)
    }

    /// The term with `part` in place of its bits from `low` up.
    pub(crate) fn splice(self, low: u32, part: Self) -> Self {
        let end = low + part.width();
        let below = (low > 0).then(|| self.low(low));
        let above = (end < self.width()).then(|| self.above(end));
        Self::from_lanes([below, Some(part), above].into_iter().flatten())
    }

    pub(crate) fn slice(self, low: u32, width: u32) -> Self {
        assert!(
            width > 0 && low + width <= self.width(),
            "{width} bits from bit {low} are not within {} bits",
            self.width
        );
        if width == self.width() {
            return self;
        }
        let cut = |term: &Self| term.slice(low, width);
        let node = self.node();
        match &*node {
            Node::Const(bits) => Self::from_bits(bits.slice(low, width)),
            Node::Slice(whole, start) => whole.slice(start + low, width),
            Node::Repeat(bit) => bit.repeat(width),
            Node::Not(inner) => !cut(inner),
            Node::Concat(pieces) => slice_pieces(pieces, low, width),
            Node::Logic(op, operands) => {
                remember_slice((self, low, width), || Self::logic(*op, width, operands.iter().map(cut)))
            }
            Node::Ite(condition, then, otherwise) => {
                remember_slice((self, low, width), || condition.ite(cut(then), cut(otherwise)))
            }
            Node::Sum(..) | Node::Product(_) if low == 0 => {
                remember_slice((self, low, width), || self.truncate_arithmetic(width))
            }
            // Rounding the top up keeps the copies of one adder or multiplier few.
            Node::Sum(..) | Node::Product(_) if rounded(low + width) < self.width() => {
                cut(&self.low(rounded(low + width)))
            }
            _ => intern(width, Node::Slice(self, low)),
        }
    }

    /// The pieces of a concatenation, lowest first, or else the term itself.
    pub(crate) fn pieces(self) -> Terms {
        match &*self.node() {
            Node::Concat(pieces) => pieces.clone(),
            _ => smallvec![self],
        }
    }
}

fn rounded(width: u32) -> u32 {
    width.next_power_of_two().max(8)
}

fn slice_pieces(pieces: &[Term], low: u32, width: u32) -> Term {
    let mut end = 0;
    Term::from_lanes(pieces.iter().filter_map(|piece| {
        let start = end;
        end += piece.width();
        let (from, to) = (low.max(start), (low + width).min(end));
        (from < to).then(|| piece.slice(from - start, to - from))
    }))
}

/// The ranges, as lowest bit and width, within which none of `terms` changes piece.
pub(super) fn segments(terms: &[Term]) -> SmallVec<[(u32, u32); 8]> {
    let mut ends = SmallVec::<[u32; 16]>::new();
    for term in terms {
        let mut end = 0;
        for piece in term.pieces() {
            end += piece.width();
            ends.push(end);
        }
    }
    ends.sort_unstable();
    ends.dedup();
    let mut low = 0;
    ends.iter()
        .map(|&end| {
            let start = std::mem::replace(&mut low, end);
            (start, end - start)
        })
        .collect()
}

fn append(pieces: &mut Terms, mut piece: Term) {
    while let Some(&last) = pieces.last() {
        let Some(joined) = join(last, piece, JOIN_DEPTH) else {
            break;
        };
        pieces.pop();
        piece = joined;
    }
    // A sign bit belongs to the value below its copies.
    if let (Some(&last), Node::Repeat(bit)) = (pieces.last(), &*piece.node())
        && let Some(joined) = join(last, *bit, JOIN_DEPTH)
    {
        pieces.pop();
        pieces.push(joined);
        piece = bit.repeat(piece.width() - 1);
    }
    pieces.push(piece);
}

/// One piece that equals `high` above `low`, if there is one.
fn join(low: Term, high: Term, depth: u32) -> Option<Term> {
    let width = low.width() + high.width();
    let depth = depth.checked_sub(1)?;
    let repeated = |term: Term, node: &Node| match node {
        Node::Repeat(bit) => Some(*bit),
        _ => (term.width() == 1).then_some(term),
    };
    let (low_node, high_node) = (low.node(), high.node());
    let joined = match (&*low_node, &*high_node) {
        (Node::Const(low), Node::Const(high)) => Term::from_bits(low.below(*high)),
        (Node::Const(_), _) | (_, Node::Const(_)) => return None,
        (Node::Not(low), Node::Not(high)) => !join(*low, *high, depth)?,
        _ if repeated(low, &low_node).is_some_and(|b| Some(b) == repeated(high, &high_node)) => {
            repeated(low, &low_node)?.repeat(width)
        }
        (_, Node::Slice(whole, start)) => {
            let start = start.checked_sub(low.width())?;
            let adjoins = match (&*low_node, &*whole.node()) {
                (_, Node::Sum(..) | Node::Product(_)) => whole.slice(start, low.width()) == low,
                (Node::Slice(same, from), _) => same == whole && *from == start,
                _ => false,
            };
            adjoins.then(|| whole.slice(start, width))?
        }
        (Node::Logic(op, lows), Node::Logic(same, highs))
            if op == same && lows.len() == highs.len() && lows.len() <= 4 =>
        {
            let mut unpaired = highs.clone();
            let mut operands = Terms::new();
            for &low in lows {
                let (index, operand) =
                    (unpaired.iter().enumerate()).find_map(|(index, &high)| Some((index, join(low, high, depth)?)))?;
                unpaired.remove(index);
                operands.push(operand);
            }
            Term::logic(*op, width, operands)
        }
        (Node::Ite(condition, a, b), Node::Ite(same, c, d)) if condition == same => {
            condition.ite(join(*a, *c, depth)?, join(*b, *d, depth)?)
        }
        _ => return None,
    };
    (!matches!(*joined.node(), Node::Concat(_))).then_some(joined)
}
