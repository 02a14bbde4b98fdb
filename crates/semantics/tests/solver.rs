//! The solver's driver: hard formulas, time-outs, and solvers that misbehave.

use std::time::Duration;

use shiftfold_semantics::{Answer, Solver, SolverConfig, Term};

const PATIENCE: Duration = Duration::from_secs(600);

fn solver() -> Solver {
    Solver::new(&SolverConfig::find(None).unwrap())
}

/// Unsatisfiable, since the modulus is prime, and too hard for any solver.
fn factoring() -> Term {
    let (a, b) = (Term::var("a", 126).zext(256), Term::var("b", 126).zext(256));
    (a * b).equals(a.like((1 << 127) - 1))
}

#[test]
fn two_wide_shifts_merge_only_within_the_width() {
    let (x, m, n) = (Term::var("x", 128), Term::var("m", 7), Term::var("n", 7));
    let differs = x.shl(m).shl(n).differs(x.shl(m + n));
    assert_eq!(solver().check(differs & (m + n).uge(m), PATIENCE).unwrap(), Answer::Unsat);
    assert!(matches!(solver().check(differs, PATIENCE).unwrap(), Answer::Sat(_)));
}

#[test]
fn a_choice_moves_into_an_amount() {
    let (x, m, n, c) = (Term::var("x", 128), Term::var("m", 7), Term::var("n", 7), Term::var("c", 8).is_zero());
    let differs = |amount| c.ite(x.ashr(m), x.ashr(n)).differs(x.ashr(amount));
    assert_eq!(solver().check(differs(c.ite(m, n)), PATIENCE).unwrap(), Answer::Unsat);
    assert!(matches!(solver().check(differs(c.ite(n, m)), PATIENCE).unwrap(), Answer::Sat(_)));
}

#[test]
fn a_split_finds_the_one_case_that_holds() {
    let (x, m, n) = (Term::var("x", 128), Term::var("m", 7), Term::var("n", 7));
    let formula =
        x.like(1).shl(m).equals(x.like(1 << 99)) & x.like(0xabcd).shl(n).equals(x) & x.lshr(m).equals(x.like(0xab));
    let Answer::Sat(model) = solver().check(formula, PATIENCE).unwrap() else { panic!("there is a model") };
    assert_eq!([m, n, x].map(|term| term.eval(&model).to_u128()), [99, 91, 0xabcd << 91]);
}

#[test]
fn a_wide_division_equals_only_the_right_reciprocal() {
    let x = Term::var("x", 64);
    let differs = |magic| x.udiv(x.like(10)).differs(x.umulhi(x.like(magic)).lshr(x.like(3)));
    assert_eq!(solver().check(differs(0xcccc_cccc_cccc_cccd), PATIENCE).unwrap(), Answer::Unsat);
    assert!(matches!(solver().check(differs(0xcccc_cccc_cccc_cccc), PATIENCE).unwrap(), Answer::Sat(_)));
}

#[test]
fn a_signed_division_rounds_toward_zero() {
    let x = Term::var("x", 64);
    let (quotient, floor) = (x.sdiv(x.like(10)), x.smulhi(x.like(0x6666_6666_6666_6667)).ashr(x.like(2)));
    assert_eq!(solver().check(quotient.differs(floor + floor.sign().zext(64)), PATIENCE).unwrap(), Answer::Unsat);
    assert!(matches!(solver().check(quotient.differs(floor), PATIENCE).unwrap(), Answer::Sat(_)));
}

#[test]
fn every_lane_is_decided() {
    let (lanes, y) = (Term::var("lanes", 128).lanes(32), Term::var("y", 32));
    let claims = || lanes.iter().map(|&x| x.umin(y).equals(x).equals(x.ule(y)));
    assert_eq!(solver().check(!Term::all(claims()), PATIENCE).unwrap(), Answer::Unsat);
    let false_claim = (lanes[3] * y.like(12345)).differs(y.like(0x1234_5678));
    assert!(matches!(solver().check(!Term::all(claims().chain([false_claim])), PATIENCE).unwrap(), Answer::Sat(_)));
}

#[test]
fn a_time_out_is_unknown_and_the_solver_goes_on() {
    let mut solver = solver();
    assert!(matches!(solver.check(factoring(), Duration::from_millis(100)).unwrap(), Answer::Unknown(_)));
    let y = Term::var("y", 16);
    assert!(matches!(solver.check((y * y).equals(y.like(12345 * 12345)), PATIENCE).unwrap(), Answer::Sat(_)));
}

#[test]
fn a_missing_solver_says_how_to_get_one() {
    let error = SolverConfig::find(Some("./no-such-solver")).unwrap_err().to_string();
    assert!(error.contains("no-such-solver") && error.contains("apt install z3"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_program_that_is_no_solver_proves_nothing() {
    // One ends at once, and the other answers with the question.
    for (program, complaint) in [("true", "ended without an answer"), ("cat", "answered `(reset)`")] {
        let mut solver = Solver::new(&SolverConfig::find(Some(program)).unwrap());
        let error = solver.check(factoring(), PATIENCE).unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}
