//! The integers must never refute a formula that has a model.

use std::time::{Duration, Instant};

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::solver::Theory;
use crate::solver::sample::edgy_value;
use crate::term::Graph;
use crate::{Answer, Model, Solver, SolverConfig, Term, with_fresh_terms};

/// Products, divisions and carries, and comparisons of them that hold on one input.
fn satisfiable(seed: u64) -> Term {
    let mut rng = SmallRng::seed_from_u64(seed);
    let width = *[4, 6, 8, 16, 64].choose(&mut rng).unwrap();
    let mut model = Model::default();
    let mut pool = Vec::from(["x", "y", "z"].map(|name| {
        model.set(name, edgy_value(&mut rng, width));
        Term::var(name, width)
    }));
    let mut facts = Vec::new();
    for _ in 0..rng.random_range(2..6) {
        let [a, b] = [(); 2].map(|()| {
            let (word, cut) = (*pool.choose(&mut rng).unwrap(), rng.random_range(1..width));
            match rng.random_range(0..10) {
                0 => word.low(cut).zext(width),
                1 => word.low(cut).sext(width),
                2 => word.above(cut).zext(width),
                3 => word.low(width / 2).zext(width),
                4 => Term::from_bits(edgy_value(&mut rng, width)),
                _ => word,
            }
        });
        let results = [a * b, a * b, a.umulhi(b), a.smulhi(b), a + b, a - b, a & b, a.udiv(b), a.urem(b), a.sdiv(b)];
        let result = *results.choose(&mut rng).unwrap();
        let (other, value) = (*pool.choose(&mut rng).unwrap(), Term::from_bits(result.eval(&model)));
        let cut = rng.random_range(1..=width);
        let tests = [result.ult(other), result.low(cut).equals(other.low(cut)), result.ule(value), result.ult(value)];
        facts.extend([b.is_zero(), *tests.choose(&mut rng).unwrap()]);
        facts.extend(rng.random::<bool>().then(|| result.equals(value)));
        pool.push(result);
    }
    // With its inputs known, a formula leaves no room for a wrong lemma.
    let pinned = pool[..3].iter().filter(|_| seed.is_multiple_of(2));
    facts.extend(pinned.map(|word| word.equals(Term::from_bits(word.eval(&model)))));
    Term::all(facts.into_iter().map(|fact| if fact.eval(&model).is_zero() { !fact } else { fact }))
}

#[test]
fn polynomials_cancel_no_formula_that_has_a_model() {
    for seed in 0..10_000 {
        with_fresh_terms(|| {
            let formula = satisfiable(seed);
            assert!(!Graph::new(formula).cancels_to_false(), "seed {seed}: {formula:?}");
        });
    }
}

#[test]
fn lemmas_and_splits_keep_every_model() {
    let mut solver = Solver::new(&SolverConfig::find(None).unwrap());
    let mut decided = 0;
    for seed in 0..300 {
        with_fresh_terms(|| {
            let (formula, deadline) = (satisfiable(seed), || Instant::now() + Duration::from_millis(300));
            let answer = solver.ask_in(Theory::Integers, formula, deadline()).unwrap();
            assert_ne!(answer, Answer::Unsat, "seed {seed}: {formula:?}");
            assert!(!solver.refutes_products(formula, deadline()).unwrap(), "seed {seed}: {formula:?}");
            decided += u32::from(answer == Answer::Unknown(crate::solver::UNSETTLED.into()));
        });
    }
    assert!(decided > 150, "the solver answered only {decided} times");
}

#[test]
fn the_carries_of_a_long_multiplication_cancel() {
    let (x, y) = (Term::var("x", 64), Term::var("y", 64));
    let (low, high) = (|word: Term| word.low(32).zext(64), |word: Term| word.above(32).zext(64));
    let first = high(low(x) * low(y)) + low(x) * high(y);
    let cancels = |carries: Term| Graph::new((high(x) * high(y) + carries).differs(x.umulhi(y))).cancels_to_false();
    assert!(cancels(high(first) + high(low(first) + high(x) * low(y))));
    assert!(!cancels(high(first + high(x) * low(y))));
}
