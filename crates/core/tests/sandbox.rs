//! Whatever generated code does, it costs one call or one job.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::hint::black_box;
use std::time::Duration;

use cranelift_codegen::data_value::DataValue::{I8, I64};
use cranelift_codegen::ir::TrapCode;
use shiftfold_core::{ClifFile, Compiler, DEFAULT_TIMEOUT, Outcome, Program, Target, parallel_map, sandbox};

const DIVIDE: &str = "function %divide(i64, i64) -> i64 {
    block0(v0: i64, v1: i64):
        v2 = udiv v0, v1
        return v2
    }";

const STORE: &str = "function %store(i64, i64) {
    block0(v0: i64, v1: i64):
        store notrap v1, v0
        return
    }";

/// Links the first function of `text`, after `change` has had its bytes.
fn link_changed(text: &str, change: impl Fn(&mut Vec<u8>)) -> Program {
    let function = &ClifFile::parse("test", text).unwrap().functions[0].ir;
    let mut code = Compiler::ours().compile(function, &Target::host(&Default::default())).unwrap();
    change(&mut code.bytes);
    Program::link([(function, Some(&code))])
}

fn link(text: &str) -> Program {
    link_changed(text, |_| ())
}

#[test]
fn one_child_serves_calls_between_traps() {
    let program = link(DIVIDE);
    let results = sandbox(DEFAULT_TIMEOUT, 1000, |sandbox, job| {
        (std::process::id(), sandbox.call(&program, 0, &[I64(600), I64(job as i64 % 3)], 0))
    });
    let child = results[0].as_ref().unwrap().0;
    assert_ne!(child, std::process::id());
    let expected = [
        Outcome::Trap(TrapCode::INTEGER_DIVISION_BY_ZERO),
        Outcome::Returned(vec![I64(600)]),
        Outcome::Returned(vec![I64(300)]),
    ];
    for (result, expected) in results.into_iter().zip(expected.into_iter().cycle()) {
        assert_eq!(result, Ok((child, expected)));
    }
}

#[test]
fn a_wild_store_reaches_neither_the_parent_nor_jobs_after_a_crash() {
    let program = link(STORE);
    let victim = std::cell::Cell::new(7_i64);
    let address = victim.as_ptr() as i64;
    let results = sandbox(DEFAULT_TIMEOUT, 3, |sandbox, job| {
        let outcome = (job < 2).then(|| sandbox.call(&program, 0, &[I64([address, 8][job]), I64(-1)], 0));
        (outcome, black_box(&victim).get())
    });
    let (stored, crashed) = (Outcome::Returned(vec![]), Outcome::Crash("segmentation fault".into()));
    assert_eq!(results, [Ok((Some(stored), -1)), Ok((Some(crashed), -1)), Ok((None, 7))]);
    assert_eq!(black_box(&victim).get(), 7);
}

#[test]
fn a_job_that_dies_fails_alone() {
    let results = sandbox(DEFAULT_TIMEOUT, 5, |_, job| match job {
        1 => panic!("on purpose"),
        // SAFETY: the child has nothing to lose.
        3 => unsafe { libc::_exit(9) },
        _ => job,
    });
    assert!(results[1].as_ref().unwrap_err().starts_with("panicked: on purpose"));
    assert_eq!(results[3], Err("the sandbox exited with status 9".into()));
    assert_eq!(results.into_iter().flatten().collect::<Vec<_>>(), [0, 2, 4]);
}

#[test]
fn junk_goes_above_narrow_arguments_unless_they_are_extended() {
    let whole_register = |extension: &str| {
        let text = format!("function %f(i8 {extension}) -> i64 {{\nblock0(v0: i8):\nv1 = iconst.i64 0\nreturn v1\n}}");
        // mov rax, rdi; ret
        let program = link_changed(&text, |bytes| *bytes = vec![0x48, 0x89, 0xf8, 0xc3]);
        sandbox(DEFAULT_TIMEOUT, 1, |sandbox, _| sandbox.call(&program, 0, &[I8(-2)], 0x1122_3344_5566_7788))
    };
    let returned = |value| [Ok(Outcome::Returned(vec![I64(value)]))];
    assert_eq!(whole_register(""), returned(0x1122_3344_5566_77fe));
    assert_eq!(whole_register("uext"), returned(0xfe));
    assert_eq!(whole_register("sext"), returned(-2));
}

#[test]
fn a_timeout_is_for_one_call() {
    // jmp $
    let endless = link_changed(DIVIDE, |bytes| *bytes = vec![0xeb, 0xfe]);
    let sound = link(DIVIDE);
    let results = sandbox(Duration::from_millis(50), 1, |sandbox, _| {
        [&endless, &sound].map(|program| sandbox.call(program, 0, &[I64(6), I64(3)], 0))
    });
    assert_eq!(results, [Ok([Outcome::Timeout, Outcome::Returned(vec![I64(2)])])]);
}

#[test]
fn threads_may_use_sandboxes_at_once() {
    let program = link(DIVIDE);
    let inputs: Vec<i64> = (0..200).collect();
    let results = parallel_map(&inputs, |&x| {
        sandbox(DEFAULT_TIMEOUT, 1, |sandbox, _| sandbox.call(&program, 0, &[I64(x), I64(2)], 0)).remove(0)
    });
    let expected: Vec<_> = inputs.iter().map(|x| Ok(Outcome::Returned(vec![I64(x / 2)]))).collect();
    assert_eq!(results, expected);
}
