//! Holds normalisation, substitution and printing against plain `u128` arithmetic.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::solver::sample::edgy_value;
use crate::solver::{Theory, UNSETTLED};
use crate::{Answer, Bits, Model, Solver, SolverConfig, Term, with_fresh_terms};

const INPUTS: usize = 6;

/// A term, and what it must evaluate to on each input.
#[derive(Clone, Copy)]
struct Sample {
    term: Term,
    values: [Bits; INPUTS],
}

type Builder = fn(Term, Term) -> Term;
type Oracle = fn(Bits, Bits) -> u128;

fn u(bits: Bits) -> u128 {
    bits.to_u128()
}

fn s(bits: Bits) -> i128 {
    bits.to_i128()
}

fn rotate_left(a: Bits, by: u128) -> u128 {
    let width = a.width();
    let by = (by % u128::from(width)) as u32;
    u(a) << by | u(a).unbounded_shr(width - by)
}

fn leading_zeros(a: Bits) -> u128 {
    (u(a).leading_zeros() - (128 - a.width())).into()
}

const OPERATIONS: &[(Builder, Oracle)] = &[
    (|a, b| a + b, |a, b| u(a).wrapping_add(u(b))),
    (|a, b| a - b, |a, b| u(a).wrapping_sub(u(b))),
    (|a, b| a * b, |a, b| u(a).wrapping_mul(u(b))),
    (|a, b| a & b, |a, b| u(a) & u(b)),
    (|a, b| a | b, |a, b| u(a) | u(b)),
    (|a, b| a ^ b, |a, b| u(a) ^ u(b)),
    (|a, _| !a, |a, _| !u(a)),
    (|a, _| -a, |a, _| u(a).wrapping_neg()),
    (|a, _| a.abs(), |a, _| s(a).unsigned_abs()),
    (Term::shl, |a, b| u(a).unbounded_shl(b.amount())),
    (Term::lshr, |a, b| u(a).unbounded_shr(b.amount())),
    (Term::ashr, |a, b| s(a).unbounded_shr(b.amount()) as u128),
    (Term::rotl, |a, b| rotate_left(a, u(b))),
    (Term::rotr, |a, b| rotate_left(a, u128::from(a.width()) - u(b) % u128::from(a.width()))),
    (Term::udiv, |a, b| u(a).checked_div(u(b)).unwrap_or(u128::MAX)),
    (Term::urem, |a, b| u(a).checked_rem(u(b)).unwrap_or(u(a))),
    (Term::sdiv, |a, b| match (s(a), s(b)) {
        (..0, 0) => 1,
        (_, 0) => u128::MAX,
        (a, b) => a.wrapping_div(b) as u128,
    }),
    (Term::srem, |a, b| if b.is_zero() { u(a) } else { s(a).wrapping_rem(s(b)) as u128 }),
    (Term::equals, |a, b| (a == b).into()),
    (Term::ult, |a, b| (u(a) < u(b)).into()),
    (Term::ule, |a, b| (u(a) <= u(b)).into()),
    (Term::slt, |a, b| (s(a) < s(b)).into()),
    (Term::sge, |a, b| (s(a) >= s(b)).into()),
    (Term::umin, |a, b| u(a).min(u(b))),
    (Term::smax, |a, b| s(a).max(s(b)) as u128),
    (|a, _| a.popcnt(), |a, _| u(a).count_ones().into()),
    (|a, _| a.ctz(), |a, _| u(a).trailing_zeros().min(a.width()).into()),
    (|a, _| a.clz(), |a, _| leading_zeros(a)),
    (|a, _| a.cls(), |a, _| leading_zeros(if s(a) < 0 { a.not() } else { a }) - 1),
    (|a, _| a.bitrev(), |a, _| u(a).reverse_bits() >> (128 - a.width())),
];

/// Grows random expressions over three variables, with much sharing.
struct Generator {
    rng: SmallRng,
    models: [Model; INPUTS],
    pool: Vec<Sample>,
}

impl Generator {
    fn new(seed: u64, widths: &[u32]) -> Self {
        let mut rng = SmallRng::seed_from_u64(seed);
        let width = *widths.choose(&mut rng).unwrap();
        let mut models: [Model; INPUTS] = Default::default();
        let pool = ["x", "y", "z"].map(|name| {
            let values = [(); INPUTS].map(|()| edgy_value(&mut rng, width));
            models.iter_mut().zip(values).for_each(|(model, value)| model.set(name, value));
            Sample { term: Term::var(name, width), values }
        });
        Self { rng, models, pool: pool.to_vec() }
    }

    fn operand(&mut self, width: u32) -> Sample {
        if self.rng.random_ratio(1, 4) {
            let value = edgy_value(&mut self.rng, width);
            return Sample { term: Term::from_bits(value), values: [value; INPUTS] };
        }
        let Sample { term, values } = *self.pool.choose(&mut self.rng).unwrap();
        if term.width() >= width {
            let low = self.rng.random_range(0..=term.width() - width) * self.rng.random_range(0..2);
            Sample { term: term.slice(low, width), values: values.map(|v| Bits::new(width, u(v) >> low)) }
        } else if self.rng.random() {
            Sample { term: term.zext(width), values: values.map(|v| Bits::new(width, u(v))) }
        } else {
            Sample { term: term.sext(width), values: values.map(|v| Bits::new(width, s(v) as u128)) }
        }
    }

    fn grow(&mut self) -> Sample {
        let full = self.pool[0].term.width();
        let width = if self.rng.random_ratio(3, 4) { full } else { self.rng.random_range(1..=full) };
        let (a, b) = (self.operand(width), self.operand(width));
        let sample = |term: Term, value: &dyn Fn(usize) -> u128| Sample {
            term,
            values: std::array::from_fn(|input| Bits::new(term.width(), value(input))),
        };
        let sample = match self.rng.random_range(0..10) {
            0 => {
                let c = self.operand(1);
                sample(c.term.ite(a.term, b.term), &|i| u(if c.values[i].is_zero() { b } else { a }.values[i]))
            }
            1 if width <= 64 => sample(a.term.concat(b.term), &|i| u(a.values[i]) << width | u(b.values[i])),
            kind => {
                // Arithmetic and logic have the most rewrites.
                let operations = if kind < 6 { &OPERATIONS[..8] } else { OPERATIONS };
                let (build, oracle) = operations.choose(&mut self.rng).unwrap();
                sample(build(a.term, b.term), &|i| oracle(a.values[i], b.values[i]))
            }
        };
        self.pool.push(sample);
        sample
    }
}

#[test]
fn normal_forms_keep_their_value() {
    for seed in 0..2000 {
        with_fresh_terms(|| {
            let mut generator = Generator::new(seed, &[2, 3, 4, 5, 8, 8, 16, 32, 64, 128]);
            for _ in 0..12 {
                let Sample { term, values } = generator.grow();
                for (model, value) in generator.models.iter().zip(values) {
                    assert_eq!(term.eval(model), value, "seed {seed}: {term:?} under {model:?}");
                }
                let model = &generator.models[0];
                let fixed = ["x", "y", "z"].into_iter().fold(term, |term, name| {
                    let value = *model.get(name).unwrap();
                    term.substitute(&HashMap::from([(Term::var(name, value.width()), Term::from_bits(value))]))
                });
                assert_eq!(fixed.as_const(), Some(values[0]), "seed {seed}: {term:?} under {model:?}");
            }
        });
    }
}

#[test]
fn the_solver_reads_terms_as_we_evaluate_them() {
    let mut solver = Solver::new(&SolverConfig::find(None).unwrap());
    let deadline = Instant::now() + Duration::from_secs(600);
    for seed in 0..100 {
        with_fresh_terms(|| {
            let mut generator = Generator::new(seed, &[3, 8, 12, 16]);
            let samples: Vec<_> = (0..12).map(|_| generator.grow()).collect();
            let is = |sample: &Sample| sample.term.equals(Term::from_bits(sample.values[0]));
            let wrong = Term::all(generator.pool[..3].iter().map(is)) & !Term::all(samples.iter().map(is));
            assert_eq!(
                solver.ask_in(Theory::BitVectors, wrong, deadline).unwrap(),
                Answer::Unsat,
                "seed {seed}: {wrong:?}"
            );
        });
    }
}

#[test]
fn the_integers_keep_every_model() {
    let mut solver = Solver::new(&SolverConfig::find(None).unwrap());
    let mut satisfiable = 0;
    for seed in 0..150 {
        with_fresh_terms(|| {
            let mut generator = Generator::new(seed, &[3, 8, 16, 32]);
            (0..8).for_each(|_| _ = generator.grow());
            let is = |sample: &Sample| sample.term.equals(Term::from_bits(sample.values[0]));
            let right = Term::all(generator.pool.iter().map(is));
            // A few take the solver minutes.
            let answer = solver.ask_in(Theory::Integers, right, Instant::now() + Duration::from_secs(3)).unwrap();
            assert_ne!(answer, Answer::Unsat, "seed {seed}: {right:?}");
            satisfiable += usize::from(answer == Answer::Unknown(UNSETTLED.into()));
        });
    }
    assert!(satisfiable > 120, "the solver decided only {satisfiable}");
}

#[test]
fn answers_agree_with_trying_every_input() {
    let mut solver = Solver::new(&SolverConfig::find(None).unwrap());
    let mut counts = [0; 2];
    for seed in 0..400 {
        with_fresh_terms(|| {
            let mut generator = Generator::new(seed, &[4]);
            let samples: Vec<_> = (0..12).map(|_| generator.grow()).collect();
            // Rare enough that sampling misses it, and in half the cases perhaps impossible.
            let input = |index: usize| if index == 11 { seed as usize % 2 } else { 0 };
            let is = |index: usize| samples[index].term.equals(Term::from_bits(samples[index].values[input(index)]));
            let formula = Term::all((4..12).map(is));
            let graph = super::Graph::new(formula);
            let holds_somewhere = (0..1 << 12).any(|inputs| {
                let mut model = Model::default();
                for (name, low) in [("x", 0), ("y", 4), ("z", 8)] {
                    model.set(name, Bits::new(4, inputs >> low));
                }
                !graph.eval(&model).is_zero()
            });
            let answer = solver.check(formula, Duration::from_secs(600)).unwrap();
            let agrees = if holds_somewhere { matches!(answer, Answer::Sat(_)) } else { answer == Answer::Unsat };
            assert!(agrees, "seed {seed}: {answer:?} for {formula:?}");
            counts[usize::from(holds_somewhere)] += 1;
        });
    }
    assert!(counts.iter().all(|&count| count > 40), "{counts:?}");
}

#[test]
fn equal_spellings_are_one_term() {
    let (x, y) = (Term::var("x", 64), Term::var("y", 64));
    let k = |value| x.like(value);
    assert_eq!(x.lshr(k(8)).shl(k(8)), x & !k(0xff));
    assert_eq!(x.shl(k(56)).ashr(k(56)), x.low(8).sext(64));
    assert_eq!(x.shl(k(13)) | x.lshr(k(51)), x.rotl(k(13)));
    assert_eq!(x.shl(k(13)) + x.lshr(k(51)), x.rotr(k(51)));
    assert_eq!((x + k(3)).shl(k(2)) + y, y + x * k(4) + k(12));
    assert_eq!(x + x.shl(k(3)), x * k(9));
    assert_eq!(x.shl(k(3)) * y, (y * x).shl(k(3)));
    assert_eq!((x + y).low(32), y.low(32) + x.low(32));
    assert_eq!(x.lshr(k(5)) & y.lshr(k(5)), (y & x).lshr(k(5)));
    assert_eq!(x.bswap().bswap(), x);
    assert_eq!(x.slt(k(0)), x.sign());
    assert_eq!(x.lshr(k(4)).is_zero(), x.ult(k(16)));
}

#[test]
fn products_of_i128_have_a_high_half() {
    let (ones, two) = (Term::ones(128), Term::constant(128, 2));
    assert_eq!(ones.umulhi(ones), ones - ones.like(1));
    assert_eq!(ones.smulhi(two), ones);
    assert_eq!(ones.umulhi(two), ones.like(1));
}

#[test]
#[should_panic(expected = "left its thread or its scope")]
fn a_term_cannot_outlive_its_scope() {
    with_fresh_terms(|| Term::var("x", 8)).as_const();
}
