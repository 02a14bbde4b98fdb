//! Compiles functions for many targets, runs what can be run here, and finds the faults.

use std::collections::HashMap;
use std::time::Duration;

use cranelift_codegen::ir::Function;
use shiftfold_core::compare::{Mismatch, Replay, Trials};
use shiftfold_core::{CompileError, Compiled, Compiler, Loadable, OptLevel, Program, RULES, Rule, RunLine, Target};

use crate::longer::Longer;
use crate::targets::{self, Targets};

/// The inputs for each function.
pub(crate) const INPUTS: usize = 32;
/// A generated function that ends does so within microseconds.
const TIMEOUT: Duration = Duration::from_millis(100);

type Compile = dyn Fn(&Compiler, &Function, &Target) -> Result<Compiled, CompileError> + Sync;

pub(crate) struct Checker {
    /// The compiler under test.
    pub compiler: Compiler,
    /// Runs that compiler, perhaps with fewer rules.
    pub compile_with: Box<Compile>,
    /// The seed of every function's inputs.
    pub seed: u64,
    pub targets: Targets,
}

#[derive(Clone)]
pub(crate) enum Fault {
    Wrong(Box<(Mismatch, Option<Replay>)>),
    /// The function compiles with the other compiler, or without the mid-end.
    Compile(CompileError),
    /// The bytes that the function's loads read, before and after the mid-end.
    ReadsMore(u32, u32),
    Longer(Longer),
}

impl Fault {
    /// What faults with one cause have in common: a rule, or a message without the numbers of values and types.
    pub fn symptom(&self) -> String {
        match self {
            Fault::Wrong(_) => String::new(),
            Fault::Compile(error) => error.to_string().chars().filter(char::is_ascii_alphabetic).take(100).collect(),
            Fault::ReadsMore(..) => "reads more".into(),
            Fault::Longer(longer) => longer.rule().into(),
        }
    }
}

/// What one function showed.
#[derive(Default)]
pub(crate) struct Checked {
    /// The builds that ran.
    pub builds: usize,
    pub calls: usize,
    /// The rules that matched in them.
    pub rules: Vec<usize>,
    /// The first fault of each kind, with its target.
    pub faults: Vec<(Target, Fault)>,
}

impl Checked {
    fn add(&mut self, target: &Target, fault: Fault) {
        if self.faults.iter().all(|(_, known)| std::mem::discriminant(known) != std::mem::discriminant(&fault)) {
            self.faults.push((target.clone(), fault));
        }
    }
}

/// These families copy or split code to gain time, so its length says nothing of them.
const TRADE_LENGTH: [&str; 2] = ["opt/memory_accesses/state", "opt/control_flow/loops"];

/// A function to check.
pub(crate) struct Case<'a> {
    /// The function, then those that it calls.
    pub functions: Vec<&'a Function>,
    pub targets: Vec<&'a Target>,
    pub runs: &'a [RunLine],
    pub inputs: usize,
}

impl Checker {
    pub fn new(compiler: Compiler, seed: u64) -> Self {
        Checker { compiler, compile_with: Box::new(Compiler::compile), seed, targets: Targets::new() }
    }

    pub fn compile(&self, function: &Function, target: &Target) -> Result<Compiled, CompileError> {
        (self.compile_with)(&self.compiler, function, target)
    }

    /// Compiles with the rules at the indexes `off` switched off too.
    pub(crate) fn compile_without(&self, off: &[usize], function: &Function, target: &Target) -> Option<Compiled> {
        let Compiler::Shiftfold(rules) = &self.compiler else { return None };
        (self.compile_with)(&Compiler::Shiftfold(rules.without(off)), function, target).ok()
    }

    /// Checks each case, in one sandbox.
    pub fn check(&self, cases: &[Case]) -> Vec<Checked> {
        let mut results: Vec<Checked> = cases.iter().map(|_| Checked::default()).collect();
        let mut builds = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            let first = builds.len();
            for &target in &case.targets {
                let compiled = case.functions.iter().map(|function| {
                    let (compiled, fault) = self.inspect(function, target);
                    fault.into_iter().for_each(|fault| results[index].add(target, fault));
                    let loadable = Loadable::new(function, target);
                    compiled.and_then(|it| {
                        if loadable.changes.is_empty() { Some(it) } else { loadable.compile(&self.compiler).ok() }
                    })
                });
                if let Some(compiled) = compiled.collect::<Option<_>>().filter(|_| self.targets.can_run(target)) {
                    builds.push(Build::new(index, target, compiled));
                }
            }
            merge_equal(&mut builds, first);
        }
        self.run(cases, &builds, &mut results);
        results
    }

    /// Compiles a function, and finds the fault that shows without running it.
    pub fn inspect(&self, function: &Function, target: &Target) -> (Option<Compiled>, Option<Fault>) {
        let compiled = match self.compile(function, target) {
            Ok(compiled) => compiled,
            Err(error) => return (None, self.must_compile(function, target, &error).then_some(Fault::Compile(error))),
        };
        let less = |is_off: fn(&Rule) -> bool| {
            let off = Vec::from_iter((0..RULES.len()).filter(|&rule| is_off(&RULES[rule])));
            let matters = compiled.rules.iter().any(|rule| off.contains(rule));
            (matters.then(|| self.compile_without(&off, function, target)).flatten(), off)
        };
        let (uncopied, _) = less(|rule| rule.name == "loop_gets_guarded_entry");
        let (before, after) = (bytes_read(function), bytes_read(&uncopied.as_ref().unwrap_or(&compiled).optimized));
        let fault = if after > before {
            Some(Fault::ReadsMore(before, after))
        } else {
            let (plain, traded) = less(|rule| TRADE_LENGTH.contains(&rule.family));
            let without = |off: &[usize]| self.compile_without(&[off, &traded].concat(), function, target);
            Longer::find(function, target, plain.as_ref().unwrap_or(&compiled), &without).map(Fault::Longer)
        };
        (Some(compiled), fault)
    }

    fn must_compile(&self, function: &Function, target: &Target, error: &CompileError) -> bool {
        if matches!(error, CompileError::Invalid(_)) {
            return true;
        }
        let other = if self.compiler == Compiler::Stock { Compiler::ours() } else { Compiler::Stock };
        let compiles = |target: &Target| other.compile(function, target).is_ok();
        let is_possible =
            compiles(target) || (target.opt_level() != OptLevel::None && compiles(&targets::unoptimized(target)));
        is_possible && !self.refuses_only_alignment(function, target, error)
    }

    /// A slot that cannot be aligned may be refused.
    fn refuses_only_alignment(&self, function: &Function, target: &Target, error: &CompileError) -> bool {
        let mut relaxed = function.clone();
        relaxed.sized_stack_slots.values_mut().for_each(|slot| slot.align_shift = slot.align_shift.min(3));
        matches!(error, CompileError::Unsupported(_)) && self.compile(&relaxed, target).is_ok()
    }

    fn run(&self, cases: &[Case], builds: &[Build], results: &mut [Checked]) {
        // Builds for like platforms share their trials.
        let mut trials = HashMap::new();
        let key = |build: &Build| (build.case, build.target.platform());
        for (index, platform) in builds.iter().map(key) {
            let Case { functions, runs, inputs, .. } = &cases[index];
            trials
                .entry((index, platform))
                .or_insert_with(|| Trials::new(functions, platform, runs, *inputs, self.seed));
        }
        let trials = builds.iter().map(|build| &trials[&key(build)]);
        let programs: Vec<_> = builds.iter().map(|build| build.link(&cases[build.case])).collect();
        let jobs: Vec<_> = trials.zip(&programs).collect();
        for ((build, (trials, _)), record) in builds.iter().zip(&jobs).zip(Trials::run_all(&jobs, TIMEOUT)) {
            let (result, verdict) = (&mut results[build.case], trials.judge(None, &record));
            if verdict.inputs > 0 {
                result.builds += 1;
                result.calls += verdict.inputs;
                result.rules.extend(&build.rules);
            }
            // Without the interpreter's word, a call that runs long or leaves its memory may be right to.
            if let Some(mismatch) = verdict.mismatch.filter(|it| it.interpreter.is_some() || it.line.is_some()) {
                let replay = trials.replay(&mismatch);
                result.add(build.target, Fault::Wrong(Box::new((mismatch, replay))));
            }
        }
        for result in results {
            result.rules.sort_unstable();
            result.rules.dedup();
        }
    }
}

/// The sizes of all its loads. Another thread may write between two reads of what the function reads once.
pub(crate) fn bytes_read(function: &Function) -> u32 {
    use cranelift_codegen::ir::Opcode::*;
    let insts = function.layout.blocks().flat_map(|block| function.layout.block_insts(block));
    let sizes = insts.map(|inst| match function.dfg.insts[inst].opcode() {
        Load => function.dfg.ctrl_typevar(inst).bytes(),
        Uload8 | Sload8 => 1,
        Uload16 | Sload16 => 2,
        Uload32 | Sload32 => 4,
        Uload8x8 | Sload8x8 | Uload16x4 | Sload16x4 | Uload32x2 | Sload32x2 => 8,
        _ => 0,
    });
    sizes.sum()
}

/// A case, compiled for a target that can be run here.
struct Build<'a> {
    case: usize,
    target: &'a Target,
    compiled: Vec<Compiled>,
    rules: Vec<usize>,
}

impl<'a> Build<'a> {
    fn new(case: usize, target: &'a Target, compiled: Vec<Compiled>) -> Self {
        Build { case, target, rules: compiled.iter().flat_map(|it| it.rules.clone()).collect(), compiled }
    }

    fn link(&self, case: &Case) -> Program {
        Program::link(case.functions.iter().copied().zip(self.compiled.iter().map(Some)))
    }

    fn is_same_code(&self, other: &Build) -> bool {
        let mut pairs = self.compiled.iter().zip(&other.compiled);
        pairs.all(|(a, b)| a.bytes == b.bytes && a.code().buffer.traps() == b.code().buffer.traps())
    }
}

/// Keeps one of each distinct build from `first` on. Most functions are the same on most CPUs.
fn merge_equal(builds: &mut Vec<Build>, first: usize) {
    for build in builds.split_off(first) {
        match builds[first..].iter_mut().find(|kept| kept.is_same_code(&build)) {
            Some(kept) => kept.rules.extend(build.rules),
            None => builds.push(build),
        }
    }
}
