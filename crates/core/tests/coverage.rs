//! Every rule must matter to some filetest function, and that function must be run.
//!
//! A match alone proves little, since the optimizer may drop what the rule built.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use cranelift_codegen::ir::{Function, Inst, Opcode, Value};
use shiftfold_core::compare::{self, Status};
use shiftfold_core::{ClifFile, Compiled, Compiler, RULES, RuleSet, Target, load, parallel_map};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Coverage {
    NeverMatches,
    ChangesNothing,
    NotRun,
    Covered,
}

#[test]
fn every_rule_changes_a_filetest_that_runs() {
    let files = load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests")]).unwrap();
    let mut gaps = Vec::new();
    for (rule, coverage) in RULES.iter().zip(measure(&files)) {
        let gap = match coverage {
            Coverage::NeverMatches if rule.is_upstreams() => continue,
            Coverage::NeverMatches => "matches in no filetest",
            Coverage::ChangesNothing => "matches, but no filetest's output changes when it is switched off",
            Coverage::NotRun => "changes only functions that are not run on that target",
            Coverage::Covered => continue,
        };
        gaps.push(format!("{}:{}: {} {gap}", rule.file, rule.line, rule.name));
    }
    assert!(gaps.is_empty(), "{} of {} rules lack a filetest:\n{}", gaps.len(), RULES.len(), gaps.join("\n"));
}

#[test]
fn gaps_are_noticed() {
    let best = |result: &str, test: &str, run_line: &str| {
        let text = format!(
            "{test}
             set opt_level=speed
             function %f(i32, i32) -> i32 {{
             block0(v0: i32, v1: i32):
                 v2 = ishl v0, v1
                 v3 = ushr v2, v1
                 v4 = ishl v3, v1
                 return {result}
             }}
             {run_line}"
        );
        measure(&[ClifFile::parse("shifts.clif", &text).unwrap()]).into_iter().max().unwrap()
    };
    let run_line = "; run: %f(0, 0) == 0";
    assert_eq!(best("v4", "test run", run_line), Coverage::Covered);
    assert_eq!(best("v4", "test run", ""), Coverage::NotRun);
    assert_eq!(best("v4", "test interpret", run_line), Coverage::NotRun);
    assert_eq!(best("v0", "test run", run_line), Coverage::ChangesNothing);
}

#[test]
fn a_function_with_pointers_counts_only_if_it_returns() {
    let best = |end: &str| {
        let text = format!(
            "test compile
             set opt_level=speed
             target x86_64
             function %f(i64, i32, i32) {{
             block0(v0: i64, v1: i32, v2: i32):
                 v3 = ishl v1, v2
                 v4 = ushr v3, v2
                 v5 = ishl v4, v2
                 store v5, v0
                 {end}
             }}"
        );
        measure(&[ClifFile::parse("stores.clif", &text).unwrap()]).into_iter().max().unwrap()
    };
    assert_eq!((best("return"), best("trap user1")), (Coverage::Covered, Coverage::NotRun));
}

/// The best that `files` do for each rule.
fn measure(files: &[ClifFile]) -> Vec<Coverage> {
    let mut cases = Vec::new();
    for file in files {
        for target in file.test_targets(&Default::default()).unwrap() {
            let executes = file.has_test("run") && target.is_x86_64();
            for function in &file.functions {
                cases.push((&function.ir, target.clone(), executes && !function.runs.is_empty()));
            }
        }
    }

    let best = Mutex::new(vec![Coverage::NeverMatches; RULES.len()]);
    parallel_map(&cases, |(function, target, has_run_lines)| {
        let Ok(with) = Compiler::ours().compile(function, target) else { return };
        let is_run = *has_run_lines || takes_pointers(function) && runs_on_generated_memory(function, target);
        let worth = if is_run { Coverage::Covered } else { Coverage::NotRun };
        for &rule in &with.rules {
            if best.lock().unwrap()[rule] >= worth {
                continue;
            }
            let without = Compiler::Shiftfold(RuleSet::all_but(rule)).compile(function, target);
            let same = without.is_ok_and(|without| same_output(&with, &without));
            let mut best = best.lock().unwrap();
            best[rule] = best[rule].max(if same { Coverage::ChangesNothing } else { worth });
        }
    });
    best.into_inner().unwrap()
}

/// A run line cannot give a function memory. One that has stack slots brings its own.
fn takes_pointers(function: &Function) -> bool {
    let mut opcodes = instructions(function).map(|inst| function.dfg.insts[inst].opcode());
    function.sized_stack_slots.is_empty() && opcodes.any(|op| op != Opcode::Fence && (op.can_load() || op.can_store()))
}

/// Runs it against the interpreter, and says whether any call returned.
fn runs_on_generated_memory(function: &Function, target: &Target) -> bool {
    // As with a run line, a host that lacks the CPU's features leaves this to one that has them.
    if target.runnable().is_err() {
        return target.is_x86_64();
    }
    let mut options = compare::Options::default();
    options.inputs = 16;
    let verdict = compare::function(function, target, &options).verdict;
    assert!(!verdict.status.is_failure(), "{} on {target}: {verdict:?}", function.name);
    verdict.status >= Status::Agree && verdict.inputs > verdict.trapped
}

fn instructions(function: &Function) -> impl Iterator<Item = Inst> {
    function.layout.blocks().flat_map(|block| function.layout.block_insts(block))
}

fn same_output(a: &Compiled, b: &Compiled) -> bool {
    a.bytes == b.bytes && renumbered(&a.optimized) == renumbered(&b.optimized)
}

/// The instructions, with values numbered in order of appearance: a result that was built and
/// dropped shifts the numbers and nothing else.
fn renumbered(function: &Function) -> Vec<String> {
    let mut numbers = HashMap::new();
    let mut words = Vec::new();
    for inst in instructions(function) {
        let text = function.dfg.display_inst(inst).to_string();
        for word in text.split(';').next().unwrap().split(|c: char| !c.is_alphanumeric() && c != '-') {
            let value = word.strip_prefix('v').and_then(|number| Value::with_number(number.parse().ok()?));
            let next = numbers.len();
            words.push(value.map_or(word.to_owned(), |value| format!("v{}", numbers.entry(value).or_insert(next))));
        }
    }
    words
}
