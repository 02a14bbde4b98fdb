//! Chooses the functions and the targets of a patch's run test.

use std::collections::BTreeSet;

use cranelift_codegen::ir::{Function, Opcode};
use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::ControlFlow;
use shiftfold_core::{Compiler, OptLevel, Target, catch_panic};

use super::Rules;
use super::cases::Case;
use super::samples::{Sample, matched_at_home, matched_by, unit_of, with};
use crate::isle::Unit;

const FUNCTIONS_PER_RULE: usize = 3;
const BASELINE: &str = "x86_64";
const OTHER_BACK_ENDS: [&str; 4] = ["aarch64", "s390x", "riscv64", "pulley64"];
/// What a signature with an i128 or many results needs.
const WIDE_SIGNATURES: [&str; 2] = ["enable_llvm_abi_extensions", "enable_multi_ret_implicit_sret"];

pub(crate) struct RunTest<'a> {
    pub header: String,
    pub samples: Vec<&'a Sample>,
}

/// `own` are the patch's rules, and `on` has those of its prerequisites too. None if no function has a run line.
pub(crate) fn choose<'a>(own: &[usize], on: &Rules, cases: &[Case<'a>], samples: &'a [Sample]) -> Option<RunTest<'a>> {
    let ours = with(on);
    // A function that stock cannot compile belongs to the patch that fixes that.
    let compiler = if own.is_empty() { &ours } else { &Compiler::Stock };
    let mut chosen: Vec<&Sample> = Vec::new();
    let is_runnable = |sample: &&Sample| {
        let (function, baseline) = (&sample.function.ir, target(BASELINE, "speed"));
        let compiles =
            || [&baseline, &sample.target].into_iter().all(|target| compiler.compile(function, target).is_ok());
        let is_sound = || own.is_empty() || sample.reliance(Unit::Opt).is_none();
        !sample.run_text.is_empty() && function.dfg.ext_funcs.is_empty() && is_sound() && compiles()
    };
    chosen.extend(cases.iter().map(|case| case.sample).filter(is_runnable));
    for &rule in own {
        let shows =
            |sample: &&Sample| sample.output(&ours, unit_of(rule)).is_ok_and(|output| output.matched.contains(&rule));
        let shown = cases.iter().filter(|case| case.rule == Some(rule) && !case.sample.run_text.is_empty()).count();
        let others =
            matched_at_home(rule, samples).into_iter().filter(|new| chosen.iter().all(|old| old.name != new.name));
        let more =
            Vec::from_iter(others.filter(is_runnable).filter(shows).take(FUNCTIONS_PER_RULE.saturating_sub(shown)));
        chosen.extend(more);
    }
    if chosen.is_empty() {
        let shows = |sample: &&Sample| {
            own.iter()
                .any(|&rule| sample.output(&ours, unit_of(rule)).is_ok_and(|output| output.matched.contains(&rule)))
        };
        chosen.extend(own.iter().filter_map(|&rule| matched_by(rule, samples).filter(is_runnable).find(shows)));
    }
    let mut names = BTreeSet::new();
    let targets = Vec::from_iter(chosen.iter().map(|sample| &sample.target));
    chosen.retain(|sample| names.insert(&sample.name) && targets_accept(&targets, sample, compiler));
    let is_portable = cases.iter().any(|case| case.unit == Unit::Opt);
    (!chosen.is_empty()).then(|| RunTest { header: header(&chosen, is_portable.then_some(&ours)), samples: chosen })
}

fn targets_accept(targets: &[&Target], sample: &Sample, compiler: &Compiler) -> bool {
    let distinct = BTreeSet::from_iter(targets.iter().map(|target| (target.to_string(), level(target))));
    distinct.iter().all(|(name, level)| compiler.compile(&sample.function.ir, &target(name, level)).is_ok())
}

fn level(target: &Target) -> &'static str {
    if target.opt_level() == OptLevel::None { "none" } else { "speed" }
}

/// With `mid_end`, it names every back end that can lower what that makes of the functions.
fn header(samples: &[&Sample], mid_end: Option<&Compiler>) -> String {
    let mut header =
        String::from(if samples.iter().all(|sample| interprets(sample)) { "test interpret\n" } else { "" });
    header += "test run\nset opt_level=speed\n";
    let has_i128 = |sample: &Sample| sample.text.contains("i128") || sample.run_text.contains("i128");
    if samples.iter().any(|sample| has_i128(sample) || sample.function.ir.signature.returns.len() > 2) {
        header.extend(WIDE_SIGNATURES.map(|setting| format!("set {setting}\n")));
    }
    let lines = |names: BTreeSet<String>| String::from_iter(names.iter().map(|name| format!("target {name}\n")));
    let mut names =
        BTreeSet::from_iter(samples.iter().map(|sample| sample.target.to_string()).chain([BASELINE.into()]));
    if let Some(compiler) = mid_end {
        let speed = target(BASELINE, "speed");
        let optimized = samples.iter().filter_map(|sample| compiler.optimize(&sample.function.ir, &speed).ok());
        let callers = samples.iter().filter_map(|sample| Some(sample.caller.as_ref()?.ir.clone()));
        let functions = Vec::from_iter(optimized.map(|optimized| optimized.function).chain(callers));
        let can_lower = |name: &&str| {
            let target = target(name, "none");
            let is_alike = *name != "s390x" || !samples.iter().any(|sample| sees_byte_order(&sample.function.ir));
            is_alike && functions.iter().all(|function| Compiler::Stock.compile(function, &target).is_ok())
        };
        names.extend(OTHER_BACK_ENDS.into_iter().filter(can_lower).map(String::from));
    }
    header += &lines(names);
    let unoptimized = samples.iter().filter(|sample| sample.target.opt_level() == OptLevel::None);
    let names = BTreeSet::from_iter(unoptimized.map(|sample| sample.target.to_string()));
    if !names.is_empty() {
        header += &format!("set opt_level=none\n{}", lines(names));
    }
    header
}

fn target(name: &str, level: &str) -> Target {
    Target::parse(name, &format!("opt_level={level} {}", WIDE_SIGNATURES[0])).expect("every back end is built in")
}

fn sees_byte_order(function: &Function) -> bool {
    let all = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    all.map(|inst| function.dfg.insts[inst].opcode()).any(|op| op.can_load() || op.can_store() || op == Opcode::Bitcast)
}

/// Upstream's runner uses Cranelift's interpreter as it is, without our harness's corrections.
fn interprets(sample: &Sample) -> bool {
    let entry = sample.caller.as_ref().unwrap_or(&sample.function);
    entry.runs.iter().all(|run| {
        let passes = || {
            let mut functions = FunctionStore::from(&sample.function.ir);
            sample.caller.iter().for_each(|caller| functions.add(caller.name(), &caller.ir));
            let state = InterpreterState::default().with_function_store(functions);
            let outcome = Interpreter::new(state).call_by_name(&entry.name(), &run.args);
            matches!(outcome, Ok(ControlFlow::Return(results)) if run.expected.accepts(&results))
        };
        catch_panic(passes).unwrap_or(false)
    })
}
