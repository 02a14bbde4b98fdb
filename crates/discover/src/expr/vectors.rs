//! Inputs that tell one expression from those that nearly equal it.

use std::collections::BTreeMap;

use cranelift_codegen::ir::Opcode;
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::eval::{Inputs, Point, ones};
use super::{Expr, Kind, MAX_INPUTS, Op, Role};

/// The bits of an input that are known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Fact {
    pub zeros: u64,
    pub ones: u64,
}

pub(crate) type Facts = [Fact; MAX_INPUTS];

/// How many inputs are drawn for each that is kept, where the expression makes a decision.
const DRAWS: usize = 4;
/// The first vectors are uniform, so that they tell most expressions apart at once.
pub(crate) const UNIFORM: usize = 3;

/// A number of the kinds that programs have: masks, single bits, small numbers and bounds.
pub(crate) fn likely_number(bits: u32, rng: &mut StdRng) -> u64 {
    let [a, b] = [(); 2].map(|()| rng.random_range(0..bits));
    let value = match rng.random_range(0..12) {
        0 => ones(a + 1),
        1 => u64::MAX << a,
        2 => 1 << a,
        3 => ones(a + 1) << b,
        4 => rng.random_range(0..=2 * u64::from(bits)),
        5 => rng.random_range(0..=u64::from(bits)).wrapping_neg(),
        6 => *[0, 0, 1, u64::MAX, 1 << (bits - 1), ones(bits - 1)].choose(rng).expect("there are some"),
        7 => rng.random::<u64>() & ones(a + 1),
        8 => rng.random::<u64>() << a,
        _ => rng.random(),
    };
    value & ones(bits)
}

/// At least `count` inputs that have the `facts`. Each way in which the comparisons can come out gets an equal share.
pub(crate) fn generate(expr: &Expr, at: &Point, facts: &Facts, count: usize, rng: &mut StdRng) -> Vec<Inputs> {
    let (operands, mut widths) = (expr.operands(), [64; MAX_INPUTS]);
    for input in expr.inputs() {
        if let Kind::Input(number) = input.kind {
            widths[number] = at.widths[input.ty.0];
        }
    }
    let constants = Vec::from_iter(operands.iter().filter(|it| it.0.is_constant()).map(|it| it.0.value(at)));
    let conditions = operands.iter().filter(|it| it.1 == Role::Condition).map(|it| it.0);
    let comparisons = expr.instructions().into_iter().filter(|it| matches!(it.op(), Some(Op::Compare(_))));
    let decisions = Vec::from_iter(conditions.chain(comparisons));
    let outcome =
        |inputs: &Inputs| decisions.iter().fold(0u64, |all, it| all << 1 | u64::from(it.eval(at, inputs) != 0));
    let fit = |inputs: Inputs| -> Inputs {
        std::array::from_fn(|it| (inputs[it] & !facts[it].zeros | facts[it].ones) & ones(widths[it]))
    };

    let mut all = Vec::from_iter((0..UNIFORM).map(|_| fit(rng.random())));
    let mut by_outcome = BTreeMap::<u64, Vec<Inputs>>::new();
    for _ in 0..if decisions.is_empty() { count } else { count * DRAWS } {
        let inputs = fit(draw(&widths, &constants, rng));
        by_outcome.entry(outcome(&inputs)).or_default().push(inputs);
    }
    let groups = Vec::from_iter(by_outcome.into_values());
    for turn in 0..count {
        if all.len() < count {
            all.extend(groups.iter().filter_map(|group| group.get(turn)));
        }
        // Halving the way between two outcomes finds the very bound at which they change.
        if let (true, [first, .., _]) = (turn < 2 + count / 32, &groups[..]) {
            let ends = [first, &groups[rng.random_range(1..groups.len())]];
            let mut ends = ends.map(|group| *group.choose(rng).expect("no group is empty"));
            let wanted = outcome(&ends[0]);
            for _ in 0..64 {
                let middle = fit(std::array::from_fn(|it| ends[0][it].midpoint(ends[1][it])));
                if ends.contains(&middle) {
                    break;
                }
                ends[usize::from(outcome(&middle) != wanted)] = middle;
            }
            all.extend(ends);
        }
    }
    all
}

fn draw(widths: &[u32; MAX_INPUTS], constants: &[u64], rng: &mut StdRng) -> Inputs {
    use Opcode::*;
    let mut inputs = [0; MAX_INPUTS];
    for (input, &bits) in widths.iter().enumerate() {
        let related = match rng.random_range(0..8) {
            0 => inputs[..input].choose(rng).copied(),
            1 => constants.choose(rng).copied(),
            2 => constants.choose(rng).zip(constants.choose(rng)).map(|(&a, &b)| {
                let opcode = [Iadd, Isub, Bxor, Ishl, Ushr, Bnot, Ineg].choose(rng).expect("there are some");
                Op::Plain(*opcode).eval((bits, bits), a & ones(bits), b)
            }),
            _ => None,
        };
        inputs[input] = match (related, rng.random_range(0..6)) {
            (None, _) => likely_number(bits, rng),
            (Some(value), 0) => value.wrapping_add(1),
            (Some(value), 1) => value.wrapping_sub(1),
            (Some(value), 2) => value ^ 1 << rng.random_range(0..bits),
            (Some(value), _) => value,
        };
    }
    inputs
}
