//! Runs the filetests' run lines on the other back ends, so that what our rules make for them is executed too.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::path::Path;

use cranelift_codegen::ir::{Endianness, Function, Opcode};
use shiftfold_core::{
    ClifFile, Compiler, DEFAULT_TIMEOUT, JUNK, Loadable, Outcome, Program, Target, compare, load, parallel_map, sandbox,
};

/// A run line that was written for x86-64 may rely on its order of bytes.
fn may_see_byte_order(function: &Function) -> bool {
    let mut insts = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    insts.any(|inst| matches!(function.dfg.insts[inst].opcode(), op if op.can_load() || op == Opcode::Call))
}

/// Each function with run lines, and those that fail. `None` if it cannot run there.
fn run(file: &ClifFile, target: &Target) -> Vec<(String, Option<Vec<String>>)> {
    let compile = |function| Loadable::new(function, target).compile(&Compiler::ours()).ok();
    let is_little = target.stock_isa().endianness() == Endianness::Little;
    let has_runs = |index: &usize| !file.functions[*index].runs.is_empty();
    let wanted = Vec::from_iter((0..file.functions.len()).filter(has_runs));
    let code = Vec::from_iter(file.functions.iter().map(|function| compile(&function.ir)));
    let program = Program::link(file.functions.iter().zip(&code).map(|(function, code)| (&function.ir, code.as_ref())));
    let failures = sandbox(DEFAULT_TIMEOUT, wanted.len(), |sandbox, job| {
        let function = &file.functions[wanted[job]];
        let mut failures = Vec::new();
        for run in function.runs.iter().filter(|_| is_little || !may_see_byte_order(&function.ir)) {
            match sandbox.call(&program, wanted[job], &run.args, JUNK) {
                Outcome::Returned(results) if run.expected.accepts(&results) => {}
                Outcome::NotRun(_) | Outcome::Skipped(_) => return None,
                other => failures.push(format!("{}:{} on {target}: {other}", file.name, run.line)),
            }
        }
        Some(failures)
    });
    wanted.iter().zip(failures).map(|(&index, failures)| (file.functions[index].name(), failures.unwrap())).collect()
}

/// Gives the names of the functions that ran.
fn run_lines_hold_on(target: &str) -> Vec<String> {
    let mut files = load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests")]).unwrap();
    // No rule for x86-64 reaches another back end.
    files.retain(|file| !file.name.contains("filetests/x64/") && file.functions.iter().any(|it| !it.runs.is_empty()));
    let target = Target::parse(target, "opt_level=speed").unwrap();
    target.runnable().unwrap();
    let outcomes = parallel_map(&files, |file| run(file, &target)).concat();
    let functions = outcomes.len();
    let (ran, wrong): (Vec<_>, Vec<_>) = outcomes.into_iter().filter_map(|(name, wrong)| Some((name, wrong?))).unzip();
    assert_eq!(wrong.concat(), [""; 0]);
    assert!(ran.len() * 4 > functions * 3, "only {} of {functions} functions ran on {target}", ran.len());
    ran
}

#[test]
fn run_lines_hold_on_pulley() {
    let ran = run_lines_hold_on("pulley64");
    for ours in ["%narrow_rotates", "%wide_logic", "%wide_moves", "%built_for_pulley_mask", "%built_for_pulley_slt"] {
        assert!(ran.iter().any(|name| name == ours), "{ours} did not run");
    }
}

#[test]
#[ignore = "needs qemu-user"]
fn with_qemu_run_lines_hold_on_the_others() {
    for target in ["aarch64", "riscv64 has_v has_zba has_zbb has_zbs", "s390x"] {
        run_lines_hold_on(target);
    }
}

#[test]
#[ignore = "needs qemu-user"]
fn with_qemu_our_fixes_give_the_right_results() {
    let files = load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests/fixes")]).unwrap();
    let with_targets = files.iter().flat_map(|file| {
        let targets = file.targets(&Default::default()).unwrap().into_iter();
        targets.filter(|target| !target.is_x86_64()).map(move |target| (file, target))
    });
    let (mut options, mut ran, mut wrong) = (compare::Options::default(), 0, Vec::new());
    options.inputs = 16;
    compare::files(&Vec::from_iter(with_targets), &options, |comparison| {
        ran += usize::from(comparison.verdict.inputs > 0);
        // Some fixes refuse a function.
        if comparison.verdict.status.is_failure() && comparison.shiftfold.is_some() {
            wrong.push(format!("{} on {}: {:?}", comparison.name, comparison.target, comparison.verdict));
        }
    });
    assert_eq!(wrong, [""; 0]);
    assert!(ran > 50, "only {ran} ran");
}
