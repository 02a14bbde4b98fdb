//! `shiftfold compare`.

mod columns;
mod llvm;
mod page;
mod ranking;
mod summary;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use shiftfold_core::compare::{self, Comparison, Llvm, Options};
use shiftfold_core::{ClifFile, InputError, OptLevel, Target};

use self::page::Page;
pub(super) use self::ranking::place;
use self::summary::Summary;
use self::text::{Detail, Printer};
use super::Status;
use crate::options::{RuleArgs, TargetArgs, TimeoutArgs};
use crate::output::{self, count};

/// From this many functions on, the summary names the largest changes, and so many of each kind.
const MANY: usize = 10;

/// Show each function before and after, run both, and check them against the interpreter
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold compare my.clif
  shiftfold compare --cpu znver3 --time my.clif
  shiftfold compare --llvm my.clif
  shiftfold compare --quiet --top 10 --html report.html my.wasm
  shiftfold compare --target aarch64 --set opt_level=speed dumps
  shiftfold compare --quiet --without shift_pairs filetests
  cat my.clif | shiftfold compare - --json

A fault of stock Cranelift alone is reported, and exits 0.")]
pub struct Args {
    /// CLIF, .wasm or .wat files, folders of them, or - for standard input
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

    /// List only the N largest gains, the N largest gaps to LLVM, and the functions that got longer or failed
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Also write a report of all functions, as one page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    fn options(&self) -> anyhow::Result<Options> {
        let mut options = Options::default();
        options.rules = self.rules.rule_set()?;
        options.inputs = self.inputs as usize;
        options.seed = self.seed;
        options.time = self.time;
        options.timeout = self.timeout.timeout;
        options.llvm = self.llvm.then(Llvm::find).transpose().map_err(|cause| anyhow::anyhow!("--llvm: {cause}"))?;
        Ok(options)
    }

    fn printer(&self) -> Printer {
        let detail = match (self.quiet, self.verbose) {
            (true, _) => Detail::Lines,
            (_, true) => Detail::Everything,
            _ => Detail::Changes,
        };
        Printer::new(detail, self.time, self.llvm)
    }
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let options = args.options()?;
    args.html.as_deref().map(Page::check).transpose()?;
    let (files, mut errors) = super::read(&args.paths)?;
    let mut work = Vec::new();
    for file in &files {
        match file.targets(&args.target.options()) {
            Ok(targets) => work.extend(targets.into_iter().map(|target| (file, target))),
            Err(error) => errors.push(error),
        }
    }
    if work.is_empty() {
        errors.iter().for_each(output::error);
        return Ok(Status::BadInput);
    }

    let with_places = work.len() > 1;
    let (mut printer, mut summary) = (args.printer(), Summary::new(options.llvm.as_ref()));
    let mut page = args.html.clone().map(|path| Page::new(path, args.llvm, with_places));
    // By their numbers, those that may be listed at the end.
    let mut held = BTreeMap::new();
    let progress = output::progress(work.iter().map(|(file, _)| file.functions.len() as u64).sum(), "functions");
    compare::files(&work, &options, |comparison| {
        let number = summary.add(&comparison);
        page.iter_mut().for_each(|page| page.add(&comparison));
        if let (compare::Status::Invalid, Some(cause)) = (comparison.verdict.status, &comparison.shiftfold_error) {
            errors.push(InputError::new(
                &comparison.file,
                Some(comparison.line),
                format!("{}: {cause}", comparison.name),
            ));
        }
        match (args.top, args.json) {
            (None, false) => progress.suspend(|| printer.print(&comparison)),
            (Some(_), false) if args.quiet && !is_fault(&comparison) => {}
            _ => drop(held.insert(number, comparison)),
        }
        progress.inc(1);
    });
    drop(progress);

    summary.ranking.settle(args.top.unwrap_or(MANY));
    let faults =
        Vec::from_iter(held.iter().filter(|(_, it)| args.top.is_none() || is_fault(it)).map(|(number, _)| *number));
    let ranked = summary.ranking.numbers().filter(|_| args.top.is_some());
    let functions = Vec::from_iter(ranked.chain(faults).filter_map(|number| held.remove(&number)));
    let mut notes = Vec::from_iter(mid_end_is_off(&work).filter(|_| !args.target.sets_level()));
    notes.extend(summary.notes());
    if args.json {
        output::json(
            &serde_json::json!({ "functions": functions, "summary": summary, "notes": notes, "errors": errors }),
        );
    } else {
        functions.iter().for_each(|comparison| printer.print(comparison));
        if args.top.is_some() || summary.functions >= MANY {
            summary.ranking.print(with_places);
        }
        summary.print(&notes);
    }
    errors.iter().for_each(output::error);
    notes.extend(errors.iter().map(|error| format!("Not compared: {error}")));
    page.map(|page| page.write(&title(&args.paths, &work), &summary, &notes)).transpose()?;
    Ok(match summary.statuses.keys().last() {
        _ if !errors.is_empty() => Status::BadInput,
        Some(gravest) if gravest.is_failure() => Status::Failure,
        _ => Status::Success,
    })
}

/// Of either compiler, or of the input.
fn is_fault(comparison: &Comparison) -> bool {
    comparison.verdict.status > compare::Status::Agree
}

/// A debug build's dump turns the mid-end off, and most rules with it.
fn mid_end_is_off(work: &[(&ClifFile, Target)]) -> Option<String> {
    let off = work.iter().filter(|(_, target)| target.opt_level() == OptLevel::None);
    let files: BTreeSet<&str> = off.map(|(file, _)| file.name.as_str()).collect();
    let who = if files.len() > 1 {
        format!("{} set", count(files.len(), "file"))
    } else {
        format!("{} sets", files.first()?)
    };
    Some(format!("{who} opt_level=none, which turns the mid-end and its rules off; add --opt-level speed to see them"))
}

fn title(paths: &[PathBuf], work: &[(&ClifFile, Target)]) -> String {
    const NAMED: usize = 3;
    let names = paths.iter().take(NAMED).map(|path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy());
    let more = if paths.len() > NAMED { format!(" and {} more", paths.len() - NAMED) } else { String::new() };
    let targets: BTreeSet<String> = work.iter().map(|(_, target)| target.to_string()).collect();
    let targets =
        targets.first().filter(|_| targets.len() == 1).cloned().unwrap_or_else(|| count(targets.len(), "target"));
    format!("{}{more} ({targets})", Vec::from_iter(names).join(", "))
}
