//! `shiftfold validate`.

use crate::support::{ADD, Folder, MISCOMPILED_BY_STOCK, Ran, STOCK_MISCOMPILES};

const LOOP: &str = "function %spin() {\nblock0:\n    jump block1\nblock1:\n    jump block1\n}\n";

#[test]
fn a_refutation_fails_with_a_counterexample() {
    if !STOCK_MISCOMPILES {
        return;
    }
    let folder = Folder::with(MISCOMPILED_BY_STOCK);
    folder.run("validate a.clif").expect(0, &["1 function: 1 proved, 0 refuted"]);
    folder.run("validate --stock a.clif").expect(1, &["REFUTED a.clif:1: %pair", "counterexample:", "argument 0: i32"]);
    folder.run("validate --stock --opt-level none a.clif").expect(0, &["1 proved"]);
}

#[test]
fn what_is_not_proved_is_reported_and_does_not_fail() {
    Folder::with(LOOP)
        .run("validate a.clif")
        .expect(0, &["not proved", "has a loop", "0 proved, 0 refuted, 1 unsupported"]);
    Folder::with(format!("target aarch64\n{ADD}")).run("validate a.clif").expect(0, &["not x86-64"]);
}

#[test]
fn json_has_a_verdict_for_each_function() {
    if !STOCK_MISCOMPILES {
        return;
    }
    let folder = Folder::with([ADD, MISCOMPILED_BY_STOCK, LOOP].concat());
    let json = folder.run("validate --stock --json --cpu haswell a.clif").expect(1, &[]).json();
    assert_eq!(
        json["summary"],
        serde_json::json!({"proved": 1, "bounded": 0, "refuted": 1, "unsupported": 1, "undecided": 0})
    );
    let functions = &json["functions"];
    assert_eq!([0, 1, 2].map(|n| &functions[n]["verdict"]), ["proved", "refuted", "unsupported"]);
    assert_eq!(functions[1]["counterexample"]["arguments"][0]["type"], "i32");
}

#[test]
fn bad_input_and_a_missing_solver_are_errors() {
    Folder::with(ADD.replace("-> i32", "-> i64")).run("validate a.clif").expect(2, &["a.clif:1", "%add"]);
    Folder::with(ADD).run("validate --solver ./absent a.clif").expect(2, &["`./absent`", "apt install z3"]);
}

/// Covers what the proofs of rules take on trust: Rust helpers, encodings and rules in combination.
#[test]
fn no_filetest_is_refuted_and_nearly_all_are_proved() {
    let mut command = Folder::with("").command("validate --json --timeout 2 filetests");
    let ran = Ran::from(command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")), "");
    let json = ran.json();
    let with = |verdict: &str| {
        Vec::from_iter(json["functions"].as_array().unwrap().iter().filter(|function| function["verdict"] == verdict))
    };
    assert!(with("refuted").is_empty(), "{:#?}", with("refuted"));
    // From 0.138 the verifier refuses three reproducers of fixes.
    let refused = if shiftfold::tooling::SERIES >= 138 { 3 } else { 0 };
    assert_eq!(ran.stderr.lines().filter(|line| line.contains("ABI cannot")).count(), refused, "{}", ran.stderr);
    assert_eq!(ran.stderr.matches("error:").count(), refused, "{}", ran.stderr);
    assert_eq!(ran.status, Some(if refused == 0 { 0 } else { 2 }), "{}", ran.stderr);
    // Most proofs need no solver, so its time-outs must be few even beside those.
    let proved = with("proved").len();
    assert!(with("undecided").len() * 50 < proved, "{:#?}", with("undecided"));
    assert!(with("unsupported").len() * 5 < proved, "{}", json["summary"]);
}

#[test]
fn a_proof_that_needs_the_solver_is_found() {
    let sum = "function %sum(i32, i32) -> i32 {
block0(v0: i32, v1: i32):
    v2 = iconst.i32 10
    v3 = udiv v0, v2
    v4 = iadd v3, v1
    return v4
}
";
    Folder::with(sum).run("validate --timeout 600 a.clif").expect(0, &["1 proved, 0 refuted"]);
}
