//! Our rules are proved, and wrong ones are refuted.

use std::fs;
use std::path::{Path, PathBuf};

use shiftfold::tooling::RULES;
use shiftfold_core::filetest;
use shiftfold_prove::{Counterexample, Options, Proof, Prover, Rules, Verdict};

fn prove(rules: Rules, names: &[&str]) -> Vec<Proof> {
    let mut options = Options::default();
    // The many rules of ours are worth the user's cache. The others test the solver's answers.
    options.cache.take_if(|_| !matches!(rules, Rules::Built));
    options.rules = rules;
    options.names = names.iter().map(|&name| name.into()).collect();
    Prover::new(&options).unwrap().run(|_| {}).unwrap()
}

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules").join(name)
}

fn counterexample(proof: &Proof) -> Option<&Counterexample> {
    match &proof.verdict {
        Verdict::Refuted { counterexample } => Some(counterexample),
        _ => None,
    }
}

#[track_caller]
fn assert_accepted(proofs: &[Proof]) {
    let failed = Vec::from_iter(proofs.iter().filter(|proof| !proof.is_accepted()));
    assert!(!proofs.is_empty() && failed.is_empty(), "{failed:#?}");
}

#[test]
fn every_rule_is_proved_or_documented() {
    let proofs = prove(Rules::Built, &[]);
    assert_accepted(&proofs);
    let missing = Vec::from_iter(RULES.iter().filter(|rule| !proofs.iter().any(|proof| proof.rule == rule.name)));
    assert!(missing.is_empty(), "no proof was tried of {missing:#?}");

    let types = |rule| proofs.iter().find(|proof| proof.rule == rule).expect(rule).proved_types.join(" ");
    for rule in ["high_half_from_parts", "low_half_from_parts", "multiply_absorbs_ushr", "multiply_absorbs_sshr"] {
        assert_eq!(types(rule), "i8 i16 i32 i64", "{rule}");
    }
    assert_eq!([types("narrow_signed_division"), types("division_without_fixup_i64")], ["i8 i16", "i64"]);
}

#[test]
fn sound_rules_of_a_users_are_proved() {
    for (file, count) in [("sound_mid_end.isle", 6), ("sound_x64.isle", 7)] {
        let proofs = prove(Rules::Files(vec![example(file)]), &[]);
        assert_accepted(&proofs);
        assert_eq!(proofs.len(), count);
    }
}

/// Each rule is refuted for the reason that its comment gives, with a filetest that is right.
fn assert_refuted(file: &str) {
    let text = fs::read_to_string(example(file)).unwrap();
    let lines = Vec::from_iter(text.lines());
    let proofs = prove(Rules::Files(vec![example(file)]), &[]);
    assert_eq!(proofs.len(), text.matches(";; refuted: ").count());
    for proof in &proofs {
        let counterexample = counterexample(proof).unwrap_or_else(|| panic!("{proof:#?}"));
        let mut quotes = lines[proof.line - 2].strip_prefix(";; refuted: ").expect(&proof.rule).split(" | ");
        assert!(counterexample.problem.contains(quotes.next().unwrap()), "{proof:#?}");
        assert!(quotes.all(|quote| counterexample.filetest.contains(quote)), "{proof:#?}");
        // x86-64 has no big-endian store.
        if !counterexample.filetest.contains(" big ") {
            assert_eq!(failures(&counterexample.filetest, false), 0, "{}", counterexample.filetest);
        }
    }
}

fn failures(text: &str, stock: bool) -> usize {
    let file = tempfile::NamedTempFile::with_suffix(".clif").unwrap();
    fs::write(&file, text).unwrap();
    let files = shiftfold_core::load(&[file.path().into()]).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let compiler = if stock { shiftfold_core::Compiler::Stock } else { shiftfold_core::Compiler::ours() };
    filetest::run(&files[0], &filetest::Options { compiler, ..Default::default() }).unwrap().failed.len()
}

#[test]
fn unsound_mid_end_rules_are_refuted() {
    assert_refuted("unsound_mid_end.isle");
}

#[test]
fn unsound_lowering_rules_are_refuted() {
    assert_refuted("unsound_x64.isle");
}

/// Each rule has the verdict and the reason that the comment above it gives, or else is proved.
fn assert_verdicts(file: &str) {
    let text = fs::read_to_string(example(file)).unwrap();
    let lines = Vec::from_iter(text.lines());
    let mut failed = 0;
    for proof in prove(Rules::Files(vec![example(file)]), &[]) {
        let comment = lines[proof.line - 2];
        let is_as_said = match (&proof.verdict, comment.split_once(": ")) {
            (Verdict::Refuted { counterexample }, Some((";; refuted", quote))) => {
                counterexample.problem.contains(quote)
            }
            (Verdict::NotProved { reason, .. }, Some((";; not proved", quote))) => reason.contains(quote),
            (Verdict::Proved, None) => true,
            // It has the place of the term's first rule.
            (Verdict::Proved, _) => proof.rule.ends_with(":total"),
            _ => false,
        };
        assert!(is_as_said, "{comment}\n{proof:#?}");
        failed += usize::from(!proof.is_accepted());
    }
    assert_eq!(failed, text.matches(";; refuted: ").count() + text.matches(";; not proved: ").count());
}

#[test]
fn a_helper_hides_no_effect_from_its_caller() {
    assert_verdicts("hidden_effects.isle");
}

#[test]
fn a_spec_on_anothers_term_excuses_nothing() {
    assert_verdicts("foreign_specs.isle");
}

#[test]
fn near_misses_of_products_and_divisions_are_refuted() {
    let proofs = prove(Rules::Files(vec![example("wrong_arithmetic.isle")]), &[]);
    assert_eq!(proofs.len(), 13);
    for proof in &proofs {
        assert!(counterexample(proof).is_some(), "{proof:#?}");
    }
}

#[test]
fn cranelifts_shift_rules_are_refuted_until_they_are_patched() {
    assert_accepted(&prove(Rules::Built, &["src/opts/shifts.isle"]));
    // Later series have mended some of these, or all.
    if shiftfold::tooling::SERIES > 135 {
        return;
    }
    let proofs = prove(Rules::Stock("shifts.isle".into()), &[]);
    let problems = Vec::from_iter(proofs.iter().filter_map(counterexample).map(|found| found.problem.as_str()));
    let [small_vector, pair] =
        ["`iconst.i8x8()`", "`ireduce.i16(i8)`"].map(|node| format!("it builds the ill-typed node {node}"));
    assert_eq!(problems, [&small_vector, &small_vector, &pair, &pair]);
    assert_eq!(proofs.iter().filter(|proof| !proof.is_accepted()).count(), 4);
    // Of the unsigned pair, extraction prefers a mask to the ill-typed nodes, so only the signed one shows.
    let Counterexample { filetest, .. } = proofs.iter().filter_map(counterexample).nth(2).unwrap();
    assert!(failures(filetest, true) > 0, "stock passes {filetest}");
    assert_eq!(failures(filetest, false), 0, "{filetest}");
}
