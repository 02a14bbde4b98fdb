//! What `shiftfold test` checks, and that each check can fail.

use crate::support::{ADD, Folder, SIGN, test};

#[test]
fn run_lines() {
    let with = |line: &str| test(format!("test interpret\ntest run\ntarget x86_64\n{ADD}; {line}\n"));
    with("run: %add(1, 2) == 3").expect(0, &["2 passed"]);
    with("run: %add(1, 2) != 4").expect(0, &["2 passed"]);
    with("run: %add(1, 2) == 4").expect(1, &["a.clif:9: %add", "%add(1, 2) returned 3, expected == 4", "2 failed"]);
    with("run: %add(1, 2) != 3").expect(1, &["2 failed"]);
    with("print: %add(1, 2)").expect(0, &["%add(1, 2) -> 3", "0 passed"]);
    for mistyped in ["Run: %add(1, 2) == 4", "RUN:%add(1, 2) == 4", "run %add(1, 2) == 4"] {
        with(mistyped).expect(1, &["2 failed"]);
    }
    for prose in ["run this some day", "Run: twice, for %add"] {
        with(prose).expect(0, &["0 passed"]);
    }
}

#[test]
fn a_malformed_run_line_matters_only_to_tests_that_call() {
    test(format!("test compile\n{ADD}; run: %add(1, 2)")).expect(0, &["1 passed"]);
    test(format!("test interpret\n{ADD}; run: %add(1, 2)")).expect(2, &["a.clif:7: bad run line"]);
}

#[test]
fn the_interpreter_is_bound_to_no_target() {
    let text = "test interpret
                set enable_pinned_reg
                function %narrow_pointer(i8) -> i8 {
                    ss0 = explicit_slot 8
                block0(v0: i8):
                    v1 = stack_addr.i32 ss0
                    store v0, v1
                    v2 = load.i8 v1
                    return v2
                }
                ; run: %narrow_pointer(5) == 5
                function %pinned(i64) -> i64 {
                block0(v0: i64):
                    set_pinned_reg v0
                    v1 = get_pinned_reg.i64
                    return v1
                }
                ; run: %pinned(5) == 5";
    test(text).expect(0, &["2 passed"]);
}

#[test]
fn a_bare_run_line_wants_nonzero_at_any_width() {
    let constant =
        |value| test(format!("function %f() -> i64 {{\nblock0:\nv0 = iconst.i64 {value}\nreturn v0\n}}\n; run"));
    constant(256).expect(0, &["1 passed"]);
    constant(0).expect(1, &["returned 0, expected != 0"]);
}

#[test]
fn calls_libcalls_and_every_kind_of_value() {
    let functions = include_str!("calls.clif");
    for settings in ["", "set enable_llvm_abi_extensions", "set is_pic opt_level=speed"] {
        test(format!("test run\n{settings}\n{functions}")).expect(0, &["6 passed, 0 failed"]);
    }
}

#[test]
fn floats_are_compared_by_bits() {
    let identity = "function %f(f32) -> f32 {\nblock0(v0: f32):\nreturn v0\n}\n; run: %f";
    test(format!("{identity}(NaN:0x1) == NaN:0x1")).expect(0, &["1 passed"]);
    test(format!("{identity}(NaN:0x1) == NaN:0x2")).expect(1, &["1 failed"]);
    test(format!("{identity}(0.0) == -0.0")).expect(1, &["1 failed"]);
}

#[test]
fn filecheck_lines_see_the_chosen_compiler() {
    let folder = Folder::with(format!("test optimize\nset opt_level=speed\n{SIGN}; not: sshr\n; check: return\n"));
    folder.run("test a.clif").expect(0, &["1 passed"]);
    folder.run("test --only opt a.clif").expect(0, &["1 passed"]);
    for options in ["--stock", "--without opt"] {
        folder.run(&format!("test {options} a.clif")).expect(1, &["filecheck failed", "sshr"]);
    }
}

#[test]
fn filecheck_lines_count_beside_precise_output() {
    let folder = Folder::with(format!("test compile precise-output\n{ADD}; check: imul\n"));
    folder.run("test --bless a.clif").expect(1, &["filecheck failed"]);
    folder.run("test a.clif").expect(1, &["filecheck failed"]);
}

#[test]
fn expect_fail() {
    let header = "test compile expect-fail\nset enable_llvm_abi_extensions\ntarget x86_64\n";
    test(header.to_owned() + &ADD.replace("i32", "i128").replace("iadd", "udiv")).expect(0, &["1 passed"]);
    test(header.to_owned() + ADD).expect(1, &["it compiled"]);
}

#[test]
fn skips_are_counted_with_their_reason() {
    let folder =
        Folder::with(format!("test run\ntest domtree\ntarget pulley32\ntarget x86_64\n{ADD}; run: %add(1, 2) == 3"));
    folder
        .run("test a.clif")
        .expect(0, &["skipped 1 check: this host cannot run pulley32", "`test domtree`", "2 skipped"]);
    let json = folder.run("test --json a.clif").json();
    assert_eq!(json["summary"]["passed"], 1);
    assert_eq!(json["files"][0]["skipped"]["this host cannot run pulley32 code"], 1);
    test(ADD).expect(0, &["no `test` line", "0 passed"]);
}

#[test]
fn standard_input_and_json() {
    let ran = Folder::with("").run_with_input("test --json -", &format!("{ADD}; run: %add(1, 2) == 4")).expect(1, &[]);
    let file = &ran.json()["files"][0];
    assert_eq!(file["file"], "<stdin>");
    let message = "%add(1, 2) returned 3, expected == 4";
    let failure =
        serde_json::json!({"test": "run", "function": "%add", "line": 6, "target": "x86_64", "message": message});
    assert_eq!(file["failed"][0], failure);
}

#[test]
fn a_forced_level_excuses_only_what_stock_shares_and_the_level_causes() {
    let forced = |text: String| Folder::with(text).run("test --opt-level speed a.clif");
    let dead_code = ADD.replace("return v2", "return v0");
    forced(format!("test optimize\n{dead_code}; check: iadd")).expect(0, &["excused a.clif:2", "0 failed, 1 excused"]);
    // Only we drop this shift.
    forced(format!("test optimize\n{SIGN}; check: sshr")).expect(1, &["1 failed"]);
    // This fails at the file's own level too.
    forced(format!("test run\n{ADD}; run: %add(1, 2) == 4")).expect(1, &["1 failed"]);
    test(format!("test optimize\nset opt_level=speed\n{dead_code}; check: iadd")).expect(1, &["1 failed"]);
}
