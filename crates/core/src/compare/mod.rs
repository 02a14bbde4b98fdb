//! A function before and after: compiled by stock Cranelift and by shiftfold, run, and judged
//! against Cranelift's interpreter.

mod guarded;
mod inputs;
mod judge;
mod listing;
mod llvm;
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

pub use self::llvm::{Costs, Llvm, LlvmSide};
pub use self::replay::{Replay, show_bits};
pub use self::report::{Comparison, Listing, Mismatch, Status, Timing, Verdict};
pub use self::trials::{Record, Trials};
use crate::{
    ClifFile, CompileError, Compiled, Compiler, DEFAULT_TIMEOUT, Program, RuleSet, RunLine, Target, parallel_for_each,
};

/// How many functions share one sandbox.
const BATCH: usize = 16;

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

/// Compares one function on generated inputs. It may call itself and Cranelift's libcalls.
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
            let subjects: Vec<_> = indexes.clone().map(|index| Subject::in_file(file, index)).collect();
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
    fn in_file(file: &'a ClifFile, index: usize) -> Self {
        let function = &file.functions[index];
        let functions = file.with_callees(index).into_iter().map(|function| &function.ir).collect();
        Subject { functions, runs: &function.runs, file: &file.name, line: function.line }
    }
}

/// One function as each compiler built it.
struct Builds {
    stock: Result<Compiled, CompileError>,
    ours: Result<Compiled, CompileError>,
}

impl Builds {
    fn new(function: &Function, target: &Target, options: &Options) -> Self {
        let ours = Compiler::Shiftfold(options.rules.clone()).compile(function, target);
        Builds { stock: Compiler::Stock.compile(function, target), ours }
    }

    /// The verdict on a function that is not going to be run.
    fn obstacle(&self, function: &Function, target: &Target) -> Option<Verdict> {
        let signature = &function.signature;
        let mut types = signature.params.iter().chain(&signature.returns).map(|param| param.value_type);
        match &self.ours {
            Err(CompileError::Invalid(_)) => Some(Verdict::of(Status::Invalid)),
            Err(_) => Some(Verdict::of(Status::Failed)),
            Ok(_) => (target.runnable().err())
                .or_else(|| types.find(|ty| !(1..=16).contains(&ty.bytes())).map(|ty| format!("no {ty} can be passed")))
                .map(Verdict::not_run),
        }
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
        let link = |side: fn(&Builds) -> Option<&Compiled>| {
            Program::link(functions.iter().map(|&function| (function, side(builds_of(function)))))
        };
        Ok(Runnable {
            trials: Trials::new(functions, runs, options.inputs, options.seed),
            stock: link(|builds| builds.stock.as_ref().ok()),
            ours: link(|builds| builds.ours.as_ref().ok()),
        })
    });
    let prepared: Vec<Result<Runnable, Box<Verdict>>> = prepared.collect();
    let jobs = prepared.iter().flatten().flat_map(|run| [(&run.trials, &run.stock), (&run.trials, &run.ours)]);
    let records = Trials::run_all(&jobs.collect::<Vec<_>>(), options.timeout);

    let mut records = records.chunks(2);
    let comparisons = subjects.iter().zip(&prepared).map(|(subject, prepared)| {
        let builds = builds_of(subject.functions[0]);
        let (mut verdict, mut timing) = (Verdict::of(Status::NotRun), None);
        match prepared {
            Err(obstacle) => verdict.clone_from(obstacle),
            Ok(Runnable { trials, stock, ours }) => {
                let records = records.next().expect("each runnable function has two records");
                verdict = trials.judge(Some(&records[0]), &records[1]);
                if builds.stock.is_err() && verdict.inputs > 0 {
                    verdict.status = verdict.status.max(Status::StockFailed);
                }
                if options.time && matches!(verdict.status, Status::Agree | Status::TwoWay) {
                    timing = trials.time([stock, ours], options.timeout);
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

fn report(subject: &Subject, target: &Target, builds: &Builds, verdict: Verdict, timing: Option<Timing>) -> Comparison {
    let (stock, ours) = (builds.stock.as_ref(), builds.ours.as_ref());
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
        rules: ours.map(Compiled::rule_names).unwrap_or_default(),
        verdict,
        timing,
        llvm: None,
    }
}
