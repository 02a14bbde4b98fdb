//! `shiftfold compare`.

mod columns;
mod llvm;
mod summary;
mod text;

use std::path::PathBuf;

use shiftfold_core::compare::{self, Llvm, Options};

use self::summary::Summary;
use self::text::{Detail, Printer};
use super::Status;
use crate::options::{RuleArgs, TargetArgs, TimeoutArgs};
use crate::output;

/// Show each function before and after, run both, and check them against the interpreter
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold compare my.clif
  shiftfold compare --cpu znver3 --time my.clif
  shiftfold compare --llvm my.clif
  shiftfold compare --quiet --without shift_pairs filetests
  cat my.clif | shiftfold compare - --json

A fault of stock Cranelift alone is reported, and exits 0.")]
pub struct Args {
    /// CLIF files or folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    #[command(flatten)]
    target: TargetArgs,

    #[command(flatten)]
    rules: RuleArgs,

    /// Measure the speed of both sides
    #[arg(long)]
    time: bool,

    /// Add LLVM's code as a third column (needs opt and llc, 15 or later)
    #[arg(long)]
    llvm: bool,

    /// The most inputs to generate for a function
    #[arg(
        long,
        value_name = "N",
        default_value_t = Options::default().inputs as u32,
        value_parser = clap::value_parser!(u32).range(..=100_000),
    )]
    inputs: u32,

    /// The seed of those inputs
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,

    #[command(flatten)]
    timeout: TimeoutArgs,

    /// Show all code, changed or not
    #[arg(short, long, conflicts_with_all = ["quiet", "json"])]
    verbose: bool,

    /// Show no code: only a line for each function
    #[arg(short, long, conflicts_with = "json")]
    quiet: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut options = Options::default();
    options.rules = args.rules.rule_set()?;
    options.inputs = args.inputs as usize;
    options.seed = args.seed;
    options.time = args.time;
    options.timeout = args.timeout.timeout;
    options.llvm = args.llvm.then(Llvm::find).transpose().map_err(|cause| anyhow::anyhow!("--llvm: {cause}"))?;

    let files = shiftfold_core::load(&args.paths)?;
    let mut work = Vec::new();
    for file in &files {
        work.extend(file.targets(&args.target.options())?.into_iter().map(|target| (file, target)));
    }

    let detail = match (args.quiet, args.verbose) {
        (true, _) => Detail::Lines,
        (_, true) => Detail::Everything,
        _ => Detail::Changes,
    };
    let mut printer = Printer::new(detail, args.time, args.llvm);
    let (mut summary, mut functions, mut invalid) = (Summary::new(options.llvm.as_ref()), Vec::new(), Vec::new());
    let progress = output::progress(work.iter().map(|(file, _)| file.functions.len() as u64).sum(), "functions");
    compare::files(&work, &options, |comparison| {
        summary.add(&comparison);
        if let (compare::Status::Invalid, Some(cause)) = (comparison.verdict.status, &comparison.shiftfold_error) {
            invalid.push(format!("{}:{}: {}: {cause}", comparison.file, comparison.line, comparison.name));
        }
        if args.json {
            functions.push(comparison);
        } else {
            progress.suspend(|| printer.print(&comparison));
        }
        progress.inc(1);
    });
    drop(progress);

    if args.json {
        output::json(&serde_json::json!({ "functions": functions, "summary": summary }));
    } else {
        summary.print();
    }
    invalid.iter().for_each(output::error);
    Ok(match summary.statuses.keys().last() {
        Some(compare::Status::Invalid) => Status::BadInput,
        Some(gravest) if gravest.is_failure() => Status::Failure,
        _ => Status::Success,
    })
}
