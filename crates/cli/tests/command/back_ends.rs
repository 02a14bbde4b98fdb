//! Code for the other back ends runs too. The tests that need QEMU run in CI.

use crate::dumps::{OUTSIDE, WASMTIME, all_run};
use crate::support::{ADD, Folder, Ran, SIGN};

const EMULATED: [&str; 3] = ["aarch64", "riscv64,has_v", "s390x"];

fn runs_and_can_fail(target: &str) {
    let on = |text: &str, command: &str| Folder::with(text).run(&format!("{command} --target {target}"));
    on(&format!("{ADD}; run: %add(1, 2) == 3\n; run: %add(1, 2) == 4"), "test a.clif")
        .expect(1, &["1 passed, 1 failed"]);
    assert_eq!(on(SIGN, "run a.clif %sign -8 2").expect(0, &[]).stdout, "1\n");
    on(&ADD.replace("iadd", "sdiv"), "run a.clif %add 1 0").expect(1, &["trapped with int_divz"]);
    for (ty, least) in [("i8", "-128"), ("i16", "-32768")] {
        let divide = ADD.replace("iadd", "sdiv").replace("i32", ty);
        on(&divide, &format!("run a.clif %add {least} -1")).expect(1, &["trapped with int_ovf"]);
    }
    on(&ADD.replace("return v2", "trap user7"), "run a.clif %add 1 0").expect(1, &["trapped with user7"]);

    let spins = "function %spin() -> i8 {\nblock0:\njump block1\nblock1:\njump block1\n}\n; run\n";
    let crashes =
        "function %wild(i64) -> i8 {\nblock0(v0: i64):\nv1 = load.i8 notrap v0\nreturn v1\n}\n; run: %wild(8) == 0\n";
    let phrases = ["timed out", "segmentation fault", "1 passed, 2 failed"];
    on(&format!("{spins}{crashes}{ADD}; run: %add(1, 2) == 3"), "test a.clif --timeout 0.3").expect(1, &phrases);
    for text in [WASMTIME, OUTSIDE] {
        all_run(text, &format!("--target {target}"));
    }
}

#[test]
fn pulley_runs() {
    runs_and_can_fail("pulley64");
}

#[test]
#[ignore = "needs qemu-user"]
fn with_qemu_the_others_run() {
    EMULATED.into_iter().for_each(runs_and_can_fail);
    let fuzzed = Folder::with("").run("fuzz --count 10").expect(0, &[]).stdout;
    assert!(!fuzzed.contains("to run "), "{fuzzed}");
}

#[test]
fn without_an_emulator_the_skip_says_what_to_install() {
    let folder = Folder::with(format!("target aarch64\n{SIGN}; run: %sign(-8, 2) == 1"));
    let advice = "install qemu-aarch64";
    for (args, status, count) in
        [("test a.clif", 0, "1 skipped"), ("compare a.clif", 0, "\n1 not run\n"), ("run a.clif %sign 1 2", 2, "")]
    {
        Ran::from(folder.command(args).env("PATH", ""), "").expect(status, &[advice, count]);
    }
}

#[test]
fn instructions_are_counted_without_constants() {
    let folder = Folder::with("function %f() -> i64 {\nblock0:\nv0 = iconst.i64 0x123456789abcdef1\nreturn v0\n}");
    for (target, count) in [("pulley64", 2), ("riscv64", 3)] {
        let json = folder.run(&format!("compare a.clif --json --inputs 0 --target {target}")).json();
        assert_eq!(json["functions"][0]["stock"]["instructions"], count, "{json}");
    }
}
