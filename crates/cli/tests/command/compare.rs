//! `shiftfold compare`.

use crate::support::{ADD, Folder, MISCOMPILED_BY_STOCK, SIGN, STOCK_MISCOMPILES};

#[test]
fn a_changed_function_is_shown_in_eighty_columns_and_an_unchanged_one_in_a_line() {
    let ran = Folder::with(format!("{ADD}{SIGN}")).run("compare a.clif").expect(
        0,
        &[
            "%add: ok, unchanged, 6 instructions",
            "%sign (line 6)",
            "v2 = sshr v0, v1",
            "  rules: ",
            "agree with the interpreter on 200 inputs",
            "2 functions: 1 changed, 0 longer",
            "\n2 ok\n",
        ],
    );
    assert!(!ran.stdout.contains("iadd") && !ran.stdout.contains('\x1b'));
    assert!(ran.stdout.lines().all(|line| line.len() <= 80 && line == line.trim_end()), "{}", ran.stdout);
}

#[test]
fn detail_follows_the_flags() {
    let folder = Folder::with(format!("{ADD}{SIGN}"));
    folder.run("compare a.clif --verbose --inputs 5").expect(0, &["v2 = iadd v0, v1", "on 5 inputs"]);
    let quiet = folder.run("compare a.clif --quiet --inputs 5").expect(0, &["%sign: ok, "]);
    assert!(!quiet.stdout.contains("sshr"));
    folder.run("compare a.clif --opt-level none --inputs 5").expect(0, &["%sign: ok, unchanged"]);
}

#[test]
fn json_has_both_sides_and_the_verdict() {
    let input = format!("{SIGN}; run: %sign(-8, 1) == 1\n");
    let json = Folder::with("").run_with_input("compare - --json --inputs 9", &input).expect(0, &[]).json();
    let function = &json["functions"][0];
    assert_eq!((&function["name"], &function["file"]), (&"%sign".into(), &"<stdin>".into()));
    assert_eq!((&function["status"], &function["changed"]), (&"agree".into(), &true.into()));
    assert_eq!((&function["inputs"], &function["run_lines"]), (&10.into(), &1.into()));
    assert!(function["shiftfold"]["bytes"].as_u64() < function["stock"]["bytes"].as_u64());
    assert!(function["stock"]["clif"].as_str().unwrap().contains("sshr"));
    assert_eq!(json["summary"]["statuses"], serde_json::json!({ "agree": 1 }));
}

#[test]
fn time_gives_a_ratio_and_its_spread() {
    let json = Folder::with(SIGN).run("compare a.clif --time --json --inputs 5").expect(0, &[]).json();
    let ratios = ["ratio_low", "ratio", "ratio_high"].map(|key| json["functions"][0]["timing"][key].as_f64().unwrap());
    assert!(ratios[0] > 0.0 && ratios.is_sorted());
    assert_eq!(json["summary"]["speed_ratio"].as_f64(), Some(ratios[1]));
}

#[test]
fn a_wrong_run_line_fails() {
    let folder = Folder::with(format!("{ADD}; run: %add(1, 2) == 4\n"));
    folder.run("compare a.clif").expect(1, &["check the run line", "line 6", "== 4", "returned 3", "1 both wrong"]);
}

#[test]
fn a_fault_of_stock_alone_is_reported_and_passes() {
    if !STOCK_MISCOMPILES {
        return;
    }
    let phrases = ["stock wrong: shiftfold is right on 200 inputs", "    interpreter  returned", "1 stock wrong"];
    Folder::with(MISCOMPILED_BY_STOCK).run("compare a.clif").expect(0, &phrases);
}

#[test]
fn a_function_that_fails_does_not_stop_the_rest() {
    let unsupported = ADD.replace("%add", "%divide").replace("i32", "i128").replace("iadd", "udiv");
    let forever = "function %forever() -> i8 {\nblock0:\njump block1\nblock1:\njump block1\n}\n; run\n";
    let folder = Folder::with(format!("{unsupported}{forever}{ADD}"));
    folder
        .run("compare a.clif --timeout 0.05")
        .expect(1, &["both sides: unsupported", "looped for ever", "1 ok, 1 failed, 1 both wrong"]);
}

#[test]
fn the_rules_of_a_function_that_does_not_compile_are_named() {
    let divides = "v5 = uextend.i128 v4\nv6 = sextend.i128 v0\nv7 = udiv v6, v5\nv8 = ireduce.i32 v7\nreturn v8";
    let ran =
        Folder::with(SIGN.replace("return v4", divides)).run("compare -q a.clif").expect(1, &["rules: ", "1 failed"]);
    assert!(!ran.stdout.contains(" 0 rules"), "{}", ran.stdout);
}

#[test]
fn each_timed_call_finds_memory_as_the_first_did() {
    // It spends its counter, and traps if that is gone.
    let text = "function %f(i64) {
        block0(v0: i64):
            v1 = load.i32 notrap v0+4
            trapz v1, user1
            v2 = iconst.i32 0
            store notrap v2, v0+4
            return
        }";
    let phrases = ["ns a call", "timed: %f(0x", " at 0x"];
    Folder::with(text).run("compare -q --time --inputs 20 a.clif").expect(0, &phrases);
}

#[test]
fn invalid_clif_is_bad_input() {
    let folder = Folder::with(format!("{}{SIGN}", ADD.replace("-> i32", "-> i64")));
    folder.run("compare a.clif").expect(2, &["error: a.clif:1: %add: invalid CLIF", "1 ok, 1 invalid"]);
}
