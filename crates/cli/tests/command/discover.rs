//! `shiftfold discover`.

use std::fs;

use crate::support::{ADD, Folder};

/// Neither we nor Cranelift have the fold. Its constants are the same twice, and it has a third.
const SUM: &str = "\
function %sum(i32) -> i32 {
block0(v0: i32):
    v1 = iconst.i32 12
    v2 = bor v0, v1
    v3 = band v0, v1
    v4 = iconst.i32 100
    v5 = isub v4, v2
    v6 = isub v5, v3
    return v6
}
";

/// `equal_under_mask` shortens it.
const TAGS: &str = "\
function %tags(i32, i32) -> i8 {
block0(v0: i32, v1: i32):
    v2 = iconst.i32 0x1f0
    v3 = band v0, v2
    v4 = band v1, v2
    v5 = icmp eq v3, v4
    return v5
}
";

fn files_in(folder: &Folder, name: &str) -> Vec<(String, String)> {
    let names = fs::read_dir(folder.path(name)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut files = Vec::from_iter(names.map(|file| (folder.read(&format!("{name}/{file}")), file)));
    files.sort();
    files
}

#[test]
fn a_new_rule_is_general_proved_and_tested() {
    let folder = Folder::with(format!("{ADD}{SUM}"));
    let report = folder.run("discover --out new --json a.clif").expect(0, &["found "]).json();
    let [rule] = &report["rules"].as_array().unwrap()[..] else { panic!("{report:#}") };
    assert_eq!(rule["functions"], serde_json::json!(["%sum"]));
    assert_eq!(rule["proved_types"], serde_json::json!(["i8", "i16", "i32", "i64"]));
    assert!(rule["any_width"] == true && rule["any_constants"] == true, "{rule:#}");
    assert!(folder.read(rule["file"].as_str().unwrap()).contains(rule["identity"].as_str().unwrap()));

    folder.run("prove --no-cache --rules new").expect(0, &["1 proved"]);
    folder.run("test --ignore-expectations new").expect(0, &["0 failed"]);
    // The rule is not compiled in.
    folder.run("test new").expect(1, &["filecheck failed"]);
}

#[test]
fn a_rule_that_is_off_is_found_again_and_passes_the_new_filetest() {
    let folder = Folder::with(TAGS);
    folder.run("discover --out new a.clif").expect(0, &["0 proved rules"]);
    let phrases = ["(x ^ y)", "saves 1 instruction in 1 place: %tags (a.clif:1)", "1 proved rule in new"];
    folder.run("discover --out new --without equal_under_mask a.clif").expect(0, &phrases);
    folder.run("test new").expect(0, &["0 failed"]);
    folder.run("test --without equal_under_mask new").expect(1, &["filecheck failed"]);
}

#[test]
fn known_bits_become_a_condition() {
    let folder = Folder::with("");
    let body = "(i32.popcnt (i32.shr_u (local.get 0) (i32.const 31)))";
    folder.write("a.wat", format!("(module (func (export \"f\") (param i32) (result i32) {body}))"));
    let phrases = ["popcnt(x) == x, when possible(x)", "1 proved rule"];
    folder.run("discover --out new --without counted_shifts a.wat").expect(0, &phrases);
}

#[test]
fn a_seed_gives_the_same_files_on_any_number_of_threads_and_none_is_replaced() {
    let folder = Folder::with(format!("{SUM}{TAGS}"));
    let run = |options: &str| folder.run(&format!("discover --seed 3 --without equal_under_mask a.clif {options}"));
    run("--out one --jobs 1").expect(0, &["2 proved rules"]);
    let found = files_in(&folder, "one");

    let (_, taken) = &found[0];
    folder.write(&format!("three/{taken}"), "mine");
    run("--out three --jobs 3").expect(0, &["2 proved rules"]);
    assert_eq!(folder.read(&format!("three/{taken}")), "mine");
    let texts = files_in(&folder, "three").into_iter().map(|(text, _)| text).filter(|text| text != "mine");
    let stem = taken.split('.').next().unwrap();
    assert!(texts.map(|text| text.replace(&format!("{stem}_2"), stem)).eq(found.iter().map(|(text, _)| text.clone())));

    run("--out one").expect(0, &["2 proved rules"]);
    assert_eq!(files_in(&folder, "one"), found);
}

#[test]
fn the_budget_ends_a_run() {
    Folder::with(SUM).run("discover --out new --time 0.0001 a.clif").expect(0, &["the time ran out", "0 proved rules"]);
}

#[test]
fn bad_input_is_named() {
    let folder = Folder::with(SUM.replace("bor", "bore"));
    folder.run("discover --out new a.clif").expect(2, &["a.clif:4:", "bore"]);
    assert!(!folder.path("new").exists());
    folder.write("b.clif", ADD);
    folder.run("discover --out a.clif b.clif").expect(2, &["cannot write to a.clif"]);
    folder.run("discover --out new --solver nowhere b.clif").expect(2, &["nowhere"]);
}
