//! What a comparison finds. `shiftfold compare --json` prints these types.

use std::fmt;

use serde::Serialize;

/// One function on one target, compiled by stock Cranelift and by shiftfold.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    /// The function's name, such as `%f`.
    pub name: String,
    /// The file that it is in. Empty for a function that was built in memory.
    pub file: String,
    /// The line on which it starts, or 0 if it is not from text.
    pub line: usize,
    /// The target, as on a `target` line.
    pub target: String,
    /// What stock made of it, or `None` if that failed.
    pub stock: Option<Listing>,
    /// What shiftfold made of it, or `None` if that failed.
    pub shiftfold: Option<Listing>,
    /// Why stock could not compile it.
    pub stock_error: Option<String>,
    /// Why shiftfold could not compile it.
    pub shiftfold_error: Option<String>,
    /// Whether the two sides' machine code differs.
    pub changed: bool,
    /// The rules that matched, whether or not their result was kept.
    pub rules: Vec<&'static str>,
    /// What running it showed.
    #[serde(flatten)]
    pub verdict: Verdict,
    /// Its speed, if that was asked for and both sides return.
    pub timing: Option<Timing>,
    /// The call that was timed, and what it reads.
    pub timed_input: Option<String>,
    /// How the code that ran differs from the code that is shown.
    pub notes: Vec<&'static str>,
    /// What LLVM made of it, if that was asked for.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llvm: Option<super::llvm::LlvmSide>,
}

/// One compiler's output.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listing {
    /// The CLIF after the mid-end.
    pub clif: String,
    /// The machine code, one instruction or block label a line.
    pub disassembly: String,
    /// The number of instructions, with the prologue and epilogue.
    pub instructions: usize,
    /// The size of the code, with its constants.
    pub bytes: usize,
}

/// What running a function showed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The gravest finding.
    pub status: Status,
    /// Why the function was not run, or why the interpreter had no answer.
    pub reason: Option<String>,
    /// The calls that were judged, run lines included.
    pub inputs: usize,
    /// How many of them are run lines.
    pub run_lines: usize,
    /// How many of them the interpreter answered.
    pub interpreted: usize,
    /// How many of them trapped in shiftfold's code.
    pub trapped: usize,
    /// The first call that shows `status`, if that is a fault.
    pub mismatch: Option<Mismatch>,
}

impl Verdict {
    pub(super) fn not_run(reason: String) -> Self {
        Verdict { reason: Some(reason), ..Verdict::of(Status::NotRun) }
    }

    pub(super) fn of(status: Status) -> Self {
        Verdict { status, reason: None, inputs: 0, run_lines: 0, interpreted: 0, trapped: 0, mismatch: None }
    }
}

/// The finding about a function. A later variant outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// No call that could be judged ran to its end. This is not a pass.
    NotRun,
    /// The two sides agree, and the interpreter has no answer.
    TwoWay,
    /// Stock, shiftfold and the interpreter agree.
    Agree,
    /// Stock fails to compile the function, or its code crashes or never ends.
    StockFailed,
    /// Stock's code is wrong and shiftfold's is right.
    StockWrong,
    /// The two sides differ, and nothing says which is right.
    Differ,
    /// shiftfold fails to compile the function, or both sides crash or never end.
    Failed,
    /// Neither side does what the run line or the interpreter says.
    BothWrong,
    /// shiftfold's code is wrong, and stock's is not known to be.
    Wrong,
    /// The function is not valid CLIF.
    Invalid,
}

impl Status {
    /// Whether the finding counts against shiftfold or the input. A fault of stock alone does not.
    pub fn is_failure(self) -> bool {
        self >= Status::Differ
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Status::NotRun => "not run",
            Status::TwoWay => "two-way only",
            Status::Agree => "ok",
            Status::StockFailed => "stock failed",
            Status::StockWrong => "stock wrong",
            Status::Differ => "sides differ",
            Status::Failed => "failed",
            Status::BothWrong => "both wrong",
            Status::Wrong => "shiftfold wrong",
            Status::Invalid => "invalid",
        })
    }
}

/// A call, and what each party says that it does.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// The call, as on a run line.
    pub call: String,
    /// The number of the run line, if the call is one.
    pub line: Option<usize>,
    /// What that line expects.
    pub expected: Option<String>,
    /// What the interpreter did, if it could.
    pub interpreter: Option<String>,
    /// What stock's code did, if there is any.
    pub stock: Option<String>,
    /// What shiftfold's code did.
    pub shiftfold: String,
    #[serde(skip)]
    pub(super) trial: usize,
}

/// The speed of the two sides, over rounds in which they take turns.
#[derive(Clone, Copy, Debug, Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Timing {
    /// The time of a call to stock's code, in nanoseconds.
    pub stock_ns: f64,
    /// The time of a call to shiftfold's code, in nanoseconds.
    pub shiftfold_ns: f64,
    /// Stock's time over shiftfold's. Above 1, shiftfold is faster.
    pub ratio: f64,
    /// The low end of a range that the ratio of a second run should fall in.
    pub ratio_low: f64,
    /// Its high end.
    pub ratio_high: f64,
}
