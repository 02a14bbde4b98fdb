//! `shiftfold compare --llvm`.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{ADD, Folder, Ran, SIGN};

const ATOMIC: &str = "\
function %atomic(i64) -> i64 {
block0(v0: i64):
    v1 = atomic_load.i64 v0
    return v1
}
";

/// With only these shell scripts on the `PATH`.
fn run_with_tools(tools: &[(&str, &str)]) -> Ran {
    let folder = Folder::with(SIGN);
    for (name, script) in tools {
        folder.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(folder.path(name), Permissions::from_mode(0o755)).unwrap();
    }
    Ran::from(folder.command("compare a.clif --llvm --inputs 5").env("PATH", folder.path("")), "")
}

#[test]
#[ignore = "needs LLVM"]
fn with_llvm_there_is_a_third_column() {
    let ran = Folder::with(SIGN).run("compare a.clif --llvm --cpu x86-64-v3 --inputs 5");
    let ran = ran.expect(0, &["cost: stock 2, shiftfold 1, LLVM 1", "behind on 0, 100% of stock's gap closed"]);
    let third: Vec<_> = ran.stdout.lines().filter_map(|line| line.get(82..)).collect();
    assert!(third.contains(&"LLVM") && third.contains(&"  shrl $31, %eax"), "{}", ran.stdout);
    assert!(ran.stdout.lines().all(|line| line.len() <= 120 && line == line.trim_end()), "{}", ran.stdout);
}

#[test]
#[ignore = "needs LLVM"]
fn with_llvm_an_unchanged_function_is_shown_only_if_llvm_does_better() {
    let ran = Folder::with(format!("{ADD}{SIGN}")).run("compare a.clif --llvm --opt-level none --inputs 5");
    ran.expect(0, &["%add: ok, unchanged", "%sign (line 6)", "behind on 1, 0% of stock's gap closed"]);
}

#[test]
fn json_has_llvm_only_when_asked() {
    let folder = Folder::with(format!("{ATOMIC}{SIGN}"));
    let plain = folder.run("compare a.clif --json --inputs 5").expect(0, &[]).json();
    assert!(plain["functions"][1].get("llvm").is_none() && plain["summary"].get("llvm").is_none());
}

#[test]
#[ignore = "needs LLVM"]
fn with_llvm_json_says_what_is_left_out() {
    let folder = Folder::with(format!("{ATOMIC}{SIGN}"));
    let json = folder.run("compare a.clif --llvm --json --cpu x86-64-v3 --inputs 5").expect(0, &[]).json();
    let [atomic, sign] = [0, 1].map(|index| &json["functions"][index]["llvm"]);
    assert_eq!(atomic["error"], "no translation for `v1 = atomic_load.i64 v0`");
    assert_eq!(sign["cost"], json!({ "stock": 2, "shiftfold": 1, "llvm": 1 }));
    assert!(sign["ir"].as_str().unwrap().contains("lshr i32 %v0, 31"));
    let totals = &json["summary"]["llvm"];
    assert_eq!((&totals["cost"], &totals["functions"], &totals["left_out"]), (&sign["cost"], &json!(1), &json!(1)));
}

#[test]
#[ignore = "needs LLVM"]
fn with_llvm_another_architecture_is_left_out() {
    let ran = Folder::with(format!("target aarch64\n{SIGN}")).run("compare a.clif --llvm");
    ran.expect(0, &["LLVM: only x86-64 code is compared", "(1 left out)"]);
}

#[test]
fn a_missing_old_or_failing_llvm_is_explained() {
    run_with_tools(&[]).expect(2, &["--llvm: found no `llc`", "install LLVM 15 or later"]);
    let old = [("llc", "echo LLVM version 14.0.6"), ("opt", "")];
    run_with_tools(&old).expect(2, &["llc is LLVM 14.0.6"]);
    let failing = [("llc-20", "echo LLVM version 20.1.0"), ("opt-20", "echo out of luck >&2; exit 1")];
    run_with_tools(&[old, failing].concat()).expect(0, &["opt-20 failed: out of luck", "(1 left out)"]);
}
