//! Generates whole functions round shift-heavy shapes, runs shiftfold's code for them against Cranelift's
//! interpreter, and shrinks what is wrong, does not compile, or is clearly longer than stock's.
//!
//! Not a stable interface: it serves the `shiftfold` command.
//!
//! ```
//! let mut options = shiftfold_fuzz::Options::default();
//! options.count = 5;
//! let report = shiftfold_fuzz::run(&options, &[], |_| {});
//! assert_eq!((report.functions, report.failed), (5, 0));
//! ```

mod check;
mod failure;
mod generate;
mod longer;
mod print;
mod program;
mod prune;
mod reproducer;
mod shrink;
mod targets;
#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests;

use std::collections::{BTreeMap, HashMap};

use shiftfold_core::{ClifFile, Compiler, RULES, parallel_for_each, parallel_map};

use self::check::{Case, Checked, Checker, Fault, INPUTS};
pub use self::failure::{Failure, Kind};
use self::generate::Generator;

/// How many functions share one sandbox.
const BATCH: u64 = 25;
/// How many batches are planned at a time, so that a huge count costs no memory.
const ROUND: u64 = 4000;
/// The most wrong results to shrink. One broken rule fails thousands of functions.
const MAX_WRONG: usize = 24;
/// The most other failures that are shrunk for one message or rule, so that a common one hides no other.
const MAX_ALIKE: usize = 3;

/// What to fuzz. Start from the default and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// With the rules and the corpus, this decides every function and input.
    pub seed: u64,
    /// How many functions to generate.
    pub count: u64,
    /// The compiler under test.
    pub compiler: Compiler,
}

impl Default for Options {
    fn default() -> Self {
        Options { seed: 0, count: 1000, compiler: Compiler::ours() }
    }
}

/// What a run found. It is the same on any number of cores.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many functions of the corpus served as templates.
    pub templates: usize,
    /// How many functions were generated.
    pub functions: u64,
    /// How many of them were never run: no compiler lowers them, or no input was defined.
    pub not_run: u64,
    /// The distinct pieces of machine code that were run.
    pub builds: u64,
    /// The calls that were compared with the interpreter.
    pub calls: u64,
    /// How many functions failed. Code that is only longer is no failure, here as in `compare`.
    pub failed: u64,
    /// Each rule that is blamed for longer code, and in how many functions.
    pub longer: BTreeMap<&'static str, u64>,
    /// The first failures, shrunk and the gravest first, without those that then look alike.
    pub failures: Vec<Failure>,
    /// Each rule that was switched on, and in how many functions that ran it matched.
    pub rules: Vec<(&'static str, u64)>,
    /// The targets that this machine could compile for but not run, with the reason.
    pub skipped_targets: Vec<String>,
}

/// Fuzzes on all cores, varying the functions of `corpus` among others. `progress` sees the report so far.
pub fn run(options: &Options, corpus: &[ClifFile], progress: impl FnMut(&Report)) -> Report {
    run_with(&Checker::new(options.compiler.clone(), options.seed), options, corpus, progress)
}

/// The functions that a run with this seed and no corpus checks, each in a file with those that it calls.
pub fn functions(seed: u64) -> impl Iterator<Item = ClifFile> {
    let generator = Generator::new([]);
    (0..).map(move |number| failure::parse(&generator.function(seed, number).to_clif()))
}

fn run_with(checker: &Checker, options: &Options, corpus: &[ClifFile], mut progress: impl FnMut(&Report)) -> Report {
    let generator = Generator::new(corpus.iter().flat_map(|file| &file.functions).map(|function| &function.ir));
    let check_batch = |&first: &u64| {
        let numbers = first..options.count.min(first.saturating_add(BATCH));
        let generate = |number| {
            let program = generator.function(options.seed, number);
            (failure::parse(&program.to_clif()), checker.targets.of(&program, number))
        };
        let files: Vec<_> = numbers.map(generate).collect();
        let cases = files.iter().map(|(file, targets)| Case::new(file, targets.clone(), INPUTS));
        checker.check(&cases.collect::<Vec<_>>())
    };

    let mut report = Report {
        templates: generator.templates(),
        rules: RULES.iter().map(|rule| (rule.name, 0)).collect(),
        skipped_targets: checker.targets.not_runnable(),
        ..Report::default()
    };
    let (mut faults, mut symptoms) = (Vec::new(), HashMap::new());
    while report.functions < options.count {
        let batches: Vec<u64> =
            (report.functions..options.count).step_by(BATCH as usize).take(ROUND as usize).collect();
        parallel_for_each(&batches, check_batch, |batch| {
            for mut checked in batch {
                report.failed += u64::from(checked.faults.iter().any(|(_, fault)| !matches!(fault, Fault::Longer(_))));
                for (target, fault) in std::mem::take(&mut checked.faults) {
                    if let Fault::Longer(longer) = &fault {
                        *report.longer.entry(longer.rule()).or_default() += 1;
                    }
                    let seen = symptoms.entry(fault.symptom()).or_insert(0);
                    *seen += 1;
                    if *seen <= if matches!(fault, Fault::Wrong(_)) { MAX_WRONG } else { MAX_ALIKE } {
                        faults.push((report.functions, (target, fault)));
                    }
                }
                report.add(&checked);
            }
            progress(&report);
        });
    }

    let mut failures = parallel_map(&faults, |(number, (target, fault))| {
        checker.explain(*number, generator.function(options.seed, *number), target, fault.clone())
    });
    // Of those that are alike, the shortest is shown.
    failures.sort_by_key(|failure| (failure.kind, failure.filetest.lines().count()));
    for failure in failures {
        if !report.failures.iter().any(|earlier| earlier.resembles(&failure)) {
            report.failures.push(failure);
        }
    }
    let switched_on: Vec<_> = match &options.compiler {
        Compiler::Shiftfold(rules) => rules.rules().filter(|rule| !rule.is_upstreams()).map(|rule| rule.name).collect(),
        Compiler::Stock => Vec::new(),
    };
    report.rules.retain(|(name, _)| switched_on.contains(name));
    report
}

impl Report {
    fn add(&mut self, checked: &Checked) {
        self.functions += 1;
        self.not_run += u64::from(checked.builds == 0);
        self.builds += checked.builds as u64;
        self.calls += checked.calls as u64;
        checked.rules.iter().for_each(|&rule| self.rules[rule].1 += 1);
    }

    /// The rules that matched in no function that ran.
    pub fn never_fired(&self) -> impl Iterator<Item = &'static str> {
        self.rules.iter().filter(|(_, count)| *count == 0).map(|&(name, _)| name)
    }
}
