//! `shiftfold test`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anstyle::Style;
use serde::Serialize;
use shiftfold_core::filetest::{self, Finding, Options, Report};
use shiftfold_core::{ClifFile, InputError, find_files, parallel_for_each};

use super::Status;
use crate::options::{CompilerArgs, TargetArgs, TimeoutArgs};
use crate::output::{self, BAD, BOLD, DIM, GOOD, WARN, count, outln};

/// Run filetests in Cranelift's format: run, interpret, optimize and compile
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold test filetests
  shiftfold test --bless filetests/opt/shifts/shift_pairs.clif
  shiftfold test --opt-level speed wasmtime/cranelift/filetests/filetests/runtests
  shiftfold test --without x64 suspect.clif")]
pub struct Args {
    /// CLIF files, folders of them, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// Rewrite the precise-output expectations that differ, and write those that are missing
    #[arg(long, conflicts_with_all = ["cpu", "opt_level", "target", "set"])]
    bless: bool,

    /// Check run lines, and of listings only that they compile. For expectations from another series
    #[arg(long, conflicts_with = "bless")]
    ignore_expectations: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    compiler: CompilerArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    limit: TimeoutArgs,
}

#[derive(Default, Serialize)]
struct Results {
    summary: Summary,
    files: Vec<Report>,
    errors: Vec<InputError>,
}

#[derive(Default, Serialize)]
struct Summary {
    files: usize,
    passed: usize,
    failed: usize,
    excused: usize,
    blessed: usize,
    skipped: usize,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let options = Options {
        ignore_expectations: args.ignore_expectations,
        compiler: args.compiler.compiler()?,
        target: args.target.options(),
        timeout: args.limit.timeout,
        bless: args.bless,
    };
    let paths = find_files(&args.paths)?;
    let progress = output::progress(paths.len() as u64, "files");
    let mut results = Results::default();
    parallel_for_each(
        &paths,
        |path| {
            let (file, errors) = ClifFile::read_what_it_can(path);
            Vec::from_iter(errors.into_iter().map(Err).chain(file.map(|file| filetest::run(&file, &options))))
        },
        |found| {
            for result in found {
                progress.suspend(|| match &result {
                    Ok(_) if args.json => {}
                    Ok(report) => print_report(report),
                    Err(error) => output::error(error),
                });
                results.add(result);
            }
            progress.inc(1);
        },
    );
    progress.finish_and_clear();

    if args.json {
        output::json(&results);
    } else if !results.files.is_empty() {
        results.print_summary();
    }
    Ok(match (results.errors.len(), results.summary.failed) {
        (0, 0) => Status::Success,
        (0, _) => Status::Failure,
        _ => Status::BadInput,
    })
}

impl Results {
    fn add(&mut self, result: Result<Report, InputError>) {
        let report = match result {
            Ok(report) => report,
            Err(error) => return self.errors.push(error),
        };
        let summary = &mut self.summary;
        summary.files += 1;
        summary.passed += report.passed;
        summary.failed += report.failed.len();
        summary.excused += report.excused.len();
        summary.blessed += report.blessed;
        summary.skipped += report.skipped.values().sum::<usize>();
        self.files.push(report);
    }

    fn print_summary(&self) {
        let mut skips = BTreeMap::<&str, usize>::new();
        for (reason, number) in self.files.iter().flat_map(|report| &report.skipped) {
            *skips.entry(reason).or_default() += number;
        }
        for (reason, number) in skips {
            outln!("{WARN}skipped{WARN:#} {}: {reason}", count(number, "check"));
        }
        for note in BTreeSet::from_iter(self.files.iter().flat_map(|report| &report.notes)) {
            outln!("{WARN}note:{WARN:#} some functions {note}");
        }

        let Summary { files, passed, failed, excused, blessed, skipped } = self.summary;
        let mut line = format!("{}: {passed} passed, {failed} failed", count(files, "file"));
        for (number, what) in [(excused, "excused"), (blessed, "blessed"), (skipped, "skipped")] {
            if number > 0 {
                line += &format!(", {number} {what}");
            }
        }
        if !self.errors.is_empty() {
            line += &format!("; {} in the input", count(self.errors.len(), "error"));
        }
        let style = if failed + self.errors.len() == 0 { GOOD } else { BAD };
        outln!("{style}{BOLD}{line}{BOLD:#}");
    }
}

fn print_report(report: &Report) {
    let print = |style: Style, label: &str, findings: &[Finding]| {
        for finding in findings {
            let mut lines = finding.message.lines();
            outln!("{style}{label}{style:#} {}: {}", report.locate(finding), lines.next().unwrap_or(""));
            for line in lines {
                let style = match line.chars().next() {
                    Some('+') => GOOD,
                    Some('-') => BAD,
                    Some('@') => DIM,
                    _ => Style::new(),
                };
                outln!("    {style}{line}{style:#}");
            }
        }
    };
    print(DIM, "print", &report.printed);
    print(BAD, "FAIL", &report.failed);
    print(WARN, "excused", &report.excused);
    if report.blessed > 0 {
        outln!("{GOOD}blessed{GOOD:#} {}: {}", report.file, count(report.blessed, "expectation"));
    }
}
