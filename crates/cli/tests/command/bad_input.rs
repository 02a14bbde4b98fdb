//! Bad input gets a message with its place, and exit status 2.

use std::fs::File;

use crate::support::{ADD, Folder, Ran, test};

#[test]
fn a_parse_error_names_file_line_and_cause() {
    let second = ADD.replace("v0, v1\n", "v0 v1\n");
    test(format!("test run\n{ADD}\n{second}")).expect(2, &["a.clif:10: expected ','"]);
    test(ADD.replace("}\n", "")).expect(2, &["a.clif:4:", "no closing `}`"]);
    test(format!("{ADD}; run: %add(1) == 2")).expect(2, &["a.clif:6: bad run line", "%add(i32, i32)"]);
    test(format!("; run: %add(1, 1) == 2\n{ADD}")).expect(2, &["a.clif:1: a run line goes below"]);
    test("\ndefine i32 @f() {").expect(2, &["a.clif:2: expected `function`", "`define`"]);
    test("").expect(2, &["a.clif: there is no function"]);
    test(b"test run\n\xff\xfe").expect(2, &["a.clif:2: this is not UTF-8"]);
}

#[test]
fn clif_that_is_too_old_gets_a_hint() {
    test(ADD.replace("iadd", "iadd_imm")).expect(2, &["a.clif:3:", "a value and a number"]);
    test(ADD.replace("v2 = iadd v0, v1", "brz v0, block1")).expect(2, &["older Cranelift", "brif"]);
    test(ADD.replace("-> i32", "-> b1")).expect(2, &["a.clif:1:", "booleans are now `i8`"]);
}

#[test]
fn a_bad_header_names_its_line() {
    for (header, message) in [
        ("set opt_level=fast", "a.clif:1: bad value in `opt_level=fast`"),
        ("set speedy", "a.clif:1: unknown setting `speedy`"),
        ("\ntarget x86_64 has_bmi9", "a.clif:2: unknown setting `has_bmi9`"),
        ("target z80", "a.clif:1: unknown target `z80`"),
        ("target x86_64\nset opt_level=speed", "a.clif:2: this `set` has no effect"),
        ("test optimise", "a.clif:1: unknown test `optimise`"),
        ("test compile precise", "a.clif:1: `test compile` has no option `precise`"),
    ] {
        test(format!("{header}\n{ADD}")).expect(2, &[message]);
    }
    test(format!("{ADD}test run")).expect(2, &["a.clif:6:", "above the first function"]);
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let header = "test run\ntest optimize precise-output\ntest compile\nset opt_level=speed ; why\ntarget x86_64\n";
    let folder = Folder::with(format!("{header}{ADD}; check: retq\n; run: %add(1, 2) == 3\n"));
    folder.run("test --bless a.clif").expect(0, &["1 blessed"]);
    let plain = folder.read("a.clif");
    for text in
        [plain.replace('\n', "\r\n"), format!("\u{feff}{plain}"), plain.replace(' ', "\t"), plain.trim_end().into()]
    {
        test(text).expect(0, &["3 passed, 0 failed"]);
    }
}

#[test]
fn limits_are_stated() {
    let folder = Folder::with(ADD.replace("v2", "v4000000000"));
    folder.run("test a.clif").expect(2, &["a.clif:3: `v4000000000` is numbered past the limit"]);
    File::create(folder.path("huge.clif")).unwrap().set_len(65 << 20).unwrap();
    folder.run("test huge.clif").expect(2, &["huge.clif: larger than the limit of 64 MiB"]);
}

#[test]
fn one_bad_file_does_not_stop_the_others() {
    let folder = Folder::with("nonsense");
    folder.write("deep/b.clif", format!("{ADD}; run: %add(1, 2) == 3"));
    folder.write("deep/notes.txt", "not CLIF");
    folder.run("test .").expect(2, &["a.clif:1:", "1 passed, 0 failed"]);
    assert_eq!(folder.run("test --json .").expect(2, &[]).json()["errors"][0]["line"], 1);
}

#[test]
fn bad_usage_is_explained() {
    let folder = Folder::with(ADD);
    folder.write("empty/notes.txt", "");
    for (args, message) in [
        ("test missing.clif", "missing.clif: No such file"),
        ("test empty", "holds no .clif file"),
        ("test --cpu pentium9 a.clif", "znver3"),
        ("test --opt-level 3 a.clif", "speed_and_size"),
        ("test --timeout 0 a.clif", "positive number"),
        ("test --without nothing_like_it a.clif", "no rule or family is named `nothing_like_it`"),
        ("test --only opt/shifts/shift_pair a.clif", "did you mean `opt/shifts/shift_pairs`"),
        ("test --stock --only opt a.clif", "cannot be used with"),
        ("test --bless --opt-level speed a.clif", "cannot be used with"),
    ] {
        folder.run(args).expect(2, &[message]);
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let folder = Folder::with(format!("{ADD}; run: %add(1, 2) == 4"));
    for (args, status) in [("rules", 0), ("test a.clif", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(Ran::from(folder.command(args).stdout(writer), "").expect(status, &[]).stderr, "");
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_under_no_color() {
    let folder = Folder::with(ADD);
    let has_colour = |variables: &[&str]| {
        let variables = variables.iter().map(|name| (name, "1"));
        Ran::from(folder.command("rules").envs(variables), "").stdout.contains('\x1b')
    };
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&[]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
}
