//! The unit of a test: one run line, or one function's output, on one target.

use std::fmt;
use std::mem::discriminant;
use std::time::Duration;

use cranelift_codegen::ir::Function;

use super::expectation::Edit;
use crate::{ClifFunction, CompileError, Outcome, RunLine, Target, show_values};

pub(super) struct Check {
    /// The kind of test.
    pub test: String,
    pub function: String,
    pub line: usize,
    /// The target's place among the file's, and its name.
    pub target: Option<(usize, String)>,
    pub verdict: Verdict,
}

pub(super) enum Verdict {
    Pass,
    /// A `; print` line's call and results.
    Printed(String),
    Blessed(Vec<Edit>),
    Skip(String),
    /// How the code that ran differs from what the file asks for. It counts as no check.
    Note(&'static str),
    Fail(Fault),
    Excused(Fault),
}

#[derive(Clone)]
pub(super) enum Fault {
    Compile(CompileError),
    /// A call that did not give what its run line asks for.
    Run(String),
    /// Output that differs from its expectation, or fails its filecheck lines.
    Output(String),
}

impl Check {
    pub fn new(function: &ClifFunction, target: Option<(usize, &Target)>, verdict: Verdict) -> Self {
        let target = target.map(|(index, target)| (index, target.to_string()));
        Self { test: String::new(), function: function.name(), line: function.line, target, verdict }
    }

    pub fn skipped_file(reason: String) -> Self {
        Self { test: String::new(), function: String::new(), line: 1, target: None, verdict: Verdict::Skip(reason) }
    }

    /// One check for each run line of `function`. The outcomes end at the first timeout.
    pub fn of_run_lines(
        function: &ClifFunction,
        target: Option<(usize, &Target)>,
        outcomes: Result<Vec<Outcome>, String>,
        timeout: Duration,
    ) -> Vec<Self> {
        let outcomes = match outcomes {
            Ok(outcomes) => outcomes,
            Err(cause) => return vec![Self::new(function, target, Verdict::Fail(Fault::Run(cause)))],
        };
        let check = |(index, run): (usize, &RunLine)| {
            let verdict = match outcomes.get(index) {
                Some(outcome) => judge(&function.ir, run, outcome, timeout),
                None => Verdict::Skip("an earlier run line of the function timed out".into()),
            };
            Self { line: run.line, ..Self::new(function, target, verdict) }
        };
        function.runs.iter().enumerate().map(check).collect()
    }

    pub fn failed(&self) -> bool {
        matches!(self.verdict, Verdict::Fail(_))
    }

    /// Identifies the same check in a run with another compiler or level.
    pub fn place(&self) -> (String, usize, Option<usize>) {
        (self.test.clone(), self.line, self.target.as_ref().map(|target| target.0))
    }
}

fn judge(function: &Function, run: &RunLine, outcome: &Outcome, timeout: Duration) -> Verdict {
    let call = || {
        let args: Vec<_> = run.args.iter().map(ToString::to_string).collect();
        format!("{}({})", function.name, args.join(", "))
    };
    let fail = |what: &dyn fmt::Display| Verdict::Fail(Fault::Run(format!("{} {what}", call())));
    match (outcome, &run.expected) {
        (Outcome::Returned(results), crate::Expected::Anything) => {
            Verdict::Printed(format!("{} -> {}", call(), show_values(results)))
        }
        (Outcome::Returned(results), expected) if expected.accepts(results) => Verdict::Pass,
        (Outcome::Timeout, _) => fail(&format_args!("timed out after {timeout:?}")),
        (Outcome::Skipped(reason), _) => Verdict::Skip(reason.clone()),
        (Outcome::NotRun(_), _) => fail(outcome),
        (_, expected) => fail(&format_args!("{outcome}, expected {expected}")),
    }
}

impl Fault {
    /// Whether two compilers failed in the same way. A wrong result must be the same wrong result;
    /// other messages hold value numbers and source lines, which differ for no reason.
    pub fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Compile(a), Self::Compile(b)) => discriminant(a) == discriminant(b),
            (Self::Run(a), Self::Run(b)) => a == b,
            (Self::Output(_), Self::Output(_)) => true,
            _ => false,
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Compile(error) => error.fmt(f),
            Self::Run(message) | Self::Output(message) => f.write_str(message),
        }
    }
}
