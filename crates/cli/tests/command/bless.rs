//! `precise-output` and `--bless`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{ADD, Folder, SIGN};

const EXPECTATION: &str = "\
; function %add(i32, i32) -> i32 fast {
; block0(v0: i32, v1: i32):
;     v2 = iadd v0, v1
;     return v2
; }
";

#[test]
fn a_wrong_expectation_fails_and_bless_mends_only_that() {
    let right =
        format!("; Prose.\ntest  optimize precise-output\n\n{ADD}; Above.\n\n{EXPECTATION}; Below. \n\n\n;; End.");
    for right in [right.clone(), format!("\u{feff}{}", right.replace('\n', "\r\n"))] {
        let wrong = right.replace(";     v2 = iadd", ";     v2 = isub");
        let folder = Folder::with(&wrong);
        folder.run("test a.clif").expect(1, &["a.clif:4: %add", "-    v2 = isub v0, v1", "+    v2 = iadd v0, v1"]);
        assert_eq!(folder.read("a.clif"), wrong);
        folder.run("test --bless a.clif").expect(0, &["1 blessed"]);
        assert_eq!(folder.read("a.clif"), right);
        folder.run("test --bless a.clif").expect(0, &["1 passed"]);
    }
}

#[test]
fn a_missing_expectation_is_filled_in_below_the_run_lines() {
    let start = format!("test optimize precise-output\n{ADD}; run: %add(1, 2) == 3");
    let folder = Folder::with(&start);
    folder.run("test a.clif").expect(1, &["there is no expectation"]);
    folder.run("test --bless a.clif").expect(0, &[]);
    assert_eq!(folder.read("a.clif"), format!("{start}\n\n{EXPECTATION}"));
}

#[test]
fn kinds_and_targets_share_a_file() {
    let header = "test optimize precise-output\ntest compile precise-output\ntest interpret\ntest run\n";
    let folder = Folder::with(format!(
        "{header}target x86_64\ntarget pulley32\n{SIGN}; run: %sign(-1, 3) == 1\n; About add.\n{ADD}"
    ));
    folder.run("test --bless a.clif").expect(0, &["4 blessed"]);
    folder.run("test a.clif").expect(0, &["10 passed, 0 failed"]);
    let text = folder.read("a.clif");
    assert_eq!(text.matches("; function").count(), 2, "{text}");
    assert_eq!(text.matches("; On target pulley32:\n; VCode:").count(), 2, "{text}");
    assert!(text.contains(&format!("\n\n; About add.\n{ADD}")), "{text}");

    folder.write("a.clif", text.replacen("retq", "nop", 1));
    folder.run("test a.clif").expect(1, &["%sign (compile, x86_64)", "1 failed"]);

    // With one target left, the other's expectations go.
    folder.write("a.clif", text.replace("target pulley32\n", ""));
    folder.run("test a.clif").expect(1, &["2 failed"]);
    folder.run("test --bless a.clif").expect(0, &["2 blessed"]);
    let fresh = Folder::with(format!("{header}target x86_64\n{SIGN}; run: %sign(-1, 3) == 1\n; About add.\n{ADD}"));
    fresh.run("test --bless a.clif").expect(0, &[]);
    assert_eq!(folder.read("a.clif"), fresh.read("a.clif"));
}

#[test]
fn bless_never_changes_a_run_line() {
    let text = format!("test run\n{ADD}; run: %add(1, 2) == 4\n");
    let folder = Folder::with(&text);
    folder.run("test --bless a.clif").expect(1, &["1 failed"]);
    assert_eq!(folder.read("a.clif"), text);
}

#[test]
fn links_and_permissions_survive() {
    let text = format!("test optimize precise-output\n{ADD}");
    let folder = Folder::with(&text);
    symlink("a.clif", folder.path("link.clif")).unwrap();
    fs::set_permissions(folder.path("a.clif"), Permissions::from_mode(0o444)).unwrap();
    folder.run("test --bless link.clif").expect(2, &["cannot bless: it is read-only"]);
    folder.run_with_input("test --bless -", &text).expect(2, &["<stdin>: cannot bless"]);

    fs::set_permissions(folder.path("a.clif"), Permissions::from_mode(0o664)).unwrap();
    folder.run("test --bless link.clif").expect(0, &[]);
    assert!(folder.path("link.clif").is_symlink());
    assert!(folder.read("a.clif").ends_with(EXPECTATION));
    assert_eq!(folder.path("a.clif").metadata().unwrap().permissions().mode() & 0o777, 0o664);
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}
