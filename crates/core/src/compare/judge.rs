//! Decides, from what each side did, who is wrong.

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;

use super::instructions;
use super::report::{Status, Verdict};
use super::trials::{Record, Trial, Trials};
use crate::execute::addresses::SYMBOLS;
use crate::execute::scene::Observation;
use crate::interpret::End;
use crate::interpret::bits::{from_bits, nan_lanes, to_bits};
use crate::{Expected, Outcome};

/// What one trial shows.
enum Finding {
    /// The trial says nothing, for this reason.
    Void(String),
    Status(Status),
}

impl Trials<'_> {
    /// Judges our build, and stock's if it has one. The verdict shows the first of the gravest findings.
    pub fn judge(&self, stock: Option<&Record>, ours: &Record) -> Verdict {
        let mut verdict = Verdict::not_run(match self.dropped {
            Some(why) => format!("on every input tried, {why}"),
            None => "it has no inputs".into(),
        });
        let (mut worst, mut returned): (Option<(Status, usize)>, usize) = (None, 0);
        let stock_at = |index: usize| stock.and_then(|record| record.0.get(index));
        for (index, (trial, ours)) in self.list.iter().zip(&ours.0).enumerate() {
            match self.find(trial, stock_at(index), ours) {
                Finding::Void(why) => verdict.reason = Some(why),
                Finding::Status(status) => {
                    let ended = matches!(ours.outcome, Outcome::Returned(_));
                    returned += usize::from(ended);
                    verdict.inputs += 1;
                    verdict.run_lines += usize::from(trial.line.is_some());
                    verdict.interpreted += usize::from(trial.has_oracle());
                    verdict.trapped += usize::from(matches!(ours.outcome, Outcome::Trap(_)));
                    // Agreeing on a trap or an endless loop says little about the rest of a function.
                    if (ended || status > Status::Agree) && worst.is_none_or(|(worst, _)| status > worst) {
                        worst = Some((status, index));
                    }
                }
            }
        }
        if let Some((status, index)) = worst {
            let trial = &self.list[index];
            verdict.status = status;
            verdict.reason = (!trial.has_oracle()).then(|| silence(&trial.oracle.end));
            if status > Status::Agree {
                verdict.mismatch = Some(self.mismatch(index, stock_at(index), &ours.0[index]));
            }
        } else if verdict.inputs > returned {
            let how = match verdict.trapped {
                0 => "never ends",
                trapped if trapped == verdict.inputs => "traps",
                _ => "traps or never ends",
            };
            verdict.reason = Some(format!("on every input that could be judged it {how}, on both sides alike"));
        }
        verdict
    }

    fn find(&self, trial: &Trial, stock: Option<&Observation>, ours: &Observation) -> Finding {
        if let Outcome::NotRun(why) | Outcome::Skipped(why) = &ours.outcome {
            return Finding::Void(why.clone());
        }
        if let (Some(_), Some(made_up)) = (trial.line, made_up(trial, ours)) {
            return Finding::Void(format!("its run line needs {made_up}"));
        }
        let stock = stock.filter(|stock| !matches!(stock.outcome, Outcome::NotRun(_) | Outcome::Skipped(_)));
        let both_crash = stock.is_some_and(crashed) && crashed(ours);
        if both_crash && trial.line.is_none() && (!trial.has_oracle() || may_hoist_a_fault(self.function)) {
            return Finding::Void(format!("both sides fault on the inputs tried: {}", ours.outcome));
        }

        let broke = |side| broke(trial, side);
        let stock_is_right = stock.and_then(|stock| self.is_right(trial, stock));
        Finding::Status(match (stock_is_right, self.is_right(trial, ours), stock) {
            (Some(false), Some(false), Some(stock)) if broke(stock) && broke(ours) => Status::Failed,
            (Some(false), Some(false), _) => Status::BothWrong,
            (_, Some(false), _) => Status::Wrong,
            (Some(false), _, Some(stock)) if broke(stock) => Status::StockFailed,
            (Some(false), _, _) => Status::StockWrong,
            (_, Some(true), _) if trial.has_oracle() => Status::Agree,
            (_, Some(true), _) => Status::TwoWay,
            (_, None, Some(stock)) if self.same(stock, ours) => Status::TwoWay,
            (_, None, Some(_)) => Status::Differ,
            (_, None, None) => {
                return Finding::Void(format!("stock has no answer, and {}", silence(&trial.oracle.end)));
            }
        })
    }

    /// `None` if neither a run line nor the interpreter knows.
    fn is_right(&self, trial: &Trial, side: &Observation) -> Option<bool> {
        let agrees = trial.has_oracle().then(|| self.matches_oracle(trial, side));
        let expected = trial.line.map(|line| &line.expected).filter(|expected| !matches!(expected, Expected::Anything));
        let Some(expected) = expected else {
            return if broke(trial, side) { Some(false) } else { agrees };
        };
        let Outcome::Returned(results) = &side.outcome else { return Some(false) };
        // A run line outranks the interpreter, except where it spells out a NaN that CLIF leaves open.
        Some(match (expected, &trial.oracle.end) {
            (Expected::Equal(values), _) => self.same_values(&bits_of(values), results, trial.oracle.made_nan),
            (_, End::Returned(bits)) if expected.accepts(&self.values(bits)) => agrees == Some(true),
            _ => expected.accepts(results),
        })
    }

    pub(super) fn matches_oracle(&self, trial: &Trial, side: &Observation) -> bool {
        let same_end = match (&trial.oracle.end, &side.outcome) {
            (End::Returned(expected), Outcome::Returned(results)) => {
                self.same_values(expected, results, trial.oracle.made_nan)
            }
            (End::Trapped(expected), Outcome::Trap(code)) => expected == code,
            (End::Endless, Outcome::Timeout) => true,
            _ => false,
        };
        let script = trial.oracle.script.iter().map(|call| &call.expected);
        same_end && script.eq(&side.calls) && first_wrong_byte(trial, side).is_none()
    }

    fn same(&self, stock: &Observation, ours: &Observation) -> bool {
        let same_end = match (&stock.outcome, &ours.outcome) {
            (Outcome::Returned(stock), Outcome::Returned(ours)) => self.same_values(&bits_of(stock), ours, true),
            // Each was stopped at a point of its own.
            (Outcome::Timeout, Outcome::Timeout) => return stock.calls.iter().zip(&ours.calls).all(|(a, b)| a == b),
            (stock, ours) => stock == ours,
        };
        same_end && stock.stores == ours.stores && stock.calls == ours.calls
    }

    fn same_values(&self, expected: &[u128], results: &[DataValue], any_nan: bool) -> bool {
        let types = self.function.signature.returns.iter().map(|result| result.value_type);
        expected.len() == results.len()
            && types.zip(expected.iter().zip(bits_of(results))).all(|(ty, (&a, b))| {
                let open = if any_nan { nan_lanes(a, ty) & nan_lanes(b, ty) } else { 0 };
                (a ^ b) & !open == 0
            })
    }

    pub(super) fn values(&self, bits: &[u128]) -> Vec<DataValue> {
        self.function
            .signature
            .returns
            .iter()
            .zip(bits)
            .map(|(result, &bits)| from_bits(bits, result.value_type))
            .collect()
    }
}

pub(super) fn bits_of(values: &[DataValue]) -> Vec<u128> {
    values.iter().map(to_bits).collect()
}

fn crashed(side: &Observation) -> bool {
    matches!(side.outcome, Outcome::Crash(_))
}

/// Whether the call crashed, or ran on though it was not meant to.
fn broke(trial: &Trial, side: &Observation) -> bool {
    crashed(side) || (side.outcome == Outcome::Timeout && trial.oracle.end != End::Endless && !trial.may_never_end())
}

/// What a run line would have to know, and we have made up.
fn made_up(trial: &Trial, side: &Observation) -> Option<String> {
    let has_symbols = trial.oracle.heap.touched.range(SYMBOLS).any(|(_, byte)| byte.is_input);
    let callee = side.calls.first().map(|call| format!("{}, which is not defined", call.callee));
    callee.or_else(|| has_symbols.then(|| "the data of a symbol".into()))
}

/// Whether correct code may touch memory that the interpreter did not, by a `can_move` load above its branch.
fn may_hoist_a_fault(function: &Function) -> bool {
    let mut insts = instructions(function);
    insts.any(|inst| function.dfg.insts[inst].memflags_data(&function.dfg).is_some_and(|flags| flags.can_move()))
}

/// Why the interpreter has no answer.
fn silence(end: &End) -> String {
    match end {
        End::Unsupported(what) => format!("the interpreter cannot run {what}"),
        End::Undefined(why) => format!("the interpreter has no answer: {why}"),
        _ => "the interpreter did not finish".into(),
    }
}

pub(super) fn byte_after(trial: &Trial, side: &Observation, address: u64) -> u8 {
    match side.stores.binary_search_by_key(&address, |&(at, _)| at) {
        Ok(index) => side.stores[index].1,
        Err(_) => trial.byte_before(address),
    }
}

pub(super) fn first_wrong_byte(trial: &Trial, side: &Observation) -> Option<u64> {
    let changed = trial.oracle.heap.touched.iter().filter(|(_, byte)| byte.after != Some(byte.before));
    let mut addresses = changed.map(|(&at, _)| at).chain(side.stores.iter().map(|&(at, _)| at));
    addresses.find(|&at| trial.expected_byte(at).is_some_and(|byte| byte != byte_after(trial, side, at)))
}
