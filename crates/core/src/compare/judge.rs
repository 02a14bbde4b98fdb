//! Decides, from what each side did, who is wrong.

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;

use super::instructions;
use super::replay::show_bits;
use super::report::{Mismatch, Status, Verdict};
use super::trials::{Observation, Record, Trial, Trials};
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
        let mut worst: Option<(Status, usize)> = None;
        let stock_at = |index: usize| stock.and_then(|record| record.0.get(index));
        for (index, (trial, ours)) in self.list.iter().zip(&ours.0).enumerate() {
            match self.find(trial, stock_at(index), ours) {
                Finding::Void(why) => verdict.reason = Some(why),
                Finding::Status(status) => {
                    verdict.inputs += 1;
                    verdict.run_lines += usize::from(trial.line.is_some());
                    verdict.interpreted += usize::from(trial.has_oracle());
                    verdict.trapped += usize::from(matches!(ours.outcome, Outcome::Trap(_)));
                    if worst.is_none_or(|(worst, _)| status > worst) {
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
        }
        verdict
    }

    fn find(&self, trial: &Trial, stock: Option<&Observation>, ours: &Observation) -> Finding {
        if let Outcome::NotRun(why) = &ours.outcome {
            return Finding::Void(why.clone());
        }
        let stock = stock.filter(|stock| !matches!(stock.outcome, Outcome::NotRun(_)));
        let both_crash = stock.is_some_and(crashed) && crashed(ours);
        if both_crash && trial.line.is_none() && may_fault_unseen(self.function, &trial.oracle.end) {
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
        same_end && first_wrong_byte(trial, side).is_none()
    }

    fn same(&self, stock: &Observation, ours: &Observation) -> bool {
        let same_end = match (&stock.outcome, &ours.outcome) {
            (Outcome::Returned(stock), Outcome::Returned(ours)) => self.same_values(&bits_of(stock), ours, true),
            (stock, ours) => stock == ours,
        };
        same_end && stock.stores == ours.stores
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

    fn mismatch(&self, index: usize, stock: Option<&Observation>, ours: &Observation) -> Mismatch {
        let trial = &self.list[index];
        let disputed = if trial.has_oracle() {
            first_wrong_byte(trial, ours).or_else(|| first_wrong_byte(trial, stock?))
        } else {
            stock.and_then(|stock| {
                let mut stored = stock.stores.iter().chain(&ours.stores).map(|&(at, _)| at);
                stored.find(|&at| byte_after(trial, stock, at) != byte_after(trial, ours, at))
            })
        };
        let with_byte = |outcome: &Outcome, byte: Option<(u64, u8)>| match byte {
            Some((at, byte)) if !matches!(outcome, Outcome::Crash(_)) => {
                format!("{}, and left {byte:#04x} at {at:#x}", self.show(trial, outcome))
            }
            _ => self.show(trial, outcome),
        };
        let describe =
            |side: &Observation| with_byte(&side.outcome, disputed.map(|at| (at, byte_after(trial, side, at))));
        let oracle = match &trial.oracle.end {
            End::Returned(bits) => Some(Outcome::Returned(self.values(bits))),
            End::Trapped(code) => Some(Outcome::Trap(*code)),
            End::Endless => Some(Outcome::Timeout),
            _ => None,
        };
        let oracle_byte = disputed.and_then(|at| Some((at, trial.expected_byte(at)?)));
        Mismatch {
            call: format!("{}({})", self.function.name, show_bits(&trial.input.args, &self.function.signature.params)),
            line: trial.line.map(|line| line.line),
            expected: trial.line.map(|line| match &line.expected {
                Expected::Equal(values) => {
                    format!("== {}", show_bits(&bits_of(values), &self.function.signature.returns))
                }
                expected => expected.to_string(),
            }),
            interpreter: oracle.map(|outcome| with_byte(&outcome, oracle_byte)),
            stock: stock.map(describe),
            shiftfold: describe(ours),
            trial: index,
        }
    }
}

fn bits_of(values: &[DataValue]) -> Vec<u128> {
    values.iter().map(to_bits).collect()
}

fn crashed(side: &Observation) -> bool {
    matches!(side.outcome, Outcome::Crash(_))
}

/// Whether the call crashed, or ran on though it was not meant to.
fn broke(trial: &Trial, side: &Observation) -> bool {
    crashed(side) || (side.outcome == Outcome::Timeout && trial.oracle.end != End::Endless)
}

/// Whether correct code may touch memory that the interpreter did not: after the point where it gave
/// up, or through a `can_move` load that is hoisted above its branch.
fn may_fault_unseen(function: &Function, end: &End) -> bool {
    let mut insts = instructions(function);
    matches!(end, End::Unsupported(_))
        || insts.any(|inst| function.dfg.insts[inst].memflags_data(&function.dfg).is_some_and(|flags| flags.can_move()))
}

/// Why the interpreter has no answer.
fn silence(end: &End) -> String {
    match end {
        End::Unsupported(what) => format!("the interpreter cannot run {what}"),
        End::Undefined(why) => format!("the interpreter has no answer: {why}"),
        _ => "the interpreter did not finish".into(),
    }
}

fn byte_after(trial: &Trial, side: &Observation, address: u64) -> u8 {
    match side.stores.binary_search_by_key(&address, |&(at, _)| at) {
        Ok(index) => side.stores[index].1,
        Err(_) => trial.byte_before(address),
    }
}

fn first_wrong_byte(trial: &Trial, side: &Observation) -> Option<u64> {
    let changed = trial.oracle.heap.touched.iter().filter(|(_, byte)| byte.after != Some(byte.before));
    let mut addresses = changed.map(|(&at, _)| at).chain(side.stores.iter().map(|&(at, _)| at));
    addresses.find(|&at| trial.expected_byte(at).is_some_and(|byte| byte != byte_after(trial, side, at)))
}
