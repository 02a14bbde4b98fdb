//! `shiftfold prove`.

use std::fs;

use shiftfold_core::RULES;
use shiftfold_semantics::SolverConfig;

use crate::support::{Folder, Ran};

const SOUND: &str = ";; x + x == x << 1\n(rule twice (simplify (iadd (ty_int ty) x x)) (ishl ty x (iconst_u $I8 1)))";
const UNSOUND: &str = "(rule thrice (simplify (iadd (ty_int ty) x x)) (ishl ty x (iconst_u $I8 2)))";

/// Proves `rules`, with the cache in the folder.
fn prove(folder: &Folder, rules: &str, more: &str) -> Ran {
    folder.write("mine.isle", rules);
    // The solver may be in the cache that this leaves behind.
    let solver = SolverConfig::find(None).unwrap();
    let mut command = folder.command(&format!("prove --rules mine.isle {more}"));
    Ran::from(command.env("XDG_CACHE_HOME", folder.path("cache")).env("SHIFTFOLD_SOLVER", solver.program()), "")
}

fn prove_alone(rules: &str) -> Ran {
    prove(&Folder::with(""), rules, "")
}

#[test]
fn a_sound_rule_passes_and_an_unsound_one_fails() {
    prove_alone(SOUND).expect(0, &["proved  twice  i8 i16 i32 i64 i128", "1 proved"]);
    prove_alone(UNSOUND).expect(1, &["mine.isle:1", "counterexample:", "ty = i8", "x = i8", "; run: %thrice("]);
}

#[test]
fn a_rule_that_the_build_would_reject_is_bad_input() {
    let (_, no_identity) = SOUND.split_once('\n').unwrap();
    prove_alone(no_identity).expect(2, &["proved  twice", "mine.isle:1: `twice` needs a comment"]);
    prove_alone(&SOUND.replace("twice ", "")).expect(2, &["mine.isle:2: a rule on `simplify` needs a name"]);
    prove_alone(UNSOUND).expect(1, &["refuted  thrice", "mine.isle:1: `thrice` needs a comment"]);
}

#[test]
fn a_comparison_is_proved_at_the_type_of_its_operands() {
    let rules = ";; Swapped.
(rule swapped (simplify (eq ty x @ (value_type $I64) y)) (eq ty y x))
;; Flipped.
(rule flipped (simplify (bxor ty (eq _ x @ (value_type $I64) y) (iconst_u _ 1))) (ne ty x y))";
    prove_alone(rules).expect(0, &["proved  swapped  i64  ", "proved  flipped  i64  "]);
}

#[test]
fn a_rule_that_matches_nothing_fails() {
    let contradictions = [
        "(simplify (uextend $I8 x))",
        "(simplify (ishl _ x (iconst_u $I8 256)))",
        "(simplify (and (bnot _ x) (iadd _ _ _)))",
        "(simplify (ishl _ x (iconst_u _ k))) (if-let true (u64_lt k 3)) (if-let true (u64_gt k 3))",
    ];
    for pattern in contradictions {
        prove_alone(&format!("(rule idle {pattern} x)")).expect(1, &["never matches  idle"]);
    }
}

#[test]
fn what_has_no_model_is_not_proved() {
    let helper = "(decl pure odd (u64) bool) (extern constructor odd odd)
;; x | k == x
(rule uses_it (simplify (bor _ x (iconst_u _ k))) (if-let true (odd k)) x)";
    prove_alone(helper).expect(1, &["not proved  uses_it", "`odd` (mine.isle:1)", "no spec"]);
    prove_alone(&format!("{helper}\n(spec (odd k) (provide (= result (= k #x00))))"))
        .expect(1, &["mine.isle:4", "64 bits meet 8"]);
    prove_alone(&format!("{helper} (spec (odd k) (provide (= result (bv_is_zero! k))))")).expect(0, &["1 proved"]);
    prove_alone("(rule floats (simplify (fadd ty x y)) (fadd ty y x))").expect(1, &["not proved", "`fadd`"]);
}

#[test]
fn a_time_out_is_not_a_proof() {
    let rule = "(rule hard (simplify (imul ty @ $I64 x y))
        (iadd ty (imul ty (band ty x y) (bor ty x y)) (imul ty (band ty x (bnot ty y)) (band ty (bnot ty x) y))))";
    prove(&Folder::with(""), rule, "--timeout 1").expect(1, &["not proved  hard", "timed out", "open at: i64"]);
}

#[test]
fn the_cache_spares_queries_and_follows_the_content() {
    let folder = Folder::with("");
    let rule = |amount| {
        format!(
            ";; A mask.\n(rule pair (simplify (ushr $I32 (ishl _ x n) n)) (band $I32 x (ushr $I32 (iconst_s $I32 {amount}) n)))"
        )
    };
    let queries = |more| prove(&folder, &rule(-1), more).expect(0, &[]).json()["rules"][0]["queries"].as_u64().unwrap();
    assert!(queries("--json") > 0);
    assert_eq!(queries("--json"), 0);
    let cache = folder.path(concat!("cache/shiftfold/proofs-", env!("CARGO_PKG_VERSION")));
    fs::write(&cache, [b"\xff\n", &fs::read(&cache).unwrap()[..]].concat()).unwrap();
    assert_eq!(queries("--json"), 0);
    assert!(queries("--json --no-cache") > 0);
    prove(&folder, &rule(-2), "").expect(1, &["refuted  pair"]);
}

#[test]
fn json_holds_each_verdict() {
    let json = prove(&Folder::with(""), &format!("{SOUND}\n{UNSOUND}"), "--json").expect(1, &[]).json();
    assert_eq!(json["rules"][0]["verdict"], "proved");
    assert_eq!(json["rules"][0]["proved_types"][4], "i128");
    assert_eq!(json["rules"][1]["verdict"], "refuted");
    assert_eq!(json["rules"][1]["line"], 3);
    assert_eq!(json["rules"][1]["counterexample"]["types"][0]["value"], "i8");
    assert_eq!((json["summary"]["proved"].as_u64(), json["summary"]["refuted"].as_u64()), (Some(1), Some(1)));
}

#[test]
fn a_name_chooses_one_of_our_rules() {
    let name = RULES.iter().find(|rule| rule.family == "opt/shifts/shift_pairs").unwrap().name;
    Folder::with("").run(&format!("prove --no-cache {name}")).expect(0, &[name, "1 rule in"]);
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::with("");
    prove_alone("(rule a (simplify x)\n  (no_such_term x))").expect(2, &["mine.isle:2", "no_such_term"]);
    prove_alone("(rule a (simplify x").expect(2, &["mine.isle:1", "parse error"]);
    prove_alone(";; Nothing.").expect(2, &["mine.isle has no rule"]);
    prove_alone("(spec (missing x) (provide true))").expect(2, &["mine.isle:1", "`missing`"]);
    prove(&folder, SOUND, "--solver ./no-solver").expect(2, &["no-solver"]);
    folder.run("prove --rules absent.isle").expect(2, &["cannot read absent.isle"]);
    folder.write("empty/notes.txt", "");
    folder.run("prove --rules empty").expect(2, &["empty has no rule"]);
    folder.run("prove no_such_rule").expect(2, &["`no_such_rule`"]);
    folder.run("prove --stock nothing.isle").expect(2, &["`nothing.isle`", "shifts.isle"]);
}
