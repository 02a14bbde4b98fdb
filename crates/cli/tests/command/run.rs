//! `shiftfold run`.

use crate::support::{ADD, Folder};

#[test]
fn prints_the_results() {
    let folder = Folder::with(include_str!("calls.clif"));
    folder.write("add.clif", ADD);
    folder.write("float.clif", ADD.replace("i32", "f64").replace("iadd", "fadd"));
    for (args, results) in [
        ("add.clif %add 40 2", "42"),
        ("add.clif add -0x10 -1 --stock", "-17"),
        ("--cpu baseline --opt-level none a.clif %rotate 1 2 255", "[2, 255, 1]"),
        ("a.clif %near_and_far 7", "7"),
        ("float.clif %add 1.5 -0x1.0p-1", "0x1.0000000000000p0"),
    ] {
        assert_eq!(folder.run(&format!("run {args}")).expect(0, &[]).stdout, format!("{results}\n"));
    }
    assert_eq!(folder.run_with_input("run - %add 1 2", &ADD.replace("i32", "i128")).stdout, "3\n");
}

#[test]
fn a_trap_is_a_failure() {
    let ran = Folder::with(ADD.replace("iadd", "sdiv")).run("run a.clif %add 0x80000000 -1");
    assert_eq!(ran.expect(1, &["a.clif:1: %add trapped with int_ovf"]).stdout, "");
}

#[test]
fn bad_calls_are_usage_errors() {
    let folder = Folder::with(ADD);
    folder.run("run a.clif %sub 1 2").expect(2, &["no function %sub; it has %add"]);
    folder.run("run a.clif %add 1").expect(2, &["%add(i32, i32) takes 2 arguments, not 1"]);
    folder.run("run a.clif %add 1 two").expect(2, &["`two` is not a value of type i32"]);
    folder.run("run a.clif %add 1 0x100000000").expect(2, &["not a value of type i32"]);
    Folder::with(format!("target pulley32\n{ADD}")).run("run a.clif %add 1 2").expect(2, &["cannot run pulley32"]);
    Folder::with(ADD.replace("-> i32", "-> i64")).run("run a.clif %add 1 2").expect(2, &["invalid CLIF"]);
}
