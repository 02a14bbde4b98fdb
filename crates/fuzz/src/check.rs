//! Compiles functions for many targets, runs what the host can, and finds the faults.

use std::time::Duration;

use cranelift_codegen::ir::Function;
use shiftfold_harness::Target;
use shiftfold_harness::compare::internals::{Replay, Trials};
use shiftfold_harness::compare::{Mismatch, Status};
use shiftfold_harness::internals::{CompileError, Compiled, Compiler, Program, RunLine};

/// No BMI; BMI1 alone; BMI1 and BMI2; both with AMD's tuning.
const X86_CPUS: [&str; 4] = ["x86_64", "x86_64 btver2", "x86_64 haswell", "x86_64 znver3"];
const OTHER_TARGETS: [&str; 5] =
    ["aarch64", "riscv64 has_v", "riscv64 has_v has_zba has_zbb has_zbs has_zicond", "s390x", "pulley64"];

/// The inputs for each function.
pub(crate) const INPUTS: usize = 32;
/// A generated function runs for microseconds.
const TIMEOUT: Duration = Duration::from_secs(1);

type Compile = dyn Fn(&Function, &Target) -> Result<Compiled, CompileError> + Sync;

pub(crate) struct Checker {
    /// The compiler under test.
    pub compile: Box<Compile>,
    /// The compiler that excuses a failure to compile, by failing too.
    pub other: Compiler,
    /// The seed of every function's inputs.
    pub seed: u64,
    x86: Vec<Target>,
    others: Vec<Target>,
}

#[derive(Clone)]
pub(crate) enum Fault {
    /// Only the compiler under test fails to compile the function.
    Compile(CompileError),
    Wrong(Box<(Mismatch, Option<Replay>)>),
}

impl Fault {
    /// What faults with one cause have in common: the message, without the numbers of values and types.
    pub fn symptom(&self) -> String {
        match self {
            Fault::Compile(error) => error.to_string().chars().filter(char::is_ascii_alphabetic).take(100).collect(),
            Fault::Wrong(_) => String::new(),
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
    /// The first target with a fault.
    pub fault: Option<(Target, Fault)>,
}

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
        let target = |words, settings| Target::parse(words, settings).expect("every back end is built");
        let levels = |cpu| ["opt_level=none", "opt_level=speed"].map(|level| target(cpu, level));
        Checker {
            other: if compiler == Compiler::Stock { Compiler::ours() } else { Compiler::Stock },
            compile: Box::new(move |function, target| compiler.compile(function, target)),
            seed,
            x86: X86_CPUS.into_iter().flat_map(levels).collect(),
            others: OTHER_TARGETS.map(|words| target(words, "")).to_vec(),
        }
    }

    /// Every x86-64 target, and the other back end whose turn it is.
    pub fn targets(&self, number: u64) -> Vec<&Target> {
        self.x86.iter().chain([&self.others[(number % self.others.len() as u64) as usize]]).collect()
    }

    /// The x86-64 targets that can only be compiled for here, and why.
    pub fn not_runnable(&self) -> Vec<String> {
        let mut reasons: Vec<_> =
            self.x86.iter().filter_map(|target| Some(format!("{target}: {}", target.runnable().err()?))).collect();
        reasons.dedup();
        reasons
    }

    /// Checks each case, in one sandbox.
    pub fn check(&self, cases: &[Case]) -> Vec<Checked> {
        let mut results: Vec<Checked> = cases.iter().map(|_| Checked::default()).collect();
        let mut builds = Vec::new();
        for (index, case) in cases.iter().enumerate() {
            let first = builds.len();
            for &target in &case.targets {
                let compiled: Result<Vec<_>, _> = case.functions.iter().map(|&it| (self.compile)(it, target)).collect();
                match compiled {
                    Ok(compiled) if target.runnable().is_ok() => builds.push(Build::new(index, target, compiled)),
                    Ok(_) => {}
                    Err(error) if matches!(error, CompileError::Invalid(_)) || self.other_compiles(case, target) => {
                        results[index].fault.get_or_insert((target.clone(), Fault::Compile(error)));
                    }
                    Err(_) => {}
                }
            }
            merge_equal(&mut builds, first);
        }

        let trials: Vec<_> =
            cases.iter().map(|case| Trials::new(&case.functions, case.runs, case.inputs, self.seed)).collect();
        let programs: Vec<_> = builds.iter().map(|build| build.link(&cases[build.case])).collect();
        let jobs: Vec<_> = builds.iter().map(|build| &trials[build.case]).zip(&programs).collect();
        for (build, record) in builds.iter().zip(Trials::run_all(&jobs, TIMEOUT)) {
            let (result, trials) = (&mut results[build.case], &trials[build.case]);
            let verdict = trials.judge(None, &record);
            if verdict.status != Status::NotRun {
                result.builds += 1;
                result.calls += verdict.inputs;
                result.rules.extend(&build.rules);
            }
            if let Some(mismatch) = verdict.mismatch {
                let replay = trials.replay(&mismatch);
                result.fault.get_or_insert((build.target.clone(), Fault::Wrong(Box::new((mismatch, replay)))));
            }
        }
        for result in &mut results {
            result.rules.sort_unstable();
            result.rules.dedup();
        }
        results
    }

    fn other_compiles(&self, case: &Case, target: &Target) -> bool {
        case.functions.iter().all(|function| self.other.compile(function, target).is_ok())
    }
}

/// A case, compiled for a target that the host can run.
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
