//! `shiftfold fuzz`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use shiftfold_fuzz::{Kind, Options, Report};

use super::Status;
use crate::options::CompilerArgs;
use crate::output::{self, BAD, BOLD, GOOD, WARN, count, outln};

/// The corpus, where there is such a folder and none is named.
const DEFAULT_CORPUS: &str = "filetests";

/// Run random functions against the interpreter, and shrink those that are wrong or longer than stock's
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold fuzz --seed 7 --count 100000
  shiftfold fuzz --corpus filetests/opt/shifts/shift_pairs.clif --out failures
  shiftfold fuzz --stock")]
pub struct Args {
    /// With the rules and the corpus, this decides every function and input
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,

    /// How many functions to generate
    #[arg(
        long,
        value_name = "N",
        default_value_t = Options::default().count,
        value_parser = clap::value_parser!(u64).range(1..),
    )]
    count: u64,

    /// A CLIF file or folder whose functions to vary; may be repeated [default: ./filetests, if it exists]
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,

    #[command(flatten)]
    compiler: CompilerArgs,

    /// Also write each shrunk failure to a file in this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// List every rule, with the number of functions in which it fired
    #[arg(short, long)]
    verbose: bool,
}

pub fn run(mut args: Args) -> anyhow::Result<Status> {
    let mut options = Options::default();
    options.seed = args.seed;
    options.count = args.count;
    options.compiler = args.compiler.compiler()?;
    if args.corpus.is_empty() && Path::new(DEFAULT_CORPUS).is_dir() {
        args.corpus.push(DEFAULT_CORPUS.into());
    }
    let corpus = if args.corpus.is_empty() { Vec::new() } else { shiftfold_core::load(&args.corpus)? };
    if let Some(folder) = &args.out {
        std::fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    }

    let progress = output::progress(options.count, "functions");
    let report = shiftfold_fuzz::run(&options, &corpus, |report| {
        progress.set_position(report.functions);
        if report.failed > 0 {
            progress.set_message(format!("{} failed", report.failed));
        }
    });
    drop(progress);

    for failure in &report.failures {
        let rules = if failure.rules.is_empty() { "no rule".into() } else { failure.rules.join(", ") };
        let what = if failure.kind == Kind::Longer { "is longer" } else { "failed" };
        outln!("{BAD}{BOLD}function {} {what}{BOLD:#}, with {rules}\n\n{}", failure.number, failure.filetest);
    }
    print_summary(&report, &args);
    for (folder, failure) in args.out.iter().flat_map(|folder| report.failures.iter().map(move |it| (folder, it))) {
        // One function may fail in several ways.
        let kind = match failure.kind {
            Kind::Longer => format!("-longer-{}", failure.rules.concat()),
            Kind::Refused => "-refused".into(),
            Kind::ReadsMore => "-reads-more".into(),
            _ => String::new(),
        };
        let path = folder.join(format!("fuzz-{}-{}{kind}.clif", options.seed, failure.number));
        std::fs::write(&path, &failure.filetest).with_context(|| format!("cannot write {}", path.display()))?;
        outln!("wrote {}", path.display());
    }
    Ok(if report.failed == 0 { Status::Success } else { Status::Failure })
}

fn print_summary(report: &Report, args: &Args) {
    const SHOWN: usize = 20;
    if args.verbose {
        report.rules.iter().for_each(|(name, functions)| outln!("{functions:8} {name}"));
    }
    let never: Vec<_> = report.never_fired().collect();
    if !never.is_empty() && !args.verbose {
        outln!("{WARN}never fired:{WARN:#}");
        never.iter().take(SHOWN).for_each(|name| outln!("  {name}"));
        if never.len() > SHOWN {
            outln!("  and {} more, which --verbose lists", never.len() - SHOWN);
        }
    }
    if !report.longer.is_empty() {
        outln!("{WARN}longer than stock's code:{WARN:#}");
        report
            .longer
            .iter()
            .for_each(|(rule, &functions)| outln!("  {rule}: {}", count(functions as usize, "function")));
    }
    report.skipped_targets.iter().for_each(|why| outln!("{WARN}compiled but not run:{WARN:#} {why}"));

    let corpus = if report.templates == 0 { "no corpus".into() } else { count(report.templates, "corpus function") };
    outln!("seed {}, {corpus}", args.seed);
    if !report.rules.is_empty() {
        outln!("{} of {} fired", report.rules.len() - never.len(), count(report.rules.len(), "rule"));
    }
    let Report { functions, not_run, builds, calls, failed, .. } = *report;
    let style = if failed == 0 { GOOD } else { BAD };
    outln!("{}, {not_run} not run; {builds} builds, {calls} calls", count(functions as usize, "function"));
    outln!("{style}{failed} failed{style:#}, {} longer", report.longer.values().sum::<u64>());
}
