//! Times the two builds of a function against each other.

use std::collections::BTreeSet;
use std::time::Duration;

use super::report::Timing;
use super::trials::{Record, Trial, Trials};
use crate::execute::scene::{Callee, Observation};
use crate::{Outcome, Program, sandbox};

/// Each is a process of its own, with the code at another address. Those change a ratio more than rounds do.
const SESSIONS: usize = 9;
const ROUNDS: usize = 41;
/// Long enough to dwarf the clock's cost, short enough that most rounds escape an interruption.
const ROUND: Duration = Duration::from_micros(200);
/// An odd number of cache lines.
const CODE_STEP: u64 = 7 * 64;
/// Student's t for 99% with `SESSIONS - 1` degrees of freedom.
const T_99: f64 = 3.36;
/// No range is narrower, whatever the sessions say.
const LEAST_MARGIN: f64 = 0.01;

/// Stock's and our nanoseconds for a call, in each round of one session.
type Rounds = Vec<[f64; 2]>;

impl Trials<'_> {
    /// Times the input that does the most work, among those that `record` shows to return. Also describes it.
    pub(super) fn time(&self, sides: [&Program; 2], record: &Record, timeout: Duration) -> Option<(Timing, String)> {
        let returning =
            self.list.iter().zip(&record.0).filter(|(_, seen)| matches!(seen.outcome, Outcome::Returned(_)));
        // An indirect call reaches its stand-in by a signal, which would take most of the time.
        let is_direct = |seen: &Observation| seen.calls.iter().all(|call| matches!(call.callee, Callee::Named(_)));
        let (trial, seen) =
            returning.max_by_key(|(trial, seen)| (is_direct(seen), trial.oracle.steps, trial.line.is_some()))?;
        let (args, scene, restore) = (self.arguments(trial), trial.scene(), words_to_restore(trial, seen));

        let session = |number: usize| {
            let mut rounds = sandbox(timeout, 1, |sandbox, _| {
                sandbox.leave_room(number as u64 * CODE_STEP);
                sandbox.with_stopwatch(&args, &scene, &restore, |time| take_turns(sides, number % 2, time))
            });
            rounds.pop()?.ok()?
        };
        let sessions: Vec<Rounds> = (0..SESSIONS).map(session).collect::<Option<_>>()?;
        Some((summarize(&sessions), self.describe(trial, seen)))
    }

    fn describe(&self, trial: &Trial, seen: &Observation) -> String {
        const SHOWN_BYTES: usize = 16;
        let mut text = self.show_call(trial);
        let read = Vec::from_iter(trial.oracle.heap.touched.iter().filter(|(_, byte)| byte.is_input));
        if let Some(&(&first, _)) = read.first() {
            let run = read.iter().zip(first..).take_while(|((at, _), next)| *at == next).take(SHOWN_BYTES);
            let bytes = Vec::from_iter(run.map(|((_, byte), _)| format!("{:02x}", byte.before)));
            text += &format!(", with {} at {first:#x}", bytes.join(" "));
            text.extend((read.len() > bytes.len()).then(|| format!(" and {} more bytes", read.len() - bytes.len())));
        }
        text.extend((!seen.calls.is_empty()).then(|| format!(", calling stand-ins {} times", seen.calls.len())));
        text
    }
}

/// Each word that a call changes and the next one would read, with its first value.
fn words_to_restore(trial: &Trial, seen: &Observation) -> Vec<(u64, u64)> {
    let is_read = |at: &u64| !trial.has_oracle() || trial.oracle.heap.touched.get(at).is_some_and(|byte| byte.is_input);
    let words: BTreeSet<u64> = seen.stores.iter().map(|store| store.0).filter(is_read).map(|at| at & !7).collect();
    let value = |at: u64| u64::from_le_bytes(std::array::from_fn(|index| trial.byte_before(at + index as u64)));
    words.into_iter().map(|at| (at, value(at))).collect()
}

/// The side at index `first` is loaded first.
fn take_turns(
    sides: [&Program; 2],
    first: usize,
    time: &mut dyn FnMut(&Program, u64) -> Option<Duration>,
) -> Option<Rounds> {
    // The first call of each side pays for its page faults.
    time(sides[first], 1).and(time(sides[1 - first], 1))?;
    let mut calls = 1;
    // The quicker of two tries, since either may be interrupted.
    while time(sides[0], calls)?.min(time(sides[1], calls)?) < ROUND {
        calls *= 2;
    }
    let rounds = if calls == 1 { ROUNDS / 8 } else { ROUNDS };
    let round = |number: usize| {
        let mut nanoseconds = [0.0; 2];
        for side in [number % 2, 1 - number % 2] {
            nanoseconds[side] = time(sides[side], calls)?.as_secs_f64() * 1e9 / calls as f64;
        }
        Some(nanoseconds)
    };
    (0..rounds).map(round).collect()
}

fn quantile(values: impl Iterator<Item = f64>, share: f64) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * share).round() as usize]
}

/// A session's time for a side is that of its quiet rounds. The range also covers the ratio in its usual ones, where
/// another thread may have shared the core.
fn summarize(sessions: &[Rounds]) -> Timing {
    const QUIET: f64 = 0.1;
    let time = |rounds: &Rounds, side: usize| quantile(rounds.iter().map(|round| round[side]), QUIET);
    let quiet = Vec::from_iter(sessions.iter().map(|rounds| (time(rounds, 0) / time(rounds, 1)).ln()));
    let usual = sessions.iter().map(|rounds| quantile(rounds.iter().map(|[stock, ours]| (stock / ours).ln()), 0.5));

    let (middle, count) = (quantile(quiet.iter().copied(), 0.5), quiet.len() as f64);
    let variance = quiet.iter().map(|ratio| (ratio - middle).powi(2)).sum::<f64>() / (count - 1.0);
    // Both runs' medians vary, and a median varies more than a mean.
    let margin = (T_99 * (variance * std::f64::consts::PI / count).sqrt()).max(LEAST_MARGIN);
    let seen = Vec::from_iter(quiet.iter().copied().chain(usual).chain([middle - margin, middle + margin]));
    let [ratio_low, ratio_high] = [0.0, 1.0].map(|end| quantile(seen.iter().copied(), end).exp());
    let [stock_ns, shiftfold_ns] = [0, 1].map(|side| quantile(sessions.iter().map(|rounds| time(rounds, side)), 0.5));
    Timing { stock_ns, shiftfold_ns, ratio: middle.exp(), ratio_low, ratio_high }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steady(stock: f64, ours: f64) -> Rounds {
        vec![[stock, ours]; ROUNDS]
    }

    #[test]
    fn an_interrupted_round_moves_neither_the_ratio_nor_its_range() {
        let mut sessions = vec![steady(8.0, 4.0); SESSIONS];
        (sessions[0][3], sessions[4][7]) = ([900.0, 4.0], [8.0, 800.0]);
        let timing = summarize(&sessions);
        assert_eq!((timing.stock_ns, timing.shiftfold_ns), (8.0, 4.0));
        let shown = [timing.ratio_low, timing.ratio, timing.ratio_high].map(|ratio| format!("{ratio:.2}"));
        assert_eq!(shown, ["1.98", "2.00", "2.02"]);
    }

    #[test]
    fn runs_that_each_met_both_moods_of_the_machine_have_ranges_that_hold_the_other() {
        let run = |busy: usize| {
            let session = |number| if number < busy { steady(16.3, 10.0) } else { steady(5.6, 5.0) };
            summarize(&Vec::from_iter((0..SESSIONS).map(session)))
        };
        let (calm, busy) = (run(1), run(7));
        assert!(calm.ratio < 1.13 && busy.ratio > 1.62);
        assert!(calm.ratio_high >= busy.ratio && busy.ratio_low <= calm.ratio);
    }
}
