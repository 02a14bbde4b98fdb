//! The simple conditions that take in the most samples on which an equality holds, and none on which it fails.

use std::collections::HashMap;

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::IntCC::{self, *};

use super::formulas::{Formula, Formulas, complexity};
use crate::expr::eval::{Point, ones};
use crate::expr::{Expr, Kind, Op, Ty};
use crate::rule::{Origin, Rule};

const ORDERS: [IntCC; 5] =
    [NotEqual, UnsignedLessThan, UnsignedLessThanOrEqual, UnsignedGreaterThan, UnsignedGreaterThanOrEqual];
/// How many conjunctions of each length are made longer.
const BEAM: usize = 24;
/// A condition must take in this many more samples, as a share, for each point of its complexity.
const PRICE: f64 = 0.015;

/// One bit for each sample.
type Set = Vec<u64>;

struct Atom {
    expr: Expr,
    worth: f64,
    /// The samples that it takes in, of those on which the equality fails and of those on which it holds.
    holds: [Set; 2],
}

pub(super) struct Learner {
    atoms: Vec<Atom>,
    counts: [usize; 2],
    max_length: usize,
}

fn compare(cc: IntCC, a: &Expr, b: &Expr) -> Expr {
    Expr::apply(Op::Compare(cc), Ty::FLAG, [a.clone(), b.clone()])
}

/// For each symbol, that it is as it was harvested.
pub(super) fn pins(rule: &Rule) -> impl Iterator<Item = Expr> {
    rule.symbols.iter().zip(&rule.examples[0].symbols).enumerate().map(|(index, (symbol, &value))| {
        let (own, number) = (Expr { ty: symbol.ty, kind: Kind::Symbol(index) }, Expr::number(symbol.ty, value));
        let with = |opcode| Expr::apply(Op::Plain(opcode), symbol.ty, [own.clone(), number.clone()]);
        match symbol.origin {
            Origin::Constant => compare(Equal, &own, &number),
            Origin::Possible(_) => compare(Equal, &with(Opcode::Bor), &number),
            Origin::Ones(_) => compare(Equal, &with(Opcode::Band), &number),
        }
    })
}

/// Where a symbol must equal a plain constant or an earlier symbol, the rule says that in its place.
pub(super) fn with_equals_replaced(mut rule: Rule) -> Rule {
    let rank = |it: &Expr| if let Kind::Symbol(index) = it.kind { Some(index) } else { None };
    for index in (0..rule.conditions.len()).cycle().take(2 * rule.conditions.len()) {
        let condition = rule.conditions[index].clone();
        let (Some(Op::Compare(Equal)), 1, [a, b]) = (condition.op(), condition.size(), condition.args()) else {
            continue;
        };
        let (old, new) = if rank(a) > rank(b) { (a, b) } else { (b, a) };
        if rank(old).is_some_and(|it| rule.symbols[it].ty == old.ty) {
            let parts = rule.pattern.instructions();
            let mut change = |it: &Expr| {
                if it == old {
                    Some(new.clone())
                } else {
                    (parts.contains(&it) || *it == condition).then(|| it.clone())
                }
            };
            rule.result = rule.result.replace(&mut change);
            rule.conditions = rule.conditions.iter().map(|it| it.replace(&mut change)).collect();
        }
    }
    rule
}

/// That a symbol is a plain constant costs little, since the identity then shows that constant.
fn price(atom: &Expr) -> i32 {
    let is_plain = atom.op() == Some(Op::Compare(Equal)) && atom.size() == 1;
    complexity(atom) as i32 - if is_plain { 3 } else { 0 }
}

fn set_of(bits: impl Iterator<Item = bool>) -> Set {
    let mut set = Set::new();
    for (index, bit) in bits.enumerate() {
        set.resize(index / 64 + 1, 0);
        set[index / 64] |= u64::from(bit) << (index % 64);
    }
    set
}

fn both(a: &Set, b: &Set) -> Set {
    a.iter().zip(b).map(|(a, b)| a & b).collect()
}

fn common(a: &Set, b: &Set) -> usize {
    a.iter().zip(b).map(|(a, b)| (a & b).count_ones() as usize).sum()
}

impl Learner {
    /// Every atom holds at the first point, which is the harvested one.
    pub fn new(rule: &Rule, formulas: &[Formulas], points: &[&Point], verdicts: &[bool]) -> Self {
        let sides = [false, true].map(|side| Vec::from_iter((0..points.len()).filter(|&at| verdicts[at] == side)));
        let (mut atoms, mut places) = (Vec::<Atom>::new(), HashMap::new());
        let mut add = |holds_at: &dyn Fn(usize) -> bool, build: &dyn Fn() -> Expr| {
            if !holds_at(0) {
                return;
            }
            let holds = sides.each_ref().map(|side| set_of(side.iter().map(|&at| holds_at(at))));
            let expr = build();
            let atom = Atom { worth: (1.0 - PRICE).powi(price(&expr)), expr, holds: holds.clone() };
            let place = *places.entry(holds).or_insert(atoms.len());
            match atoms.get_mut(place) {
                Some(old) if old.worth < atom.worth => *old = atom,
                Some(_) => {}
                None => atoms.push(atom),
            }
        };
        for pin in pins(rule) {
            add(&|at| pin.value(points[at]) != 0, &|| pin.clone());
        }
        for Formulas { ty, small, leaves, .. } in formulas {
            let mut add = |cc, a: &Formula, b: &Formula| {
                let holds_at =
                    |at: usize| Op::Compare(cc).eval((points[at].widths[ty.0], 8), a.values[at], b.values[at]) != 0;
                add(&holds_at, &|| compare(cc, &a.expr, &b.expr));
            };
            for (index, a) in small.iter().enumerate() {
                small[..index].iter().for_each(|b| add(Equal, a, b));
                small[..index.min(*leaves)].iter().for_each(|b| ORDERS.into_iter().for_each(|cc| add(cc, a, b)));
                [SignedLessThan, SignedGreaterThanOrEqual].into_iter().for_each(|cc| add(cc, a, &small[0]));
            }
            let own = formulas.iter().find(|it| it.ty == *ty).expect("it is this one");
            let leaves = &small[..*leaves];
            let is_bound = |value| leaves.iter().any(|it| it.values[0] == value & ones(ty.bits()));
            own.larger(&is_bound, &mut |a| leaves.iter().for_each(|b| add(Equal, &a, b)));
        }
        Learner { atoms, counts: sides.map(|it| it.len()), max_length: rule.symbols.len() + 2 }
    }

    /// Adds a point at which the equality fails.
    pub fn exclude(&mut self, point: &Point) {
        let index = self.counts[0];
        self.counts[0] += 1;
        for Atom { expr, holds: [failing, _], .. } in &mut self.atoms {
            failing.resize(index / 64 + 1, 0);
            failing[index / 64] |= expr.value(point) << (index % 64);
        }
    }

    pub fn conditions(&self) -> Option<Vec<Expr>> {
        let all = self.counts.map(|count| set_of((0..count).map(|_| true)));
        let mut best = (self.counts[0] == 0).then_some((f64::INFINITY, Vec::new()));
        let mut beam = vec![(Vec::<usize>::new(), all, 1.0)];
        for _ in 0..self.max_length {
            let mut longer = Vec::new();
            for (start, (chosen, holds, worth)) in beam.iter().enumerate() {
                let failing_before = common(&holds[0], &holds[0]);
                for (index, atom) in self.atoms.iter().enumerate() {
                    let score = common(&holds[1], &atom.holds[1]) as f64 * worth * atom.worth;
                    if score <= best.as_ref().map_or(0.0, |it| it.0) {
                        continue;
                    }
                    match common(&holds[0], &atom.holds[0]) {
                        0 => best = Some((score, [chosen, &[index][..]].concat())),
                        // The likeliest start keeps most of the good samples, and few of the others.
                        failing if failing < failing_before => {
                            longer.push((score / (failing as f64 + 1.0).powf(0.2), start, index));
                        }
                        _ => {}
                    }
                }
            }
            longer.sort_by(|a, b| b.0.total_cmp(&a.0));
            let mut next = Vec::<(Vec<usize>, [Set; 2], f64)>::new();
            for (_, start, index) in longer.into_iter().take(4 * BEAM) {
                let ((chosen, holds, worth), atom) = (&beam[start], &self.atoms[index]);
                let holds = [0, 1].map(|side| both(&holds[side], &atom.holds[side]));
                if next.len() < BEAM && next.iter().all(|other| other.1 != holds) {
                    next.push(([chosen, &[index][..]].concat(), holds, worth * atom.worth));
                }
            }
            beam = next;
        }
        Some(self.simplest(best?.1).into_iter().map(|it| self.atoms[it].expr.clone()).collect())
    }

    /// Beside the others, an atom may be needless, or a simpler one may do.
    fn simplest(&self, mut chosen: Vec<usize>) -> Vec<usize> {
        for atom in chosen.clone() {
            chosen.retain(|&it| it != atom);
            let others = [0, 1].map(|side| {
                let all = set_of((0..self.counts[side]).map(|_| true));
                chosen.iter().fold(all, |set, &it| both(&set, &self.atoms[it].holds[side]))
            });
            if common(&others[0], &others[0]) > 0 {
                let score = |it: &usize| common(&others[1], &self.atoms[*it].holds[1]) as f64 * self.atoms[*it].worth;
                let sound = (0..self.atoms.len()).filter(|&it| common(&others[0], &self.atoms[it].holds[0]) == 0);
                chosen.extend(sound.max_by(|a, b| score(a).total_cmp(&score(b))));
            }
        }
        chosen
    }
}
