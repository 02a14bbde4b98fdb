//! Our rules are proved, and wrong ones are refuted.

use std::fs;
use std::path::{Path, PathBuf};

use shiftfold::tooling::RULES;
use shiftfold_harness::internals::filetest;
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
    let files = shiftfold_harness::load(&[file.path().into()]).unwrap_or_else(|error| panic!("{error}\n{text}"));
    let compiler = if stock {
        shiftfold_harness::internals::Compiler::Stock
    } else {
        shiftfold_harness::internals::Compiler::ours()
    };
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

#[test]
fn cranelifts_shift_rules_are_refuted_until_they_are_patched() {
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
    assert_accepted(&prove(Rules::Built, &["src/opts/shifts.isle"]));
}
