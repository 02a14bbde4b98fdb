//! The functions that a reader should look at first.

use std::cmp::Reverse;

use serde::Serialize;
use shiftfold_core::compare::Comparison;

use crate::output::{BOLD, DIM, outln};

/// A function, and two measures of it.
#[derive(Clone, Serialize)]
struct Ranked {
    name: String,
    file: String,
    line: usize,
    target: String,
    /// Stock's instructions and ours. For a gap, our cost and LLVM's.
    from: usize,
    to: usize,
    /// Its place among all comparisons.
    #[serde(skip)]
    number: usize,
}

#[derive(Default, Serialize)]
pub struct Ranking {
    gains: Vec<Ranked>,
    losses: Vec<Ranked>,
    gaps: Vec<Ranked>,
}

impl Ranking {
    pub fn add(&mut self, number: usize, comparison: &Comparison) {
        let Comparison { name, file, line, target, .. } = comparison;
        let ranked = |from, to| Ranked {
            name: name.clone(),
            file: file.clone(),
            line: *line,
            target: target.clone(),
            from,
            to,
            number,
        };
        if let (Some(stock), Some(ours)) = (&comparison.stock, &comparison.shiftfold)
            && stock.instructions != ours.instructions
        {
            let list = if ours.instructions < stock.instructions { &mut self.gains } else { &mut self.losses };
            list.push(ranked(stock.instructions, ours.instructions));
        }
        let cost = comparison.llvm.as_ref().and_then(|llvm| llvm.cost);
        self.gaps.extend(cost.filter(|cost| cost.shiftfold > cost.llvm).map(|cost| ranked(cost.shiftfold, cost.llvm)));
    }

    /// Sorts each list, and keeps the `top` gains and gaps. Every loss stays.
    pub fn settle(&mut self, top: usize) {
        for list in [&mut self.gains, &mut self.losses, &mut self.gaps] {
            list.sort_by_key(|it| (Reverse(it.from.abs_diff(it.to)), it.from));
        }
        self.gains.truncate(top);
        self.gaps.truncate(top);
    }

    /// The numbers of the functions that are named, in that order. One may come twice.
    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        self.gains.iter().chain(&self.losses).chain(&self.gaps).map(|it| it.number)
    }

    /// `with_places` tells functions of several files or targets apart.
    pub fn print(&self, with_places: bool) {
        let lists = [
            ("largest gains, in instructions", &self.gains),
            ("longer, in instructions", &self.losses),
            ("largest gaps, from our cost to LLVM's", &self.gaps),
        ];
        for (title, list) in lists.into_iter().filter(|(_, list)| !list.is_empty()) {
            outln!("\n{BOLD}{title}{BOLD:#}");
            let width = list.iter().map(|it| it.from.max(it.to).to_string().len()).max().unwrap_or(0);
            for Ranked { name, file, line, target, from, to, .. } in list {
                let change = *to as i64 - *from as i64;
                let share = format!("{:+.1}%", change as f64 * 100.0 / *from as f64);
                let place =
                    if with_places { format!(" {DIM}{} ({target}){DIM:#}", place(file, *line)) } else { String::new() };
                outln!("  {change:+5} {share:>7}  {from:width$} -> {to:<width$}  {name}{place}");
            }
        }
    }
}

/// A function from WebAssembly has no line.
pub fn place(file: &str, line: usize) -> String {
    if line == 0 { file.into() } else { format!("{file}:{line}") }
}
