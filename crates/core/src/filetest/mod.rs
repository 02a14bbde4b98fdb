//! Runs filetests in Cranelift's format.

mod bless;
mod check;
mod expectation;
mod interpret;
mod listing;
mod report;
mod run;

use std::collections::HashMap;
use std::time::Duration;

use crate::input::TestLine;
use crate::{ClifFile, ClifFunction, Compiler, DEFAULT_TIMEOUT, InputError, Target, TargetOptions, parallel_map};
use check::{Check, Verdict};
use expectation::Listing;
use listing::ListingTest;
pub use report::{Finding, Report};

/// How to run a filetest.
#[derive(Clone, Debug)]
pub struct Options {
    /// The compiler under test.
    pub compiler: Compiler,
    /// Overrides for the file's targets.
    pub target: TargetOptions,
    /// The CPU time for one run line.
    pub timeout: Duration,
    /// Rewrite `precise-output` expectations that differ, instead of failing.
    pub bless: bool,
    /// Ask only that a listing compiles, as when its expectation is from another series.
    pub ignore_expectations: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (compiler, target) = (Compiler::ours(), TargetOptions::default());
        Self { compiler, target, timeout: DEFAULT_TIMEOUT, bless: false, ignore_expectations: false }
    }
}

/// Runs every test of `file`, on every target.
///
/// If `options` override the optimization level, a failure is excused when stock Cranelift has it
/// too and it does not occur at the file's own level.
pub fn run(file: &ClifFile, options: &Options) -> Result<Report, InputError> {
    let mut checks = run_checks(file, options)?;
    if options.target.opt_level.is_some() && checks.iter().any(Check::failed) {
        excuse(&mut checks, file, options)?;
    }
    bless::write(file, &checks)?;
    Ok(Report::new(file, checks))
}

/// What a `test` line asks for.
enum Test {
    Run,
    Interpret,
    Listing(ListingTest),
    Other,
}

impl Test {
    fn parse(file: &ClifFile, line: &TestLine) -> Result<Self, InputError> {
        let has = |option: &str| line.options.iter().any(|own| own == option);
        let listing = |listing| {
            let (precise, expect_fail) = (has("precise-output"), has("expect-fail"));
            Self::Listing(ListingTest { listing, precise, expect_fail })
        };
        let (test, known): (_, &[&str]) = match line.kind.as_str() {
            "run" => (Self::Run, &[]),
            "interpret" => (Self::Interpret, &[]),
            "optimize" => (listing(Listing::Clif), &["precise-output"]),
            "compile" => (listing(Listing::Code), &["precise-output", "expect-fail"]),
            "alias-analysis" | "cat" | "domtree" | "inline" | "legalizer" | "print-cfg" | "safepoint" | "unwind"
            | "verifier" => return Ok(Self::Other),
            // Skipping a misspelt test would let it pass for ever.
            kind => {
                let message = format!("unknown test `{kind}`; expected run, interpret, optimize or compile");
                return Err(InputError::new(&file.name, Some(line.line), message));
            }
        };
        match line.options.iter().find(|option| !known.contains(&option.as_str())) {
            Some(option) => {
                let message = format!("`test {}` has no option `{option}`", line.kind);
                Err(InputError::new(&file.name, Some(line.line), message))
            }
            None => Ok(test),
        }
    }
}

/// What every kind of test works on.
struct Subject<'a> {
    file: &'a ClifFile,
    targets: &'a [Target],
    options: &'a Options,
}

impl Subject<'_> {
    /// Files already run side by side, so only a long one is worth more threads.
    fn for_each_function<R: Send>(&self, work: impl Fn(&ClifFunction) -> R + Sync) -> Vec<R> {
        match self.file.functions.len() {
            ..64 => self.file.functions.iter().map(work).collect(),
            _ => parallel_map(&self.file.functions, work),
        }
    }
}

fn run_checks(file: &ClifFile, options: &Options) -> Result<Vec<Check>, InputError> {
    let subject = &Subject { file, targets: &file.test_targets(&options.target)?, options };
    let mut tests = Vec::new();
    for line in file.tests() {
        tests.push((line.kind.as_str(), Test::parse(file, line)?));
    }
    if tests.is_empty() {
        if file.functions.iter().all(|function| function.runs.is_empty()) {
            return Ok(vec![Check::skipped_file("the file has no `test` line and no run line".into())]);
        }
        tests.push(("run", Test::Run));
    }

    let listings: Vec<&ListingTest> =
        tests.iter().filter_map(|(_, test)| if let Test::Listing(test) = test { Some(test) } else { None }).collect();
    let mut checks = Vec::new();
    for (kind, test) in &tests {
        let found = match test {
            Test::Run => run::test(subject),
            Test::Interpret => interpret::test(subject),
            Test::Listing(test) => test.run(subject, &listings),
            Test::Other => vec![Check::skipped_file(format!("`test {kind}` is not supported"))],
        };
        checks.extend(found.into_iter().map(|check| Check { test: (*kind).to_owned(), ..check }));
    }
    Ok(checks)
}

fn excuse(checks: &mut [Check], file: &ClifFile, options: &Options) -> Result<(), InputError> {
    let failures = |options: Options| {
        let failed = run_checks(file, &Options { bless: false, ..options })?.into_iter().filter(Check::failed);
        Ok(failed.map(|check| (check.place(), check.verdict)).collect::<HashMap<_, _>>())
    };
    let of_stock = failures(Options { compiler: Compiler::Stock, ..options.clone() })?;
    let own_level = TargetOptions { opt_level: None, ..options.target.clone() };
    let at_own_level = failures(Options { target: own_level, ..options.clone() })?;

    for check in checks {
        let place = check.place();
        if let (Verdict::Fail(ours), Some(Verdict::Fail(stock))) = (&check.verdict, of_stock.get(&place))
            && ours.is_like(stock)
            && !at_own_level.contains_key(&place)
        {
            check.verdict = Verdict::Excused(ours.clone());
        }
    }
    Ok(())
}
