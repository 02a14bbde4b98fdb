//! Signals and limits from outside.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::{ADD, Folder, Ran, SIGN};

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::yield_now();
    }
}

fn end(mut child: Child, signal: i32) {
    // SAFETY: the child has not been waited for, so the id is still its own.
    unsafe { libc::kill(child.id() as i32, signal) };
    assert_eq!(child.wait().unwrap().signal(), Some(signal));
}

fn holds(folder: &Path, prefix: &str) -> bool {
    fs::read_dir(folder).unwrap().flatten().any(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
}

#[test]
fn little_address_space_means_fewer_threads() {
    let folder = Folder::with(SIGN);
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 300000; exec \"$0\" compare \"$1\"", env!("CARGO_BIN_EXE_shiftfold")]);
    shell.arg(folder.path("a.clif")).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ran::from(&mut shell, "").expect(0, &["\n1 ok\n"]);
}

#[test]
fn the_solver_ends_with_the_prover() {
    let folder = Folder::with("");
    folder.write("solver", "#!/bin/sh\n[ \"$1\" = --version ] && exit\necho $$ >id\nexec sleep 300\n");
    fs::set_permissions(folder.path("solver"), fs::Permissions::from_mode(0o755)).unwrap();
    let rule = "(rule hard (simplify (imul ty @ $I64 x y))
        (iadd ty (imul ty (band ty x y) (bor ty x y)) (imul ty (band ty x (bnot ty y)) (band ty (bnot ty x) y))))";
    folder.write("mine.isle", rule);
    let prover = folder.command("prove --no-cache --solver ./solver --rules mine.isle").spawn().unwrap();
    let id = || fs::read_to_string(folder.path("id")).unwrap_or_default();
    wait_until(|| id().ends_with('\n'));
    end(prover, libc::SIGTERM);
    // One that has ended and is not yet waited for has no command line.
    wait_until(|| fs::read(format!("/proc/{}/cmdline", id().trim())).unwrap_or_default().is_empty());
}

#[test]
fn an_interrupted_blessing_leaves_each_file_whole_and_nothing_else() {
    let (folder, text) = (Folder::with(""), format!("test optimize precise-output\n{ADD}"));
    (0..2000).for_each(|number| folder.write(&format!("tests/{}/{number}.clif", number % 2), &text));
    let blessing = folder.command("test --bless tests").stdout(Stdio::null()).spawn().unwrap();
    let has_draft = || ["tests/0", "tests/1"].iter().any(|name| holds(&folder.path(name), ".tmp"));
    wait_until(has_draft);
    end(blessing, libc::SIGTERM);
    assert!(!has_draft());
    assert!((0..2000).all(|number| folder.read(&format!("tests/{}/{number}.clif", number % 2)).starts_with(&text)));
}

#[test]
fn an_interrupted_translation_leaves_nothing() {
    let folder = Folder::with("");
    folder.write("m.wat", format!("(module {})", "(func (param i32) (result i32) (local.get 0))".repeat(20_000)));
    let temporary = folder.path("");
    let comparing = folder.command("compare m.wat").env("TMPDIR", &temporary).spawn().unwrap();
    wait_until(|| holds(&temporary, "shiftfold-"));
    end(comparing, libc::SIGTERM);
    assert!(!holds(&temporary, "shiftfold-"));
}
