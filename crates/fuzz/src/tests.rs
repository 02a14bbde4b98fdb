use std::path::Path;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Function, InstBuilder, InstructionData, Opcode, types};
use cranelift_codegen::settings;
use shiftfold_core::{ClifFile, CompileError, Compiler};

use crate::check::Checker;
use crate::generate::Generator;
use crate::program::{Detail, Exit, Node, Op, Program};
use crate::{Failure, Kind, Options, failure, run, run_with};

fn filetests() -> Vec<ClifFile> {
    shiftfold_core::load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests")]).unwrap()
}

/// Fuzzes a compiler that first applies `sabotage` to each instruction, and returns the smallest failure.
fn find(count: u64, sabotage: fn(&mut InstructionData, types::Type) -> Result<(), CompileError>) -> (Failure, Checker) {
    let options = Options { count, ..Options::default() };
    let mut checker = Checker::new(Compiler::ours(), options.seed);
    checker.compile_with = Box::new(move |compiler, function, target| {
        let mut function: Function = function.clone();
        for inst in (0..function.dfg.num_insts() as u32).map(cranelift_codegen::ir::Inst::from_u32) {
            let ty = function.dfg.ctrl_typevar(inst);
            sabotage(&mut function.dfg.insts[inst], ty)?;
        }
        compiler.compile(&function, target)
    });
    let failures = run_with(&checker, &options, &[], |_| {}).failures;
    let smallest = failures.into_iter().min_by_key(|failure| (failure.command.len(), failure.filetest.len()));
    (smallest.expect("the fault is found"), checker)
}

/// The filetest must fail with the fault and pass without it.
fn assert_reproduces(failure: &Failure, faulty: &Checker) {
    assert_eq!(failure.command, "test", "{}", failure.filetest);
    let file = ClifFile::parse("failure", &failure.filetest).unwrap();
    let target = &file.test_targets(&Default::default()).unwrap()[0];
    assert!(faulty.run_line_fails(&failure.filetest, target));
    assert!(!Checker::new(Compiler::ours(), 0).run_line_fails(&failure.filetest, target), "{}", failure.filetest);
}

fn instructions(failure: &Failure) -> usize {
    ClifFile::parse("failure", &failure.filetest).unwrap().functions[0].ir.dfg.num_insts()
}

#[test]
fn a_fixed_seed_is_clean() {
    let report = run(&Options { seed: 1, count: 200, ..Options::default() }, &filetests(), |_| {});
    let filetests: Vec<_> = report.failures.iter().map(|failure| failure.filetest.as_str()).collect();
    assert!(report.failed == 0 && report.longer.is_empty(), "{}", filetests.join("\n"));
    assert!(report.not_run < 40, "{} functions were not run", report.not_run);
    assert!(report.never_fired().count() < report.rules.len());
}

#[test]
fn functions_are_valid_and_depend_only_on_their_seed_and_number() {
    let files = filetests();
    let generator = || Generator::new(files.iter().flat_map(|file| &file.functions).map(|function| &function.ir));
    let (first, second) = (generator(), generator());
    let flags = settings::Flags::new(settings::builder());
    for number in 0..1500 {
        let program = first.function(7, number);
        assert_eq!(program, second.function(7, number));
        for function in failure::parse(&program.to_clif()).functions {
            let verified = cranelift_codegen::verify_function(&function.ir, &flags);
            assert!(verified.is_ok(), "{verified:?}\n{}", program.to_clif());
        }
    }
    assert_ne!(first.function(7, 0), first.function(8, 0));
}

#[test]
fn a_scalar_is_not_cast_to_a_dynamic_vector() {
    let op = Op::Inst { opcode: Opcode::Bitcast, ctrl: types::I64X2, detail: Detail::None };
    let nodes = vec![Node::param(types::I128), Node { op, ty: types::I64X2, args: vec![0], block: 0 }];
    let mut program = Program { nodes, returns: vec![types::I64X2], dynamic: true, ..Program::default() };
    program.blocks[0].exit = Exit::Return(vec![1]);
    let function = &failure::parse(&program.to_clif()).functions[0].ir;
    cranelift_codegen::verify_function(function, &settings::Flags::new(settings::builder())).unwrap();
}

#[test]
fn an_injected_miscompile_is_found_and_shrunk() {
    let (failure, checker) = find(60, |inst, ty| {
        if let InstructionData::Binary { opcode: opcode @ Opcode::Sshr, .. } = inst
            && ty == types::I32
        {
            *opcode = Opcode::Ushr;
        }
        Ok(())
    });
    assert_eq!(instructions(&failure), 2, "{}", failure.filetest);
    assert!(failure.filetest.contains("sshr"));
    assert_reproduces(&failure, &checker);
}

#[test]
fn a_miscompiled_load_gets_a_filetest_with_memory() {
    let (failure, checker) = find(50, |inst, _| {
        if let InstructionData::Load { offset, .. } = inst
            && (-8..0).contains(&i32::from(*offset)) | (*offset == 0.into())
        {
            *offset = (i32::from(*offset) + 1).into();
        }
        Ok(())
    });
    assert!(failure.filetest.contains("%with_memory"), "{}", failure.filetest);
    assert_reproduces(&failure, &checker);
}

#[test]
fn a_failure_to_compile_that_stock_does_not_share_counts() {
    let (failure, _) = find(25, |inst, _| match inst.opcode() {
        Opcode::Sshr => Err(CompileError::Panic("no sshr".into())),
        _ => Ok(()),
    });
    assert!(failure.problem.ends_with("no sshr") && failure.filetest.contains("test compile"));
    assert_eq!(instructions(&failure), 2, "{}", failure.filetest);
}

#[test]
fn the_store_that_stock_loses_is_found() {
    // Later series lose one only in rarer shapes.
    if shiftfold::tooling::SERIES > 135 {
        return;
    }
    let options = Options { count: 500, ..Options::default() };
    let mut checker = Checker::new(Compiler::ours(), options.seed);
    checker.compile_with = Box::new(|ours, function, target| {
        Compiler::Stock.compile(function, target).or_else(|_| ours.compile(function, target))
    });
    let failures = run_with(&checker, &options, &[], |_| {}).failures;
    // Where the lost store would have trapped, the code times out in its place.
    let never_ends = |problem: &str| problem.contains("looped for ever") || problem.contains("timed out");
    let lost = failures.iter().find(|failure| never_ends(&failure.problem)).expect("it is found");
    assert!(lost.kind == Kind::Wrong && lost.filetest.matches("store").count() == 2, "{}", lost.filetest);
}

#[test]
fn a_rule_that_lengthens_code_is_found_and_blamed() {
    let options = Options { count: 100, ..Options::default() };
    let mut checker = Checker::new(Compiler::ours(), options.seed);
    // Wherever the rule matches, the function gets a row of fences.
    checker.compile_with = Box::new(|compiler, function, target| {
        let compiled = compiler.compile(function, target)?;
        if !compiled.rule_names().contains(&"field_masked") {
            return Ok(compiled);
        }
        let mut function = function.clone();
        let entry = function.layout.entry_block().unwrap();
        let mut at = FuncCursor::new(&mut function).at_first_insertion_point(entry);
        (0..12).for_each(|_| _ = at.ins().fence());
        // Pulley has no fence.
        compiler.compile(&function, target).or(Ok(compiled))
    });
    let report = run_with(&checker, &options, &[], |_| {});
    let longer = report.failures.iter().find(|failure| failure.kind == Kind::Longer).expect("it is found");
    assert_eq!((report.failed, &longer.rules[..]), (0, &["field_masked"][..]));
    assert!(report.longer["field_masked"] > 0 && instructions(longer) <= 4, "{}", longer.filetest);
}

#[test]
fn the_report_is_the_same_on_one_core() {
    let options = Options { seed: 2, count: 30, ..Options::default() };
    let on_all_cores = run(&options, &[], |_| {});
    // SAFETY: the set is plain data, and only this thread and those that it starts are confined.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut set);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&set), &set), 0);
    }
    assert_eq!(run(&options, &[], |_| {}), on_all_cores);
}
