//! The totals beside LLVM.

use serde::Serialize;
use shiftfold_core::compare::{Comparison, Costs, Llvm};

use crate::output::{count, outln};

#[derive(Default, Serialize)]
pub struct Totals {
    version: String,
    /// Those that all three compile. The rest of the figures are about them.
    functions: usize,
    left_out: usize,
    pub cost: Costs,
    /// How many cost less with shiftfold than with LLVM.
    ahead: usize,
    behind: usize,
    /// Where stock is behind LLVM, the mean share of the distance that shiftfold makes up.
    gap_closed: Option<f64>,
    #[serde(skip)]
    gaps: usize,
}

impl Totals {
    pub fn new(llvm: &Llvm) -> Self {
        Totals { version: llvm.version.clone(), ..Totals::default() }
    }

    pub fn add(&mut self, comparison: &Comparison) {
        match comparison.llvm.as_ref().and_then(|llvm| llvm.cost) {
            Some(costs) => self.add_costs(costs),
            None => self.left_out += 1,
        }
    }

    fn add_costs(&mut self, Costs { stock, shiftfold, llvm }: Costs) {
        self.functions += 1;
        self.cost.stock += stock;
        self.cost.shiftfold += shiftfold;
        self.cost.llvm += llvm;
        self.ahead += usize::from(shiftfold < llvm);
        self.behind += usize::from(shiftfold > llvm);
        if stock > llvm {
            self.gaps += 1;
            let share = ((stock as f64 - shiftfold as f64) / (stock - llvm) as f64).min(1.0);
            let mean = self.gap_closed.unwrap_or(0.0);
            self.gap_closed = Some(mean + (share - mean) / self.gaps as f64);
        }
    }

    pub fn print(&self) {
        let left_out = if self.left_out > 0 { format!(" ({} left out)", self.left_out) } else { String::new() };
        outln!("cost of {}{left_out}: {}", count(self.functions, "function"), show_costs(self.cost));
        let closed = self.gap_closed.map(|share| format!(", {:.0}% of stock's gap closed", share * 100.0));
        let Totals { version, ahead, behind, .. } = self;
        outln!("ahead of LLVM {version} on {ahead}, behind on {behind}{}", closed.unwrap_or_default());
    }
}

pub fn show_costs(Costs { stock, shiftfold, llvm }: Costs) -> String {
    format!("stock {stock}, shiftfold {shiftfold}, LLVM {llvm}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_gap_weighs_the_same_and_passing_llvm_earns_no_more() {
        let mut totals = Totals::default();
        for [stock, shiftfold, llvm] in [[100, 70, 60], [3, 1, 2], [6, 7, 2], [2, 2, 2]] {
            totals.add_costs(Costs { stock, shiftfold, llvm });
        }
        assert_eq!((totals.gap_closed, totals.ahead, totals.behind), (Some(0.5), 1, 2));
    }
}
