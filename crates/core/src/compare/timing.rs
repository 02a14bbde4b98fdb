//! Times the two builds of a function against each other.

use std::time::Duration;

use super::guarded::GuardedMemory;
use super::report::Timing;
use super::trials::Trials;
use crate::interpret::End;
use crate::{Program, sandbox};

const ROUNDS: usize = 41;
/// Long enough to dwarf the clock's cost, short enough that most rounds escape an interruption.
const ROUND: Duration = Duration::from_micros(500);

impl Trials<'_> {
    /// Times the input that does the most work. `None` if no input returns, again and again, on both sides.
    pub(super) fn time(&self, [stock, ours]: [&Program; 2], timeout: Duration) -> Option<Timing> {
        let candidates = self.list.iter().filter(|trial| !matches!(trial.oracle.end, End::Trapped(_) | End::Endless));
        let trial = candidates.max_by_key(|trial| (trial.oracle.steps, trial.line.is_some()))?;
        let args = self.arguments(trial);
        let mut timings = sandbox(timeout, 1, |sandbox, _| {
            let _memory = GuardedMemory::without_guards(&trial.oracle.heap).ok()?;
            let mut time = |program, calls| sandbox.time(program, 0, &args, calls).ok();
            // The first call of each side pays for its page faults.
            time(stock, 1).and(time(ours, 1))?;
            let mut calls = 1;
            while time(stock, calls)?.max(time(ours, calls)?) < ROUND {
                calls *= 2;
            }
            let mut nanoseconds = |program| Some(time(program, calls)?.as_secs_f64() * 1e9 / calls as f64);
            let rounds = (0..ROUNDS).map(|round| {
                let order = if round % 2 == 0 { [stock, ours] } else { [ours, stock] };
                let (first, second) = (nanoseconds(order[0])?, nanoseconds(order[1])?);
                Some(if round % 2 == 0 { (first, second) } else { (second, first) })
            });
            Some(summarize(&rounds.collect::<Option<Vec<_>>>()?))
        });
        timings.pop()?.ok()?
    }
}

fn summarize(rounds: &[(f64, f64)]) -> Timing {
    let quartiles = |measure: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<f64> = rounds.iter().map(measure).collect();
        values.sort_by(f64::total_cmp);
        [1, 2, 3].map(|quarter| values[(values.len() - 1) * quarter / 4])
    };
    let [ratio_low, ratio, ratio_high] = quartiles(|(stock, ours)| stock / ours);
    let (stock_ns, shiftfold_ns) = (quartiles(|round| round.0)[1], quartiles(|round| round.1)[1]);
    Timing { stock_ns, shiftfold_ns, ratio, ratio_low, ratio_high }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_interrupted_round_moves_neither_the_ratio_nor_its_spread() {
        let timing = super::summarize(&[(8.0, 4.0), (9.0, 3.0), (4.0, 4.0), (900.0, 2.0), (6.0, 800.0)]);
        assert_eq!((timing.ratio_low, timing.ratio, timing.ratio_high), (1.0, 2.0, 3.0));
        assert_eq!((timing.stock_ns, timing.shiftfold_ns), (8.0, 4.0));
    }
}
