//! Each test gives a side the machine code of a slightly different function, and sees who is blamed.

use std::time::Duration;

use super::{Builds, Comparison, Options, Status, Subject, compare_batch};
use crate::{ClifFile, CompileError, Compiler, Target};

/// Text to replace in the CLIF that one side compiles.
type Fault<'a> = Option<(&'a str, &'a str)>;

fn compare_with(text: &str, build: impl Fn(&Target) -> Builds) -> Comparison {
    let file = ClifFile::parse("test", text).unwrap();
    let target = file.targets(&Default::default()).unwrap().remove(0);
    let options = Options { inputs: 64, timeout: Duration::from_millis(50), ..Options::default() };
    compare_batch(&[Subject::in_file(&file, 0, &options)], &target, &options, &|_| build(&target)).remove(0)
}

fn builds(text: &str, [stock, ours]: [Fault; 2], target: &Target) -> Builds {
    let compile = |compiler: Compiler, fault: Fault| {
        let faulty = fault.map_or(text.to_owned(), |(from, to)| text.replace(from, to));
        assert_eq!(fault.is_some(), faulty != text, "{fault:?} changes nothing");
        compiler.compile(&ClifFile::parse("test", &faulty).unwrap().functions[0].ir, target)
    };
    let (stock, ours) = (compile(Compiler::Stock, stock).into(), compile(Compiler::ours(), ours).into());
    Builds { stock, ours, rules: Vec::new(), notes: Vec::new() }
}

fn compare(text: &str, stock: Fault, ours: Fault) -> Comparison {
    compare_with(text, |target| builds(text, [stock, ours], target))
}

fn function(signature: &str, body: &str) -> String {
    let params = signature[1..signature.find(')').unwrap()].split_terminator(", ").enumerate();
    let params: Vec<_> = params.map(|(index, ty)| format!("v{index}: {ty}")).collect();
    format!("function %f{signature} {{\nblock0({}):\n{}\n}}\n", params.join(", "), body.replace("; ", "\n"))
}

/// Checks that `text` passes as it is and is caught with the fault, and returns what our side then did.
#[track_caller]
fn caught(text: &str, from: &str, to: &str) -> String {
    let clean = compare(text, None, None).verdict;
    assert_eq!((clean.status, clean.inputs, clean.interpreted), (Status::Agree, 64, 64));
    let faulty = compare(text, None, Some((from, to))).verdict;
    assert_eq!(faulty.status, Status::Wrong);
    faulty.mismatch.unwrap().shiftfold
}

#[test]
fn the_wrong_side_is_named() {
    let text = function("(i32, i32) -> i32", "v2 = sshr v0, v1; return v2");
    let fault = Some(("sshr", "ushr"));
    let status = |stock, ours| compare(&text, stock, ours).verdict.status;
    assert_eq!(status(None, fault), Status::Wrong);
    assert_eq!(status(fault, None), Status::StockWrong);
    assert_eq!(status(fault, fault), Status::BothWrong);
    assert!(!Status::StockWrong.is_failure() && Status::BothWrong.is_failure());
}

#[test]
fn a_flipped_bit_in_the_machine_code_is_caught() {
    let text = function("(i64) -> i64", "v1 = iconst.i64 0x5a5a5a; v2 = bxor v0, v1; return v2");
    let comparison = compare_with(&text, |target| {
        let mut builds = builds(&text, [None, None], target);
        *builds.ours.shown.as_mut().unwrap().bytes.iter_mut().find(|byte| **byte == 0x5a).unwrap() ^= 1;
        builds
    });
    assert_eq!(comparison.verdict.status, Status::Wrong);
    assert_eq!(comparison.verdict.mismatch.unwrap().interpreter.unwrap(), "returned 0x5a5a5a");
}

#[test]
fn junk_above_a_narrow_argument_is_caught() {
    let text = function("(i8) -> i64", "v1 = uextend.i64 v0; return v1");
    let forgetful = function("(i64) -> i64", "return v0");
    caught(&text, &text, &forgetful);
}

#[test]
fn a_fault_on_one_value_is_found_from_the_constants() {
    let body = "v1 = iconst.i64 0x1234567890; v2 = icmp ult v0, v1; return v2";
    caught(&function("(i64) -> i8", body), "ult", "ule");
}

#[test]
fn a_load_that_is_too_wide_meets_a_guard_page() {
    let text = function("(i64) -> i16", "v1 = load.i16 notrap v0; return v1");
    // At this level the reversals stay, and keep any rule from narrowing the load again.
    let target = Target::parse("x86_64", "opt_level=none").unwrap();
    for (offset, rotation) in [("", 0), ("-2", 16)] {
        let wide = format!(
            "v2 = load.i32 notrap v0{offset}\nv3 = bitrev v2\nv4 = bitrev v3\nv5 = iconst.i32 {rotation}
             v6 = rotl v4, v5\nv1 = ireduce.i16 v6"
        );
        let fault = Some(("v1 = load.i16 notrap v0", wide.as_str()));
        let verdict = compare_with(&text, |_| builds(&text, [None, fault], &target)).verdict;
        assert_eq!(verdict.status, Status::Wrong);
        assert!(verdict.mismatch.unwrap().shiftfold.starts_with("crashed"));
    }
}

#[test]
fn a_narrowed_load_must_still_trap() {
    let text = function("(i64) -> i8", "v1 = load.i64 v0; v2 = ireduce.i8 v1; return v2");
    assert!(caught(&text, "load.i64 v0", "uload8.i64 v0").starts_with("returned"));
}

#[test]
fn stores_are_compared() {
    let text = function("(i64, i32, i64)", "v3 = uextend.i64 v1; v4 = iadd v3, v2; istore16 notrap v0, v4-6; return");
    for wrong in ["istore8 notrap v0, v4-6", "istore16 notrap v0, v4-5", "istore32 notrap v0, v4-6", "nop"] {
        caught(&text, "istore16 notrap v0, v4-6", wrong);
    }
}

#[test]
fn pointers_are_found_in_memory_and_through_loops() {
    let body = "v2 = load.i64 notrap v1+8; jump block1(v2, v0); block1(v3: i64, v4: i64):; istore8 notrap v4, v3; \
        v5 = iconst.i64 1; v6 = iadd v3, v5; v7 = isub v4, v5; v8 = icmp sgt v7, v5; \
        brif v8, block1(v6, v7), block2; block2:; return";
    let text = function("(i64, i64)", body);
    let verdict = compare(&text, None, Some(("sgt", "sge"))).verdict;
    assert_eq!(verdict.status, Status::Wrong);
    assert!(verdict.interpreted > 16, "{verdict:?}");
}

#[test]
fn an_address_with_no_base_is_run() {
    let text = function("(i64) -> i8", "v1 = iconst.i64 9; v2 = imul v0, v1; v3 = load.i8 notrap v2; return v3");
    caught(&text, "notrap v2", "notrap v2+1");
}

#[test]
fn traps_are_compared_by_code() {
    let text = function("(i32)", "trapz v0, user1; return");
    assert_eq!(caught(&text, "user1", "user2"), "trapped with user2");
    assert_eq!(caught(&text, "trapz v0, user1", "nop"), "returned");
    assert!(compare(&text, None, None).verdict.trapped > 0);
}

#[test]
fn an_open_nan_is_no_mismatch_and_a_copied_one_is() {
    let sum = function("(f32, f32, i64) -> f32", "v3 = fadd v0, v1; store v3, v2; return v3");
    assert_eq!(compare(&sum, None, Some(("v0, v1", "v1, v0"))).verdict.status, Status::Agree);
    let text = function("(f64) -> f64", "v1 = fneg v0; return v1");
    caught(&text, "v1 = fneg v0", "v2 = f64const -0.0\nv1 = fsub v2, v0");
}

#[test]
fn without_the_interpreter_no_side_is_blamed() {
    let text = function("(i8x16, i8x16) -> i8x16", "v2 = x86_pshufb v0, v1; return v2");
    let verdict = compare(&text, None, None).verdict;
    assert_eq!((verdict.status, verdict.interpreted), (Status::TwoWay, 0));
    assert_eq!(verdict.reason.unwrap(), "the interpreter cannot run this `x86_pshufb`");
    assert_eq!(compare(&text, Some(("v0, v1", "v1, v0")), None).verdict.status, Status::Differ);
}

#[test]
fn a_run_line_outranks_agreement() {
    let text = function("(i8) -> i8", "v1 = ineg v0; return v1") + "; run: %f(1) == -1\n; run: %f(2) == 2\n";
    let verdict = compare(&text, None, None).verdict;
    assert_eq!((verdict.status, verdict.run_lines), (Status::BothWrong, 2));
    assert_eq!(verdict.mismatch.unwrap().line, Some(7));
}

#[test]
fn code_that_never_ends_is_right_only_if_its_clif_never_does() {
    let forever = function("()", "jump block1; block1:; jump block1");
    let verdict = compare(&forever, None, None).verdict;
    assert!(verdict.status == Status::NotRun && verdict.inputs > 0, "{verdict:?}");
    assert_eq!(
        compare(&forever, None, Some(("block1:\njump block1", "block1:\nreturn"))).verdict.status,
        Status::Wrong
    );
    let fault = Some(("return", "jump block1\nblock1:\njump block1"));
    assert_eq!(compare(&function("()", "return"), None, fault).verdict.status, Status::Wrong);
    assert_eq!(compare(&function("()", "return"), fault, None).verdict.status, Status::StockFailed);
}

#[test]
fn ours_is_still_checked_where_stock_does_not_compile() {
    let text = function("(i16) -> i16", "v1 = bnot v0; return v1");
    let status = |fault| {
        let stock = || Err(CompileError::Panic("no".into())).into();
        compare_with(&text, |target| Builds { stock: stock(), ..builds(&text, [None, fault], target) }).verdict.status
    };
    assert_eq!(status(None), Status::StockFailed);
    assert_eq!(status(Some(("bnot", "ineg"))), Status::Wrong);
}

#[test]
fn what_cannot_run_is_not_passed() {
    let null = function("() -> i8", "v0 = iconst.i64 0; v1 = load.i8 notrap v0; return v1");
    let verdict = compare(&null, None, None).verdict;
    assert_eq!((verdict.status, verdict.inputs), (Status::NotRun, 0));
}

/// Stores to memory and to a slot, calls a name and a pointer, and stores again.
const CALLER: &str = "function %f(i64, i32) -> i32 {
        ss0 = explicit_slot 8
        sig0 = (i32, i64) -> i32
        fn0 = colocated %elsewhere sig0
    block0(v0: i64, v1: i32):
        v2 = stack_addr.i64 ss0
        v3 = bnot v1
        store notrap v3, v2
        store notrap v3, v0
        v4 = call fn0(v1, v2)
        store notrap v1, v0
        v5 = load.i64 notrap v0+8
        v6 = call_indirect sig0, v5(v4, v0)
        v7 = load.i32 notrap v2+4
        v8 = iadd v6, v7
        return v8
    }";

fn stand_ins_catch_faults(target: &str) {
    let text = format!("target {target}\n{CALLER}");
    assert_eq!(compare(&text, None, None).verdict.status, Status::Agree);
    for (from, to, phrase) in [
        ("fn0(v1, v2)", "fn0(v3, v2)", "call 1 was %elsewhere(0x"),
        ("store notrap v3, v0", "nop", "with other memory"),
        ("store notrap v3, v2", "store notrap v1, v2", "with other memory"),
        ("v5(v4, v0)", "v5(v1, v0)", "call 2 was 0x2"),
        ("v6 = call_indirect sig0, v5(v4, v0)", "v6 = iconst.i32 0", "made no call 2"),
        ("%elsewhere", "%another", "call 1 was %another"),
        ("v2+4", "v2", "returned"),
    ] {
        let verdict = compare(&text, None, Some((from, to))).verdict;
        assert_eq!(verdict.status, Status::Wrong, "{to} on {target}");
        let ours = verdict.mismatch.unwrap().shiftfold;
        assert!(ours.contains(phrase), "{to} on {target}: {ours}");
    }
}

#[test]
fn both_sides_must_make_the_same_calls_with_the_same_memory() {
    ["x86_64", "pulley64"].into_iter().for_each(stand_ins_catch_faults);
}

#[test]
#[ignore = "needs qemu-user"]
fn with_qemu_both_sides_must_make_the_same_calls() {
    ["aarch64", "riscv64", "s390x"].into_iter().for_each(stand_ins_catch_faults);
}

#[test]
fn calls_are_compared_where_the_interpreter_has_given_up() {
    let text = "function %f(i8x16, i32) {
            fn0 = %elsewhere(i8x16, i32)
        block0(v0: i8x16, v1: i32):
            v2 = x86_pshufb v0, v0
            call fn0(v2, v1)
            return
        }";
    assert_eq!(compare(text, None, None).verdict.status, Status::TwoWay);
    assert_eq!(compare(text, None, Some(("fn0(v2,", "fn0(v0,"))).verdict.status, Status::Differ);
}

#[test]
fn constants_are_not_counted_as_instructions() {
    let text = function("() -> i32x4", "v0 = vconst.i32x4 [1 2 3 4]; return v0");
    let listing = compare(&text, None, None).stock.unwrap();
    assert!(listing.disassembly.ends_with("retq\n"), "{}", listing.disassembly);
    assert_eq!(listing.instructions, 6);
}
