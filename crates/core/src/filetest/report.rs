//! What one filetest came to.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::check::{Check, Verdict};
use crate::ClifFile;

/// The results of one file. A check is one run line, or one function's output, on one target.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The file's name.
    pub file: String,
    /// How many checks passed.
    pub passed: usize,
    /// How many expectations were rewritten.
    pub blessed: usize,
    /// How many checks were not made, by reason.
    pub skipped: BTreeMap<String, usize>,
    /// The checks that failed.
    pub failed: Vec<Finding>,
    /// Failures that come of forcing the optimization level, and that stock has too.
    pub excused: Vec<Finding>,
    /// The results of `; print` lines.
    pub printed: Vec<Finding>,
    /// How the code that ran differs from what the file asks for.
    pub notes: BTreeSet<&'static str>,
}

/// A message about one check.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// `run`, `interpret`, `optimize` or `compile`.
    pub test: String,
    /// The function's name.
    pub function: String,
    /// The line of the run line, or of the function.
    pub line: usize,
    /// Absent for the interpreter, and for an expectation that all targets share.
    pub target: Option<String>,
    /// What happened. It may run to several lines.
    pub message: String,
}

impl Report {
    pub(super) fn new(file: &ClifFile, checks: Vec<Check>) -> Self {
        let mut report = Self { file: file.name.clone(), ..Self::default() };
        for Check { test, function, line, target, verdict } in checks {
            let finding = |message| Finding { test, function, line, target: target.map(|target| target.1), message };
            match verdict {
                Verdict::Pass => report.passed += 1,
                Verdict::Blessed(_) => report.blessed += 1,
                Verdict::Printed(text) => report.printed.push(finding(text)),
                Verdict::Note(note) => _ = report.notes.insert(note),
                Verdict::Skip(reason) => *report.skipped.entry(reason).or_default() += 1,
                Verdict::Fail(fault) => report.failed.push(finding(fault.to_string())),
                Verdict::Excused(fault) => report.excused.push(finding(fault.to_string())),
            }
        }
        report
    }

    /// Where a finding arose, as in `a.clif:12: %f (run, x86_64)`.
    pub fn locate(&self, finding: &Finding) -> String {
        let Finding { test, function, line, target, .. } = finding;
        let target = target.as_ref().map_or(String::new(), |target| format!(", {target}"));
        format!("{}:{line}: {function} ({test}{target})", self.file)
    }
}
