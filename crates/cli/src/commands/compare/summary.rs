//! The totals at the end of a comparison.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use shiftfold_core::compare::{Comparison, Llvm, Status};

use super::llvm::Totals;
use super::ranking::{Ranking, place};
use super::text::style_of;
use crate::output::{BAD, WARN, count, outln};

/// The most failures to name again at the end.
const RECAPPED: usize = 20;

#[derive(Default, Serialize)]
pub struct Summary {
    pub functions: usize,
    pub changed: usize,
    /// Over the functions that both sides compile.
    pub stock: Size,
    pub shiftfold: Size,
    /// How many functions have more instructions than with stock.
    pub longer: usize,
    rules: BTreeSet<&'static str>,
    pub statuses: BTreeMap<Status, usize>,
    /// The geometric mean of the ratios.
    pub speed_ratio: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub llvm: Option<Totals>,
    #[serde(flatten)]
    pub ranking: Ranking,
    /// In how many functions the code that ran differs in each way from the code that is shown.
    #[serde(skip)]
    changes: BTreeMap<&'static str, usize>,
    #[serde(skip)]
    timed: usize,
    #[serde(skip)]
    failures: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Size {
    pub instructions: usize,
    pub bytes: usize,
}

impl Summary {
    pub fn new(llvm: Option<&Llvm>) -> Self {
        Summary { llvm: llvm.map(Totals::new), ..Summary::default() }
    }

    /// Gives the comparison's number.
    pub fn add(&mut self, comparison: &Comparison) -> usize {
        let (status, number) = (comparison.verdict.status, self.functions);
        self.ranking.add(number, comparison);
        comparison.notes.iter().for_each(|note| *self.changes.entry(note).or_default() += 1);
        self.functions += 1;
        self.changed += usize::from(comparison.changed);
        self.rules.extend(&comparison.rules);
        *self.statuses.entry(status).or_default() += 1;
        if let (Some(stock), Some(ours)) = (&comparison.stock, &comparison.shiftfold) {
            self.longer += usize::from(ours.instructions > stock.instructions);
            for (total, listing) in [(&mut self.stock, stock), (&mut self.shiftfold, ours)] {
                total.instructions += listing.instructions;
                total.bytes += listing.bytes;
            }
        }
        self.llvm.iter_mut().for_each(|totals| totals.add(comparison));
        if let Some(timing) = comparison.timing {
            self.timed += 1;
            let mean = self.speed_ratio.unwrap_or(1.0);
            self.speed_ratio = Some(mean * (timing.ratio / mean).powf(1.0 / self.timed as f64));
        }
        if status.is_failure() && self.failures.len() < RECAPPED {
            let place = place(&comparison.file, comparison.line);
            self.failures.push(format!("{BAD}{status}{BAD:#}: {place} {}", comparison.name));
        }
        number
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.changes.iter().map(|(change, &functions)| format!("{} {change}", count(functions, "function")))
    }

    pub fn print(&self, notes: &[String]) {
        let (functions, rules) = (count(self.functions, "function"), count(self.rules.len(), "rule"));
        outln!("\n{functions}: {} changed, {} longer, {rules} fired", self.changed, self.longer);
        let instructions = change(self.stock.instructions, self.shiftfold.instructions);
        outln!("instructions {instructions}, bytes {}", change(self.stock.bytes, self.shiftfold.bytes));
        self.llvm.iter().for_each(Totals::print);
        if let Some(ratio) = self.speed_ratio {
            outln!("speed {ratio:.2}x, the geometric mean over {}", count(self.timed, "function"));
        }
        notes.iter().for_each(|note| outln!("{WARN}note:{WARN:#} {note}"));
        self.failures.iter().for_each(|failure| outln!("{failure}"));

        let mut statuses: Vec<_> = self.statuses.iter().collect();
        statuses.sort_by_key(|(status, _)| **status != Status::Agree);
        let parts = statuses.into_iter().map(|(&status, number)| {
            let style = style_of(status);
            format!("{style}{number} {status}{style:#}")
        });
        outln!("{}", parts.collect::<Vec<_>>().join(", "));
    }
}

fn change(before: usize, after: usize) -> String {
    match before {
        0 => format!("{before} -> {after}"),
        _ => format!("{before} -> {after} ({:+.1}%)", (after as f64 / before as f64 - 1.0) * 100.0),
    }
}
