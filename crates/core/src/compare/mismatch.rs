//! Words for a call on which the parties differ.

use super::judge::{bits_of, byte_after, first_wrong_byte};
use super::replay::show_bits;
use super::report::Mismatch;
use super::trials::{Trial, Trials};
use crate::execute::scene::{Observation, Sighting};
use crate::interpret::End;
use crate::{Expected, Outcome};

impl Trials<'_> {
    pub(super) fn mismatch(&self, index: usize, stock: Option<&Observation>, ours: &Observation) -> Mismatch {
        let trial = &self.list[index];
        let disputed = if trial.has_oracle() {
            first_wrong_byte(trial, ours).or_else(|| first_wrong_byte(trial, stock?))
        } else {
            stock.and_then(|stock| {
                let mut stored = stock.stores.iter().chain(&ours.stores).map(|&(at, _)| at);
                stored.find(|&at| byte_after(trial, stock, at) != byte_after(trial, ours, at))
            })
        };
        let scripted = Vec::from_iter(trial.oracle.script.iter().map(|call| call.expected.clone()));
        let standard = if trial.has_oracle() { &scripted } else { stock.map_or(&scripted, |stock| &stock.calls) };
        let departure = |side: &Observation| {
            (0..standard.len().max(side.calls.len())).find(|&index| standard.get(index) != side.calls.get(index))
        };
        let disputed_call = departure(ours).or_else(|| departure(stock?));

        let describe = |outcome: &Outcome, calls: &[Sighting], byte: Option<(u64, u8)>| {
            let mut text = self.show(trial, outcome);
            if let Some(index) = disputed_call {
                text += &show_call(index, calls.get(index), standard.get(index));
            } else if let Some((at, byte)) = byte.filter(|_| !matches!(outcome, Outcome::Crash(_))) {
                text += &format!(", and left {byte:#04x} at {at:#x}");
            }
            text
        };
        let of_side = |side: &Observation| {
            describe(&side.outcome, &side.calls, disputed.map(|at| (at, byte_after(trial, side, at))))
        };
        let oracle = match &trial.oracle.end {
            End::Returned(bits) => Some(Outcome::Returned(self.values(bits))),
            End::Trapped(code) => Some(Outcome::Trap(*code)),
            End::Endless => Some(Outcome::Timeout),
            _ => None,
        };
        let oracle_byte = disputed.and_then(|at| Some((at, trial.expected_byte(at)?)));
        Mismatch {
            call: self.show_call(trial),
            line: trial.line.map(|line| line.line),
            expected: trial.line.map(|line| match &line.expected {
                Expected::Equal(values) => {
                    format!("== {}", show_bits(&bits_of(values), &self.function.signature.returns))
                }
                expected => expected.to_string(),
            }),
            interpreter: oracle.map(|outcome| describe(&outcome, &scripted, oracle_byte)),
            stock: stock.map(of_side),
            shiftfold: of_side(ours),
            trial: index,
        }
    }

    fn show(&self, trial: &Trial, outcome: &Outcome) -> String {
        match outcome {
            Outcome::Returned(values) if values.is_empty() => "returned".into(),
            Outcome::Returned(values) => {
                format!("returned {}", show_bits(&bits_of(values), &self.function.signature.returns))
            }
            Outcome::Timeout if trial.oracle.end == End::Endless => "looped for ever".into(),
            _ => outcome.to_string(),
        }
    }
}

/// A party's call of a stand-in, beside the one that it is held to.
fn show_call(index: usize, own: Option<&Sighting>, standard: Option<&Sighting>) -> String {
    let number = index + 1;
    let Some(own) = own else { return format!(", and made no call {number}") };
    let memory_differs = standard.is_some_and(|it| it != own && (&it.callee, &it.args) == (&own.callee, &own.args));
    format!(", and call {number} was {own}{}", if memory_differs { " with other memory" } else { "" })
}
