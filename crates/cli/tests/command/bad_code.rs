//! A function that cannot be compiled or run fails alone.

use crate::support::{ADD, Folder};

/// Tests `bad`, and a sound function after it that must still pass.
#[track_caller]
fn fails_alone(header: &str, bad: &str, phrases: &[&str]) {
    Folder::with(format!("{header}\n{bad}\n{ADD}; run: %add(1, 2) == 3"))
        .run("test --timeout 0.3 a.clif")
        .expect(1, phrases)
        .expect(1, &["1 passed, 1 failed"]);
}

#[test]
fn a_trap() {
    let divide = ADD.replace("iadd", "udiv").replace("%add", "%div") + "; run: %div(1, 0) == 0";
    for header in ["test run", "test interpret"] {
        fails_alone(header, &divide, &["a.clif:7: %div", "%div(1, 0) trapped with int_divz"]);
    }
}

#[test]
fn a_wild_pointer() {
    let load = "function %f(i64) -> i64 {
                block0(v0: i64):
                    v1 = load.i64 notrap v0
                    return v1
                }
                ; run: %f(8) == 0";
    fails_alone("test run", load, &["%f(8) crashed: segmentation fault"]);
    fails_alone("test run", &load.replace("notrap ", ""), &["%f(8) trapped with heap_oob"]);
}

#[test]
fn an_endless_loop() {
    let spin = "function %f() -> i8 {
                block0:
                    jump block1
                block1:
                    jump block1
                }
                ; run
                ; run";
    fails_alone("test run", spin, &["%f() timed out after 300ms", "1 skipped"]);
    fails_alone("test interpret", spin, &["%f (interpret): timed out"]);
}

#[test]
fn endless_recursion() {
    let recurse = "function %f() -> i8 {
                       ss0 = explicit_slot 100000
                       fn0 = %f() -> i8
                   block0:
                       v0 = call fn0()
                       return v0
                   }
                   ; run";
    fails_alone("test run", recurse, &["%f() crashed: stack overflow"]);
    fails_alone("test run", &recurse.replace("fn0 = %f", "fn0 = %gone"), &["calls %gone, which is not defined"]);
}

#[test]
fn clif_that_the_back_end_declines() {
    let divide = ADD.replace("i32", "i128").replace("iadd", "udiv").replace("%add", "%div");
    fails_alone("test run\nset enable_llvm_abi_extensions", &divide, &["a.clif:3: %div", "unsupported"]);
    fails_alone("test run", &divide, &["the compiler panicked: i128 args"]);
}

#[test]
fn clif_that_fails_the_verifier() {
    let ill_typed = ADD.replace("v1: i32", "v1: i64").replace("%add", "%f");
    for header in ["test run", "test interpret"] {
        fails_alone(header, &ill_typed, &["a.clif:2: %f", "invalid CLIF"]);
    }
}
