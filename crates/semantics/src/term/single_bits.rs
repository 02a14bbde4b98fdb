//! Weakens a formula about shifted words to one about a few of their bits.
//!
//! Two words differ if some bit `i` does, and bit `i` of `x << a` is bit `i - a` of `x`. So a
//! formula of shifts and logic becomes one about small indexes, and the solver never meets a barrel
//! shifter. An equality that is assumed holds at every index, and is stated at those that matter.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Graph, Logic, Node, Shift, Term};

const INDEX_BITS: u32 = 8;
const MAX_WIDTH: u32 = 128;
/// A word this narrow is spelled out bit by bit.
const NARROW: u32 = 8;
const ROUNDS: usize = 2;
/// Each two reads of a word need a lemma, so this bounds the formula's size.
const MAX_READS: usize = 96;

impl Term {
    /// A formula with no shifts that can be true if this one can. It is worth trying first if this
    /// one shifts words by several unknown amounts, and otherwise there is none.
    pub fn weakened_to_single_bits(self) -> Option<Self> {
        let graph = Graph::new(self);
        let mut amounts = FxHashSet::default();
        let mut weakener = Weakener::default();
        for step in &graph.steps {
            match *step.node {
                _ if step.term.width() > MAX_WIDTH => return None,
                Node::Shift(Shift::RotateLeft, ..) if !step.term.width().is_power_of_two() => return None,
                Node::Shift(.., amount) => {
                    amounts.extend((step.term.width() > NARROW).then_some(amount));
                    weakener.numbers.extend(amount.variables());
                }
                Node::Sum(..) | Node::Product(_) | Node::Udiv(..) | Node::Urem(..) | Node::Below(..) => {
                    weakener.numbers.extend(step.term.variables());
                }
                _ => {}
            }
            if matches!(*step.node, Node::Shift(..))
                || step.node.operands().iter().any(|o| weakener.shifted.contains(o))
            {
                weakener.shifted.insert(step.term);
            }
        }
        if amounts.len() < 2 {
            return None;
        }
        let formula = weakener.bound(self, true, None);
        weakener.instantiate();
        (weakener.reads.len() <= MAX_READS).then(|| formula & weakener.congruence() & Self::all(weakener.lemmas))
    }
}

#[derive(Default)]
struct Weakener {
    /// The terms that have a shift in them.
    shifted: FxHashSet<Term>,
    /// The variables that are used as numbers. The others are known only by the bits that are read.
    numbers: FxHashSet<Term>,
    bounds: FxHashMap<(Term, bool), Term>,
    stand_ins: FxHashMap<Term, Term>,
    bits: FxHashMap<(Term, Term), Term>,
    /// A word, an index and the bit there.
    reads: Vec<(Term, Term, Term)>,
    /// When each of these words is zero.
    zeros: Vec<(Term, Term)>,
    lemmas: Vec<Term>,
}

fn index(value: u32) -> Term {
    Term::constant(INDEX_BITS, value.into())
}

impl Weakener {
    /// The words that `term` equates, if they are compared bit by bit.
    fn equated(&self, term: Term) -> Option<Term> {
        let Node::Equal(a, b) = *term.node() else { return None };
        let is_words = self.shifted.contains(&term) || term.variables().iter().any(|v| !self.numbers.contains(v));
        is_words.then(|| a ^ b)
    }

    /// A condition that `term` implies if `upper`, and else one that implies it. That is for some
    /// values of the new variables, of which `witness` is where an equality would fail.
    fn bound(&mut self, term: Term, upper: bool, witness: Option<Term>) -> Term {
        match (&*term.node(), self.equated(term)) {
            (Node::Not(inner), _) => !self.bound(*inner, !upper, None),
            // One false conjunct is enough, so they can share a witness.
            (Node::Logic(Logic::And, all), _) => self.bounds.get(&(term, upper)).copied().unwrap_or_else(|| {
                let witness = (!upper).then(|| Term::fresh("at", INDEX_BITS));
                let bound = Term::all(Vec::from_iter(all.iter().map(|&part| self.bound(part, upper, witness))));
                self.bounds.insert((term, upper), bound);
                bound
            }),
            (_, Some(difference)) if upper => self.is_zero(difference),
            (_, Some(difference)) => !self.is_set(difference, witness.unwrap_or_else(|| Term::fresh("at", INDEX_BITS))),
            _ => self.stand_in(term),
        }
    }

    /// A condition under which no bit of `word` is set.
    fn is_zero(&mut self, word: Term) -> Term {
        if let Some(&(_, holds)) = self.zeros.iter().find(|(other, _)| *other == word) {
            return holds;
        }
        let holds = Term::fresh("zero", 1);
        self.zeros.push((word, holds));
        holds
    }

    fn is_set(&mut self, word: Term, at: Term) -> Term {
        at.ult(index(word.width())) & self.bit(word, at)
    }

    /// A term with no shifts that equals `term`, for some values of the new variables.
    fn stand_in(&mut self, term: Term) -> Term {
        if let Some(&known) = self.stand_ins.get(&term) {
            return known;
        }
        let (node, width) = (term.node(), term.width());
        let new = match (&*node, self.equated(term)) {
            (_, Some(difference)) => {
                let (holds, fails) = (self.is_zero(difference), self.is_set(difference, Term::fresh("at", INDEX_BITS)));
                self.lemmas.push(holds | fails);
                holds
            }
            (Node::Slice(whole, _), _)
                if width <= NARROW && (self.shifted.contains(whole) || self.is_unknown_word(*whole)) =>
            {
                Term::from_lanes(Vec::from_iter((0..width).map(|at| self.bit_of_parts(term, index(at)))))
            }
            (Node::Shift(..), _) if width <= NARROW => {
                Term::from_lanes(Vec::from_iter((0..width).map(|at| self.bit_of_parts(term, index(at)))))
            }
            (Node::Shift(..), _) => Term::fresh("shifted", width),
            (Node::Var(_) | Node::Const(_), _) => term,
            _ => {
                let operands = FxHashMap::from_iter(node.operands().into_iter().map(|old| (old, self.stand_in(old))));
                term.substitute(&operands)
            }
        };
        self.stand_ins.insert(term, new);
        new
    }

    fn is_unknown_word(&self, term: Term) -> bool {
        matches!(*term.node(), Node::Var(_)) && !self.numbers.contains(&term)
    }

    /// Bit `at` of `word`. It may be anything if `at` is out of range.
    fn bit(&mut self, word: Term, at: Term) -> Term {
        if word.width() == 1 {
            return self.stand_in(word);
        }
        if let Some(&known) = self.bits.get(&(word, at)) {
            return known;
        }
        let bit = self.bit_of_parts(word, at);
        self.bits.insert((word, at), bit);
        bit
    }

    fn bit_of_parts(&mut self, word: Term, at: Term) -> Term {
        let width = word.width();
        match &*word.node() {
            Node::Const(bits) => {
                let edges = (1..width).filter(|&place| bits.bit(place) != bits.bit(place - 1));
                edges.fold(Term::bool(bits.bit(0)), |below, edge| {
                    at.ult(index(edge)).ite(below, Term::bool(bits.bit(edge)))
                })
            }
            Node::Slice(whole, low) => self.bit(*whole, at + index(*low)),
            Node::Concat(pieces) => {
                let (mut start, mut bit) = (0, Term::bool(false));
                for &piece in pieces {
                    let is_earlier = at.ult(index(start));
                    let is_later = at.uge(index(start + piece.width()));
                    if is_earlier.as_bool() != Some(true) && is_later.as_bool() != Some(true) {
                        bit = is_earlier.ite(bit, self.bit(piece, at - index(start)));
                    }
                    start += piece.width();
                }
                bit
            }
            Node::Repeat(bit) => self.stand_in(*bit),
            Node::Not(inner) => !self.bit(*inner, at),
            Node::Logic(op, all) => {
                let bits = Vec::from_iter(all.iter().map(|&operand| self.bit(operand, at)));
                Term::logic(*op, 1, bits)
            }
            Node::Ite(condition, a, b) => self.stand_in(*condition).ite(self.bit(*a, at), self.bit(*b, at)),
            Node::Shift(kind, value, amount) => {
                let amount = self.stand_in(*amount).zext(INDEX_BITS);
                let is_inside = (at + amount).ult(index(width));
                match kind {
                    Shift::Left => at.uge(amount) & self.bit(*value, at - amount),
                    Shift::Logical => is_inside & self.bit(*value, at + amount),
                    Shift::Arithmetic => {
                        is_inside.ite(self.bit(*value, at + amount), self.bit(*value, index(width - 1)))
                    }
                    Shift::RotateLeft => self.bit(*value, wrapped(at - amount, width)),
                }
            }
            _ if let Some(amount) = amount_of_one(word + word.like(1)) => {
                at.ult(self.stand_in(amount).zext(INDEX_BITS))
            }
            _ if let Some(amount) = amount_of_one(-word) => at.uge(self.stand_in(amount).zext(INDEX_BITS)),
            _ => {
                let bit = match self.is_unknown_word(word) {
                    true => Term::fresh("bit", 1),
                    false => pick(&self.stand_in(word).lanes(1), at),
                };
                self.reads.push((word, at, bit));
                bit
            }
        }
    }

    /// States each `zeros` at the indexes where it speaks of a bit that is read elsewhere.
    fn instantiate(&mut self) {
        let mut stated = FxHashSet::default();
        for _ in 0..ROUNDS {
            let reads = self.reads.clone();
            for (word, holds) in self.zeros.clone() {
                let mut places = Vec::new();
                if word.width() <= NARROW {
                    places.extend((0..word.width()).map(index));
                } else {
                    places_of(word, &reads, &mut places);
                }
                for at in places {
                    if self.reads.len() < MAX_READS / 2 && stated.insert((word, at)) {
                        let is_set = self.is_set(word, at);
                        self.lemmas.push(!(holds & is_set));
                    }
                }
            }
        }
    }

    /// Reads of one word at one index agree.
    fn congruence(&self) -> Term {
        let pairs =
            self.reads.iter().enumerate().flat_map(|(count, a)| self.reads[..count].iter().map(move |b| (a, b)));
        Term::all(pairs.filter(|(a, b)| a.0 == b.0).map(|(a, b)| a.1.equals(b.1).implies(a.2.equals(b.2))))
    }
}

/// Adds the indexes at which a bit of `word` comes from one of `reads`. Any index would be sound.
fn places_of(word: Term, reads: &[(Term, Term, Term)], places: &mut Vec<Term>) {
    let mut moved = |part: Term, to: &dyn Fn(Term) -> Term| {
        let mut inner = Vec::new();
        places_of(part, reads, &mut inner);
        for place in inner.into_iter().map(to) {
            if !places.contains(&place) {
                places.push(place);
            }
        }
    };
    match &*word.node() {
        _ if word.width() == 1 => {}
        Node::Slice(whole, low) => moved(*whole, &|at| at - index(*low)),
        Node::Concat(pieces) => {
            pieces.iter().fold(0, |start, &piece| {
                moved(piece, &|at| at + index(start));
                start + piece.width()
            });
        }
        node @ (Node::Not(_) | Node::Logic(..) | Node::Ite(..)) => {
            node.operands().into_iter().for_each(|operand| moved(operand, &|at| at));
        }
        Node::Shift(kind, value, amount) if !has_shift(*amount) => moved(*value, &|at| match kind {
            Shift::Left => at + amount.zext(INDEX_BITS),
            Shift::RotateLeft => wrapped(at + amount.zext(INDEX_BITS), word.width()),
            _ => at - amount.zext(INDEX_BITS),
        }),
        _ => places.extend(reads.iter().filter(|read| read.0 == word).map(|read| read.1)),
    }
}

fn has_shift(term: Term) -> bool {
    Graph::new(term).steps.iter().any(|step| matches!(*step.node, Node::Shift(..)))
}

fn wrapped(at: Term, width: u32) -> Term {
    at.low(width.ilog2()).zext(INDEX_BITS)
}

/// `n`, if `word` is `1 << n`.
fn amount_of_one(word: Term) -> Option<Term> {
    match *word.node() {
        Node::Shift(Shift::Left, one, amount) if one == one.like(1) && word.width().is_power_of_two() => Some(amount),
        _ => None,
    }
}

/// `bits[at]`, as a tree of choices.
fn pick(bits: &[Term], at: Term) -> Term {
    if let [only] = bits {
        return *only;
    }
    let half = bits.len().next_power_of_two() / 2;
    at.bit(half.ilog2()).ite(pick(&bits[half..], at), pick(&bits[..half], at))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use crate::solver::sample::edgy_value;
    use crate::{Answer, Model, Solver, SolverConfig, Term};

    fn is_refuted(solver: &mut Solver, formula: Term) -> bool {
        solver.check(formula, Duration::from_secs(120)).unwrap() == Answer::Unsat
    }

    #[test]
    fn three_amounts_at_128_bits_are_proved() {
        let [x, mask] = ["x", "mask"].map(|name| Term::var(name, 128));
        let [a, b, c] = ["a", "b", "c"].map(|name| Term::var(name, 7));
        let moved = (x.shl(a) & mask).lshr(b).shl(c);
        let is_lossless = (x & !Term::ones(128).lshr(a)).is_zero() & a.uge(b) & (a - b + c).uge(c);
        let solver = &mut Solver::new(&SolverConfig::find(None).unwrap());
        let mut is_proved = |claim: Term| is_refuted(solver, (!claim).weakened_to_single_bits().unwrap());
        let claim = moved.equals(x.shl(a - b + c) & mask.lshr(b).shl(c));
        assert!(is_proved(is_lossless.implies(claim)));
        assert!(is_proved(is_lossless.implies(x.shl(a).lshr(b).equals(x.shl(a - b)))));
        assert!(!is_proved(claim));
    }

    fn word(rng: &mut SmallRng, depth: u32) -> Term {
        let amount = Term::var(["a", "b", "c"][rng.random_range(0..3)], 4);
        if depth == 0 {
            return match rng.random_range(0..5) {
                0 => Term::from_bits(edgy_value(rng, 16)),
                1 => Term::constant(16, 1).shl(amount) - Term::constant(16, 1),
                choice => Term::var(["x", "y", "z"][choice - 2], 16),
            };
        }
        let (a, b) = (word(rng, depth - 1), word(rng, depth / 2));
        match rng.random_range(0..12) {
            0 => a.shl(amount),
            1 => a.lshr(amount),
            2 => a.ashr(amount),
            3 => a.rotl(amount),
            4 => a.shl(b.low(4)),
            5 => a & b,
            6 => a | b,
            7 => a ^ !b,
            8 => a + b,
            9 => a.extract(12, 2).sext(16),
            10 => a.low(5).concat(b.extract(14, 4)),
            _ => a.low(9).is_zero().ite(a, b),
        }
    }

    #[test]
    fn what_can_be_true_stays_so() {
        let rng = &mut SmallRng::seed_from_u64(1);
        let solver = &mut Solver::new(&SolverConfig::find(None).unwrap());
        let mut tried = 0;
        while tried < 150 {
            let mut model = Model::default();
            for (names, width) in [(["x", "y", "z"], 16), (["a", "b", "c"], 4)] {
                names.into_iter().for_each(|name| model.set(name, edgy_value(rng, width)));
            }
            // Facts that are true in the model, and that leave little else.
            let facts = (0..3).map(|_| {
                let (a, b) = (word(rng, 2), word(rng, 2));
                let compared = if rng.random() { a.equals(b) } else { a.ult(b) };
                a.equals(Term::from_bits(a.eval(&model))) & compared.equals(Term::from_bits(compared.eval(&model)))
            });
            let formula = Term::all(Vec::from_iter(facts));
            if let Some(weaker) = formula.weakened_to_single_bits() {
                assert!(!is_refuted(solver, weaker), "{formula:?}");
                tried += 1;
            }
        }
    }
}
