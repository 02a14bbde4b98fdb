//! `shiftfold validate`.

use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;
use shiftfold_core::{ClifFile, ClifFunction, CompileError, Compiler, InputError, Target, parallel_for_each};
use shiftfold_semantics::{Solver, SolverConfig};
use shiftfold_validate::{Verdict, validate};

use super::Status;
use crate::options::{CompilerArgs, TargetArgs, seconds};
use crate::output::{self, BAD, BOLD, GOOD, WARN, count, outln};

/// Prove that each function's x86-64 code means what its CLIF means
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold validate filetests
  shiftfold validate --cpu znver3 --opt-level none function.clif
  shiftfold validate --stock --json suspect.clif")]
pub struct Args {
    /// CLIF, .wasm or .wat files, folders of them, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// The SMT solver: z3, cvc5, bitwuzla or a path [default: $SHIFTFOLD_SOLVER, or z3]
    #[arg(long, value_name = "NAME")]
    solver: Option<String>,

    /// The solver's time for one function
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "20")]
    timeout: Duration,

    #[command(flatten)]
    compiler: CompilerArgs,
    #[command(flatten)]
    target: TargetArgs,
}

struct Job<'a> {
    file: &'a ClifFile,
    function: &'a ClifFunction,
    target: Target,
}

#[derive(Serialize)]
struct Report {
    file: String,
    line: usize,
    function: String,
    target: String,
    /// The rules that matched while it was compiled.
    rules: Vec<&'static str>,
    #[serde(flatten)]
    verdict: Verdict,
}

#[derive(Default, Serialize)]
struct Results {
    summary: Summary,
    functions: Vec<Report>,
}

#[derive(Default, Serialize)]
struct Summary {
    proved: usize,
    bounded: usize,
    refuted: usize,
    unsupported: usize,
    undecided: usize,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let compiler = args.compiler.compiler()?;
    let (files, unread) = super::read(&args.paths)?;
    let solver = SolverConfig::find(args.solver.as_deref())?;
    let mut jobs = Vec::new();
    for file in &files {
        let mut targets = file.targets(&args.target.options())?;
        // A file with no x86-64 target keeps its others, so that it is reported and not passed over.
        if targets.iter().any(Target::is_x86_64) {
            targets.retain(Target::is_x86_64);
        }
        for target in targets {
            jobs.extend(file.functions.iter().map(|function| Job { file, function, target: target.clone() }));
        }
    }

    let progress = output::progress(jobs.len() as u64, "functions");
    let mut results = Results::default();
    let mut errors = Vec::from_iter(unread.iter().map(ToString::to_string));
    parallel_for_each(
        &jobs,
        |job| job.run(&compiler, &solver, args.timeout),
        |result| {
            progress.inc(1);
            match result {
                Ok(report) => {
                    if !args.json {
                        progress.suspend(|| report.print());
                    }
                    results.add(report);
                }
                Err(error) => errors.push(error.to_string()),
            }
        },
    );
    progress.finish_and_clear();

    if args.json {
        output::json(&results);
    } else if !results.functions.is_empty() || errors.is_empty() {
        results.print_summary();
    }
    errors.dedup();
    errors.iter().for_each(output::error);
    Ok(match (errors.len(), results.summary.refuted) {
        (0, 0) => Status::Success,
        (0, _) => Status::Failure,
        _ => Status::BadInput,
    })
}

impl Job<'_> {
    fn run(&self, compiler: &Compiler, config: &SolverConfig, timeout: Duration) -> anyhow::Result<Report> {
        thread_local!(static SOLVER: RefCell<Option<Solver>> = const { RefCell::new(None) });
        let Self { file, function, target } = self;
        let (verdict, rules) = match compiler.compile(&function.ir, target) {
            Ok(compiled) => {
                let verdict = SOLVER.with_borrow_mut(|solver| {
                    validate(
                        &function.ir,
                        &compiled,
                        target,
                        solver.get_or_insert_with(|| Solver::new(config)),
                        timeout,
                    )
                });
                (verdict?, compiled.rule_names())
            }
            Err(error @ CompileError::Invalid(_)) => {
                let message = format!("{}: {error}", function.name());
                return Err(InputError::new(&file.name, Some(function.line), message).into());
            }
            Err(error) => (Verdict::Unsupported { reason: format!("it does not compile: {error}") }, Vec::new()),
        };
        let (file, line) = (file.name.clone(), function.line);
        Ok(Report { file, line, function: function.name().to_string(), target: target.to_string(), rules, verdict })
    }
}

impl Report {
    fn print(&self) {
        let Self { file, line, function, target, rules, verdict } = self;
        let place = format!("{}: {function} ({target})", super::compare::place(file, *line));
        match verdict {
            Verdict::Proved => {}
            Verdict::Bounded { turns } => {
                outln!(
                    "{WARN}bounded{WARN:#} {place}: proved for the runs that repeat its loops at most {turns} times"
                );
            }
            Verdict::Unsupported { reason } | Verdict::Undecided { reason } => {
                outln!("{WARN}not proved{WARN:#} {place}: {reason}");
            }
            Verdict::Refuted { counterexample } => {
                outln!("{BAD}REFUTED{BAD:#} {place}\n  counterexample:");
                counterexample.to_string().lines().for_each(|line| outln!("    {line}"));
                if !rules.is_empty() {
                    outln!("  rules that matched: {}", rules.join(", "));
                }
            }
        }
    }
}

impl Results {
    fn add(&mut self, report: Report) {
        let summary = &mut self.summary;
        *match report.verdict {
            Verdict::Proved => &mut summary.proved,
            Verdict::Bounded { .. } => &mut summary.bounded,
            Verdict::Refuted { .. } => &mut summary.refuted,
            Verdict::Unsupported { .. } => &mut summary.unsupported,
            Verdict::Undecided { .. } => &mut summary.undecided,
        } += 1;
        self.functions.push(report);
    }

    fn print_summary(&self) {
        let Summary { proved, bounded, refuted, unsupported, undecided } = self.summary;
        let mut line = format!("{}: {proved} proved, {refuted} refuted", count(self.functions.len(), "function"));
        for (number, what) in [(bounded, "bounded"), (unsupported, "unsupported"), (undecided, "undecided")] {
            if number > 0 {
                line += &format!(", {number} {what}");
            }
        }
        let style = match (refuted, bounded + unsupported + undecided) {
            (0, 0) => GOOD,
            (0, _) => WARN,
            _ => BAD,
        };
        outln!("{style}{BOLD}{line}{BOLD:#}");
    }
}
