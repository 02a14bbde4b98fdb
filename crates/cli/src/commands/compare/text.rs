//! One comparison as text.

use anstyle::Style;
use shiftfold_core::compare::{Comparison, Listing, Mismatch, Status, Timing, Verdict};

use super::columns::{Columns, wrap};
use super::llvm::show_costs;
use crate::output::{BAD, BOLD, DIM, GOOD, WARN, count, out, outln};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Lines,
    Changes,
    Everything,
}

pub struct Printer {
    detail: Detail,
    timed: bool,
    width: usize,
    columns: usize,
    /// The file and target of the last function.
    heading: String,
    /// Whether a blank line must come next, since the last function took several.
    after_block: bool,
}

impl Printer {
    pub fn new(detail: Detail, timed: bool, with_llvm: bool) -> Self {
        let columns = 2 + usize::from(with_llvm);
        let terminal = console::Term::stdout().size_checked();
        let width = terminal.map_or(40 * columns, |(_, width)| usize::from(width).clamp(60, 60 * columns));
        Printer { detail, timed, width, columns, heading: String::new(), after_block: false }
    }

    pub fn print(&mut self, comparison: &Comparison) {
        let Comparison { name, verdict, .. } = comparison;
        let cost = comparison.llvm.as_ref().and_then(|llvm| llvm.cost);
        let behind_llvm = cost.is_some_and(|cost| cost.shiftfold > cost.llvm);
        let shows_code = match self.detail {
            Detail::Lines => false,
            Detail::Changes => comparison.changed || verdict.mismatch.is_some() || behind_llvm,
            Detail::Everything => true,
        };
        let heading = format!("{} ({})", comparison.file, comparison.target);
        if heading != self.heading {
            outln!("{}{BOLD}{heading}{BOLD:#}\n", if self.heading.is_empty() { "" } else { "\n" });
            self.heading = heading;
        } else if shows_code || self.after_block {
            outln!();
        }
        self.after_block = shows_code;

        let (status, style) = (verdict.status, style_of(verdict.status));
        if shows_code {
            let line =
                if comparison.line > 0 { format!(" {DIM}(line {}){DIM:#}", comparison.line) } else { String::new() };
            outln!("{BOLD}{name}{BOLD:#}{line}");
            out!("{}", self.code(comparison));
        } else {
            let line = format!("{name}: {status}, {}", sizes(comparison));
            let line = wrap(&line, self.width).join("\n");
            outln!("{}", line.replacen(&format!(" {status},"), &format!(" {style}{status}{style:#},"), 1));
        }
        if (shows_code || status.is_failure()) && !comparison.rules.is_empty() {
            self.note(BOLD, "rules", &comparison.rules.join(", "));
        }
        if let Some(cost) = cost {
            self.note(if behind_llvm { WARN } else { BOLD }, "cost", &show_costs(cost));
        }
        if let Some(error) = comparison.llvm.as_ref().and_then(|llvm| llvm.error.as_ref()) {
            self.note(WARN, "LLVM", error);
        }
        compile_errors(comparison).for_each(|(side, error)| self.note(style, side, error));
        if let Some(finding) = finding(verdict).filter(|_| shows_code || status != Status::Agree) {
            self.note(style, &status.to_string(), &finding);
        }
        verdict.mismatch.iter().for_each(|mismatch| self.mismatch(mismatch));
        match comparison.timing.as_ref().zip(comparison.timed_input.as_ref()) {
            Some((timing, input)) => {
                self.note(BOLD, "time", &speed(timing));
                self.note(BOLD, "timed", input);
            }
            None if self.timed && matches!(status, Status::Agree | Status::TwoWay) => {
                let is_native = comparison.target.starts_with("x86_64");
                let why =
                    if is_native { "no input returns when it is repeated" } else { "only this CPU's code is timed" };
                self.note(WARN, "time", &format!("not measured: {why}"));
            }
            None => {}
        }
    }

    fn note(&self, style: Style, label: &str, text: &str) {
        let lines = wrap(&format!("  {label}: {text}"), self.width).join("\n");
        outln!("{}", lines.replacen(label, &format!("{style}{label}{style:#}"), 1));
    }

    fn code(&self, comparison: &Comparison) -> String {
        let sides = [&comparison.stock, &comparison.shiftfold];
        let llvm = comparison.llvm.clone().unwrap_or_default();
        let mut columns = Columns::new(self.width, self.columns);
        columns.beside("LLVM", BOLD, |columns| columns.row(("stock", BOLD), ' ', ("shiftfold", BOLD)));
        let parts = [clif_lines, |listing: &Listing| listing.disassembly.lines().map(str::to_owned).collect()];
        for (part, third) in parts.into_iter().zip([llvm.ir, llvm.disassembly]) {
            let [stock, ours] = sides.map(|side| side.as_ref().map(part).unwrap_or_default());
            columns.rule();
            let fold = self.detail != Detail::Everything && third.is_none();
            columns.beside(&third.unwrap_or_default(), Style::new(), |columns| columns.diff(&stock, &ours, fold));
        }
        let [stock, ours] = sides.map(|side| side.as_ref().map_or("no code".into(), size));
        columns.rule();
        columns.row((&stock, Style::new()), ' ', (&ours, Style::new()));
        columns.text
    }

    fn mismatch(&self, mismatch: &Mismatch) {
        for (label, text) in parties(mismatch) {
            outln!("{}", wrap(&format!("    {label:12} {text}"), self.width).join("\n"));
        }
    }
}

/// All that is said of a function beside its code, as labels and sentences.
pub fn findings(comparison: &Comparison) -> Vec<(String, String)> {
    let Comparison { verdict, rules, llvm, .. } = comparison;
    let mut facts = Vec::from_iter(finding(verdict).map(|text| (verdict.status.to_string(), text)));
    facts.extend(verdict.mismatch.iter().flat_map(parties));
    facts.extend(compile_errors(comparison).map(|(side, error)| (side.into(), error.clone())));
    let others = [
        ("rules", Some(rules.join(", ")).filter(|_| !rules.is_empty())),
        ("cost", llvm.as_ref().and_then(|llvm| llvm.cost).map(show_costs)),
        ("LLVM", llvm.as_ref().and_then(|llvm| llvm.error.clone())),
        ("time", comparison.timing.as_ref().map(speed)),
        ("timed", comparison.timed_input.clone()),
    ];
    facts.extend(others.into_iter().filter_map(|(label, text)| Some((label.into(), text?))));
    facts
}

fn compile_errors(comparison: &Comparison) -> impl Iterator<Item = (&'static str, &String)> {
    let errors = match (&comparison.stock_error, &comparison.shiftfold_error) {
        (Some(stock), Some(ours)) if stock == ours => [Some(("both sides", ours)), None],
        (stock, ours) => [stock.as_ref().map(|it| ("stock", it)), ours.as_ref().map(|it| ("shiftfold", it))],
    };
    errors.into_iter().flatten()
}

/// The call, and what each party did.
fn parties(mismatch: &Mismatch) -> impl Iterator<Item = (String, String)> {
    let rows = [
        (mismatch.line.map_or("call".into(), |line| format!("line {line}")), Some(&mismatch.call)),
        ("expected".into(), mismatch.expected.as_ref()),
        ("interpreter".into(), mismatch.interpreter.as_ref()),
        ("stock".into(), mismatch.stock.as_ref()),
        ("shiftfold".into(), Some(&mismatch.shiftfold)),
    ];
    rows.into_iter().filter_map(|(label, text)| Some((label, text?.clone())))
}

pub fn style_of(status: Status) -> Style {
    match status {
        Status::Agree => GOOD,
        _ if status.is_failure() => BAD,
        _ => WARN,
    }
}

/// The body, without what only repeats it: the signature, aliases, source locations, and comments on constants.
pub fn clif_lines(listing: &Listing) -> Vec<String> {
    let lines = listing.clif.lines().skip(1).map(|line| line.split(';').next().unwrap_or(line).trim());
    let lines = lines.map(|line| line.split_once(' ').filter(|_| line.starts_with('@')).map_or(line, |it| it.1.trim()));
    let is_alias = |line: &str| line.split(' ').nth(1) == Some("->");
    let lines = lines.filter(|line| !line.is_empty() && *line != "}" && !is_alias(line));
    lines.map(|line| if line.starts_with("block") { line.to_owned() } else { format!("  {line}") }).collect()
}

fn size(listing: &Listing) -> String {
    format!("{}, {}", count(listing.instructions, "instruction"), count(listing.bytes, "byte"))
}

fn sizes(comparison: &Comparison) -> String {
    match (&comparison.stock, &comparison.shiftfold) {
        (Some(stock), Some(ours)) if comparison.changed => {
            format!(
                "{} -> {} instructions, {} -> {} bytes",
                stock.instructions, ours.instructions, stock.bytes, ours.bytes
            )
        }
        (Some(_), Some(ours)) => format!("unchanged, {}", size(ours)),
        (None, Some(ours)) => size(ours),
        (_, None) => "no code".into(),
    }
}

/// The sentence that follows the status.
fn finding(verdict: &Verdict) -> Option<String> {
    let counts = [
        (verdict.run_lines, "from run lines"),
        (verdict.trapped, "trapping"),
        (verdict.inputs - verdict.interpreted, "without the interpreter"),
    ];
    let counts = counts.iter().filter(|(number, _)| *number > 0 && verdict.status != Status::TwoWay);
    let inputs = counts.fold(count(verdict.inputs, "input"), |text, (number, what)| format!("{text}, {number} {what}"));
    let reason = verdict.reason.as_deref().unwrap_or("");
    let mismatch = verdict.mismatch.as_ref();
    Some(match verdict.status {
        Status::Agree => format!("both sides agree with the interpreter on {inputs}"),
        Status::TwoWay => format!("no difference on {inputs}, but {reason}"),
        Status::NotRun => reason.into(),
        Status::StockFailed | Status::StockWrong => format!("shiftfold is right on {inputs}"),
        Status::Differ => format!("either may be wrong, since {reason}"),
        Status::BothWrong if mismatch.is_some_and(|it| it.interpreter.as_ref() == Some(&it.shiftfold)) => {
            "the interpreter gives the same, so check the run line".into()
        }
        Status::BothWrong => "neither side gives the right answer".into(),
        Status::Wrong => "shiftfold's code does not do what the CLIF says".into(),
        _ => return mismatch.map(|_| "neither side's code returns".into()),
    })
}

fn speed(timing: &Timing) -> String {
    let Timing { stock_ns, shiftfold_ns, ratio, ratio_low, ratio_high, .. } = timing;
    format!("{ratio:.2}x ({ratio_low:.2} to {ratio_high:.2}), {stock_ns:.2} -> {shiftfold_ns:.2} ns a call")
}
