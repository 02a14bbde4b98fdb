//! A function before and after: compiled by stock Cranelift and by shiftfold, run, and judged
//! against Cranelift's interpreter.

mod builds;
mod inputs;
mod judge;
mod listing;
mod llvm;
mod mismatch;
mod replay;
mod report;
#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests;
mod timing;
mod trials;

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use cranelift_codegen::ir::{Function, Inst};

use self::builds::{Build, Builds};
pub use self::llvm::{Costs, Llvm, LlvmSide};
pub use self::replay::{Replay, show_bits};
pub use self::report::{Comparison, Listing, Mismatch, Status, Timing, Verdict};
pub use self::trials::{Record, Trials};
use crate::{ClifFile, DEFAULT_TIMEOUT, Program, RULES, RuleSet, RunLine, Target, parallel_for_each};

/// How many functions share one sandbox.
const BATCH: usize = 16;
/// A function that reaches more than this many of its file calls stand-ins for them all, unless it has run lines.
/// Otherwise the time for a file would grow with the square of its length.
const MOST_CALLEES: usize = 32;

/// How to compare. Start from the default and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The rules that shiftfold may use.
    pub rules: RuleSet,
    /// The most inputs to generate for a function.
    pub inputs: usize,
    /// The seed of those inputs.
    pub seed: u64,
    /// Whether to measure speed.
    pub time: bool,
    /// The CPU time that one call may take.
    pub timeout: Duration,
    /// The LLVM that is to compile each function too.
    #[doc(hidden)]
    pub llvm: Option<llvm::Llvm>,
}

impl Default for Options {
    fn default() -> Self {
        Options { rules: RuleSet::default(), inputs: 200, seed: 0, time: false, timeout: DEFAULT_TIMEOUT, llvm: None }
    }
}

/// Compares one function on generated inputs. It may call itself and Cranelift's libcalls, and any other callee
/// gets a stand-in.
pub fn function(function: &Function, target: &Target, options: &Options) -> Comparison {
    let subject = Subject { functions: vec![function], runs: &[], file: "", line: 0 };
    compare_batch(&[subject], target, options, &|function| Builds::new(function, target, options)).remove(0)
}

/// Compares every function of each file on the target beside it, on all cores.
///
/// `deliver` gets the comparisons in order, as they are finished.
pub fn files(files: &[(&ClifFile, Target)], options: &Options, mut deliver: impl FnMut(Comparison)) {
    let batches = files.iter().flat_map(|(file, target)| {
        let count = file.functions.len();
        (0..count).step_by(BATCH).map(move |start| (*file, target, start..count.min(start + BATCH)))
    });
    // Work on another core would disturb a timing.
    let quiet = Mutex::new(());
    parallel_for_each(
        &batches.collect::<Vec<_>>(),
        |(file, target, indexes)| {
            let _alone = options.time.then(|| quiet.lock());
            let subjects: Vec<_> = indexes.clone().map(|index| Subject::in_file(file, index, options)).collect();
            compare_batch(&subjects, target, options, &|function| Builds::new(function, target, options))
        },
        |comparisons| comparisons.into_iter().for_each(&mut deliver),
    );
}

fn instructions(function: &Function) -> impl Iterator<Item = Inst> {
    function.layout.blocks().flat_map(|block| function.layout.block_insts(block))
}

struct Subject<'a> {
    /// The function to compare, then those that it calls.
    functions: Vec<&'a Function>,
    runs: &'a [RunLine],
    file: &'a str,
    line: usize,
}

impl<'a> Subject<'a> {
    fn in_file(file: &'a ClifFile, index: usize, options: &Options) -> Self {
        let function = &file.functions[index];
        let most = match () {
            () if !function.runs.is_empty() => usize::MAX,
            () if options.inputs == 0 || file.is_webassembly() => 0,
            () => MOST_CALLEES,
        };
        let functions = file.with_few_callees(index, most).unwrap_or_else(|| vec![function]);
        let functions = functions.into_iter().map(|function| &function.ir).collect();
        Subject { functions, runs: &function.runs, file: &file.name, line: function.line }
    }
}

/// A function that is ready to run.
struct Runnable<'a> {
    trials: Trials<'a>,
    stock: Program,
    ours: Program,
}

fn compare_batch(
    subjects: &[Subject],
    target: &Target,
    options: &Options,
    build: &dyn Fn(&Function) -> Builds,
) -> Vec<Comparison> {
    let mut builds: HashMap<*const Function, Builds> = HashMap::new();
    for &function in subjects.iter().flat_map(|subject| &subject.functions) {
        builds.entry(function).or_insert_with(|| build(function));
    }
    let builds_of = |function: &Function| &builds[&std::ptr::from_ref(function)];

    let prepared = subjects.iter().map(|Subject { functions, runs, .. }| {
        if let Some(verdict) = builds_of(functions[0]).obstacle(functions[0], target) {
            return Err(Box::new(verdict));
        }
        let trials = Trials::new(functions, target.platform(), runs, options.inputs, options.seed);
        if trials.list.is_empty() {
            return Err(Box::new(trials.judge(None, &Record(Vec::new()))));
        }
        let link = |side: fn(&Builds) -> &Build| {
            Program::link(functions.iter().map(|&function| (function, side(builds_of(function)).to_run())))
        };
        Ok(Runnable { trials, stock: link(|builds| &builds.stock), ours: link(|builds| &builds.ours) })
    });
    let prepared: Vec<Result<Runnable, Box<Verdict>>> = prepared.collect();
    let jobs = prepared.iter().flatten().flat_map(|run| [(&run.trials, &run.stock), (&run.trials, &run.ours)]);
    let mut records = Trials::run_all(&jobs.collect::<Vec<_>>(), options.timeout);

    let mut records = records.chunks_mut(2);
    let comparisons = subjects.iter().zip(&prepared).map(|(subject, prepared)| {
        let builds = builds_of(subject.functions[0]);
        let (mut verdict, mut timing) = (Verdict::of(Status::NotRun), None);
        match prepared {
            Err(obstacle) => verdict.clone_from(obstacle),
            Ok(Runnable { trials, stock, ours }) => {
                let records = records.next().expect("each runnable function has two records");
                for (side, program) in [stock, ours].into_iter().enumerate() {
                    if trials.wants_more_time(&records[side], &records[1 - side]) {
                        records[side] = trials.run_patiently(program, options.timeout);
                    }
                }
                verdict = trials.judge(Some(&records[0]), &records[1]);
                if builds.stock.shown.is_err() && verdict.inputs > 0 {
                    verdict.status = verdict.status.max(Status::StockFailed);
                }
                if options.time && target.is_x86_64() && matches!(verdict.status, Status::Agree | Status::TwoWay) {
                    timing = trials.time([stock, ours], &records[1], options.timeout);
                }
            }
        }
        report(subject, target, builds, verdict, timing)
    });
    let mut comparisons: Vec<_> = comparisons.collect();
    if let Some(llvm) = &options.llvm {
        let functions: Vec<_> = subjects.iter().map(|subject| subject.functions[0]).collect();
        llvm.complete(&mut comparisons, &functions, target);
    }
    comparisons
}

fn report(
    subject: &Subject,
    target: &Target,
    builds: &Builds,
    verdict: Verdict,
    timed: Option<(Timing, String)>,
) -> Comparison {
    let (stock, ours) = (builds.stock.shown.as_ref(), builds.ours.shown.as_ref());
    let (timing, timed_input) = timed.unzip();
    Comparison {
        name: subject.functions[0].name.to_string(),
        file: subject.file.to_owned(),
        line: subject.line,
        target: target.to_string(),
        stock: stock.ok().map(Listing::new),
        shiftfold: ours.ok().map(Listing::new),
        stock_error: stock.err().map(ToString::to_string),
        shiftfold_error: ours.err().map(ToString::to_string),
        changed: stock.ok().map(|compiled| &compiled.bytes) != ours.ok().map(|compiled| &compiled.bytes),
        rules: builds.rules.iter().map(|&index| RULES[index].name).collect(),
        notes: if verdict.inputs > 0 { builds.notes.clone() } else { Vec::new() },
        verdict,
        timing,
        timed_input,
        llvm: None,
    }
}
