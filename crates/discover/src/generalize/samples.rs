//! Other constants and widths at which to try an equality.

use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::{IndexedRandom, SliceRandom};

use super::formulas::Formulas;
use crate::expr::eval::{Inputs, Point, ones};
use crate::expr::{Expr, Widths, vectors};
use crate::rule::{Origin, Rule, Symbol};

const SAMPLES: usize = 768;
const VECTORS: usize = 32;
/// How many wholly random points tell formulas apart, and how many formulas are kept for each symbol.
const FIRST_POINTS: usize = 24;
const RELATIONS: usize = 24;

pub(super) struct Sample {
    pub point: Point,
    /// With the pattern's value on each.
    vectors: Vec<(Inputs, u64)>,
}

impl Sample {
    pub fn accepts(&self, result: &Expr) -> bool {
        self.accepts_at(result, &self.point)
    }

    /// `at` is its point, with more symbols.
    pub fn accepts_at(&self, result: &Expr, at: &Point) -> bool {
        self.vectors.iter().all(|(inputs, value)| result.eval(at, inputs) == *value)
    }
}

/// The harvested point comes first.
///
/// Random constants seldom meet a rule's conditions. So most samples keep some relations that the harvested ones have.
pub(super) fn draw(rule: &Rule, choices: &[Widths], rng: &mut StdRng) -> Vec<Sample> {
    let harvested = &rule.examples[0];
    let random = |rng: &mut StdRng| {
        let widths = *choices.choose(rng).expect("there are the harvested widths");
        let number = |symbol: &Symbol| {
            let bits = widths[symbol.ty.0];
            symbol.mask(&widths)
                & match symbol.origin {
                    Origin::Possible(_) if rng.random() => {
                        ones(rng.random_range(1..=symbol.mask(&widths).count_ones()))
                    }
                    _ if symbol.is_amount => rng.random(),
                    _ => vectors::likely_number(bits, rng),
                }
        };
        Point { symbols: rule.symbols.iter().map(number).collect(), widths }
    };
    let first = Vec::from_iter([harvested.clone()].into_iter().chain((0..FIRST_POINTS).map(|_| random(rng))));
    let formulas = Formulas::all(rule, &Vec::from_iter(&first));
    let relations = Vec::from_iter(rule.symbols.iter().enumerate().map(|(index, symbol)| {
        let own = formulas.iter().find(|it| it.ty == symbol.ty).expect("each symbol's type has formulas");
        let related = own.equal_to(harvested.symbols[index], RELATIONS, &|it| !it.has_symbol(index));
        Vec::from_iter(related.into_iter().map(|it| it.expr))
    }));

    let related = |rng: &mut StdRng| {
        let mut point = random(rng);
        let mut order = Vec::from_iter(0..rule.symbols.len());
        order.shuffle(rng);
        let (keeps, relates) = (rng.random_range(0.0..0.6), rng.random_range(0.2..1.0));
        for &index in &order {
            if rng.random_bool(keeps) {
                point.symbols[index] = harvested.symbols[index] & rule.symbols[index].mask(&point.widths);
            }
        }
        for &index in &order {
            // The simplest relations are the likeliest to be meant.
            let among = 1 << rng.random_range(0..6);
            let chosen =
                relations[index][..among.min(relations[index].len())].choose(rng).filter(|_| rng.random_bool(relates));
            let value = chosen.map_or(point.symbols[index], |it| it.value(&point));
            point.symbols[index] = value & rule.symbols[index].mask(&point.widths);
        }
        if let Some(&index) = order.first().filter(|_| rng.random_ratio(1, 3)) {
            let (old, mask) = (point.symbols[index], rule.symbols[index].mask(&point.widths));
            point.symbols[index] = *neighbours(old, mask, rng).choose(rng).expect("there are some");
        }
        point
    };
    let count = if rule.symbols.is_empty() { 4 * choices.len() } else { SAMPLES };
    let points = Vec::from_iter([harvested.clone()].into_iter().chain((1..count).map(|_| related(rng))));
    let is_possible = |point: &Point| rule.facts(point).iter().all(|fact| fact.ones & fact.zeros == 0);
    let sample = |point: Point| {
        let inputs = vectors::generate(&rule.pattern, &point, &rule.facts(&point), VECTORS, rng);
        Sample { vectors: inputs.into_iter().map(|it| (it, rule.pattern.eval(&point, &it))).collect(), point }
    };
    points.into_iter().filter(is_possible).map(sample).collect()
}

fn neighbours(value: u64, mask: u64, rng: &mut StdRng) -> [u64; 5] {
    let bit = 1 << rng.random_range(0..mask.count_ones());
    [
        value.wrapping_add(1),
        value.wrapping_sub(1),
        value ^ bit,
        value & rng.random::<u64>(),
        value | rng.random::<u64>(),
    ]
    .map(|it| it & mask)
}
