//! The calls to make of one function, and what machine code does on them.

use std::time::Duration;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;
use serde::{Deserialize, Serialize};

use super::inputs::{self, Input};
use super::replay::show_bits;
use crate::execute::addresses::{ARENA, PAGE};
use crate::execute::scene::{Observation, Scene};
use crate::interpret::bits::{from_bits, to_bits};
use crate::interpret::{End, Run, interpret};
use crate::target::Platform;
use crate::{Outcome, Program, RunLine, Sandbox, sandbox};

const RUN_LINE_FUEL: u64 = 300_000;
/// The pages on each side of a pointer where the interpreter could not say which are needed.
const UNCHARTED_PAGES: u64 = 4;
/// The CPU time for a call that should never end, and what each interpreted instruction adds to it.
const SHORT_LOOK: Duration = Duration::from_micros(100);
const TIME_A_STEP: Duration = Duration::from_nanos(50);
const LONG_LOOK: Duration = Duration::from_millis(5);
/// A generated input that the interpreter did not finish first gets this share of the time limit.
const FIRST_SHARE: u32 = 40;

pub(super) struct Trial<'a> {
    pub input: Input,
    pub oracle: Run,
    pub line: Option<&'a RunLine>,
}

/// A function's run lines and generated inputs, each with the interpreter's answer.
pub struct Trials<'a> {
    pub(super) function: &'a Function,
    pub(super) list: Vec<Trial<'a>>,
    /// Why generated inputs were dropped.
    pub(super) dropped: Option<&'static str>,
}

/// What one build of a function did on its trials, up to the first that ran out of time.
#[derive(Serialize, Deserialize)]
pub struct Record(pub(super) Vec<Observation>);

impl<'a> Trials<'a> {
    /// Trials of `functions[0]`, which may call the rest: its run `lines`, then up to `count` generated inputs.
    pub fn new(functions: &[&'a Function], platform: Platform, lines: &'a [RunLine], count: usize, seed: u64) -> Self {
        let given = lines.iter().map(|line| {
            let input = Input::given(line.args.iter().map(to_bits).collect(), platform);
            Trial { oracle: interpret(&input.call(functions, RUN_LINE_FUEL)), input, line: Some(line) }
        });
        let inputs::Generated { mut inputs, unfinished, dropped } = inputs::generate(functions, platform, count, seed);
        // With nothing else to go by, the machine code shows whether the function ends.
        if lines.is_empty() {
            inputs.extend(unfinished);
        }
        let generated = inputs.into_iter().map(|(input, oracle)| Trial { input, oracle, line: None });
        Trials { function: functions[0], list: given.chain(generated).collect(), dropped }
    }

    /// Runs function 0 of each program on its trials. One sandbox serves them all, since a fork is dear.
    pub fn run_all(jobs: &[(&Trials, &Program)], timeout: Duration) -> Vec<Record> {
        Self::run_within(jobs, timeout, timeout / FIRST_SHARE)
    }

    /// The same, with the whole time for every call. For where only one side had too little.
    pub(super) fn run_patiently(&self, program: &Program, timeout: Duration) -> Record {
        Self::run_within(&[(self, program)], timeout, timeout).remove(0)
    }

    fn run_within(jobs: &[(&Trials, &Program)], timeout: Duration, for_unfinished: Duration) -> Vec<Record> {
        Program::prepare(&Vec::from_iter(jobs.iter().filter(|job| !job.0.list.is_empty()).map(|job| job.1)));
        let records =
            sandbox(timeout, jobs.len(), |sandbox, job| jobs[job].0.run(sandbox, jobs[job].1, for_unfinished));
        records
            .into_iter()
            .map(|record| record.unwrap_or_else(|why| Record(vec![Outcome::Crash(why).into()])))
            .collect()
    }

    fn run(&self, sandbox: &mut Sandbox, program: &Program, for_unfinished: Duration) -> Record {
        let mut observations = Vec::new();
        for trial in &self.list {
            let (args, scene) = (self.arguments(trial), trial.scene());
            let mut look = |limit| sandbox.observe(program, &args, trial.input.junk, &scene, limit);
            let observation = match trial.oracle.end {
                // It runs until it has settled. A busy machine may rob a short look of its time, so a longer one has
                // the last word on a fault.
                End::Endless => Some(look(Some(SHORT_LOOK + TIME_A_STEP * trial.oracle.steps as u32)))
                    .filter(|first| self.matches_oracle(trial, first))
                    .unwrap_or_else(|| look(Some(LONG_LOOK))),
                _ => look(trial.may_never_end().then_some(for_unfinished)),
            };
            let timed_out = observation.outcome == Outcome::Timeout && trial.oracle.end != End::Endless;
            observations.push(observation);
            if timed_out {
                break;
            }
        }
        Record(observations)
    }

    /// Whether `record` was cut short by a call that `other` finished, and that more time might let end.
    pub(super) fn wants_more_time(&self, record: &Record, other: &Record) -> bool {
        let timed_out =
            |record: &Record, index: usize| record.0.get(index).is_none_or(|it| it.outcome == Outcome::Timeout);
        let last = record.0.len().checked_sub(1).filter(|&last| timed_out(record, last) && !timed_out(other, last));
        last.and_then(|last| self.list.get(last)).is_some_and(Trial::may_never_end)
    }

    /// Whether the interpreter gives what every run line expects.
    pub fn confirm_run_lines(&self) -> bool {
        self.list.iter().all(|trial| match (trial.line, &trial.oracle.end) {
            (Some(line), End::Returned(bits)) => line.expected.accepts(&self.values(bits)),
            (line, _) => line.is_none(),
        })
    }

    pub(super) fn arguments(&self, trial: &Trial) -> Vec<DataValue> {
        let params = self.function.signature.params.iter();
        params.zip(&trial.input.args).map(|(param, &bits)| from_bits(bits, param.value_type)).collect()
    }

    /// As on a run line.
    pub(super) fn show_call(&self, trial: &Trial) -> String {
        format!("{}({})", self.function.name, show_bits(&trial.input.args, &self.function.signature.params))
    }
}

impl Trial<'_> {
    pub fn has_oracle(&self) -> bool {
        self.oracle.end.is_answer()
    }

    /// Whether nothing says that the call ends, or that it does not.
    pub fn may_never_end(&self) -> bool {
        self.line.is_none() && !self.has_oracle()
    }

    /// The pages that the interpreter touched, as they were before its run, and its script.
    pub fn scene(&self) -> Scene<'_> {
        let heap = &self.oracle.heap;
        let mut addresses = heap.pages();
        if !self.has_oracle() {
            let pointers = self.input.pointer_params().map(|param| self.input.args[param] as u64 & !(PAGE - 1));
            let centres =
                Vec::from_iter(pointers.chain(addresses.iter().copied().take(64)).filter(|at| ARENA.contains(at)));
            let around = |at: u64| (0..=2 * UNCHARTED_PAGES).map(move |page| at + page * PAGE - UNCHARTED_PAGES * PAGE);
            addresses.extend(centres.into_iter().flat_map(around).filter(|at| ARENA.contains(at)));
            addresses.sort_unstable();
            addresses.dedup();
        }
        let page = |address: u64| {
            let mut bytes = heap.contents.page(address);
            heap.touched
                .range(address..address + PAGE)
                .for_each(|(at, byte)| bytes[(at - address) as usize] = byte.before);
            (address, bytes)
        };
        let mut written: Vec<(u64, Vec<u8>)> = Vec::new();
        for (&at, byte) in heap.touched.iter().filter(|(_, byte)| byte.written && !self.oracle.script.is_empty()) {
            match written.last_mut().filter(|(start, bytes)| start + bytes.len() as u64 == at) {
                Some((_, bytes)) => bytes.push(byte.before),
                None => written.push((at, vec![byte.before])),
            }
        }
        Scene { pages: addresses.into_iter().map(page).collect(), script: &self.oracle.script, written }
    }

    pub fn byte_before(&self, address: u64) -> u8 {
        let heap = &self.oracle.heap;
        heap.touched.get(&address).map_or_else(|| heap.contents.byte(address), |byte| byte.before)
    }

    /// `None` where CLIF leaves the byte open.
    pub fn expected_byte(&self, address: u64) -> Option<u8> {
        self.oracle.heap.touched.get(&address).map_or_else(|| Some(self.byte_before(address)), |byte| byte.after)
    }
}
