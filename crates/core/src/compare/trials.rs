//! The calls to make of one function, and what machine code does on them.

use std::time::Duration;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;
use serde::{Deserialize, Serialize};

use super::guarded::GuardedMemory;
use super::inputs::{self, Input};
use crate::interpret::bits::{from_bits, to_bits};
use crate::interpret::heap::PAGE;
use crate::interpret::{End, Run};
use crate::{Outcome, Program, RunLine, Sandbox, sandbox};

const RUN_LINE_FUEL: u64 = 300_000;
/// The pages on each side of a pointer where the interpreter could not say which are needed.
const UNCHARTED_PAGES: u64 = 4;
/// The CPU time for a call that should never end, and what each interpreted instruction adds to it.
const SHORT_LOOK: Duration = Duration::from_micros(100);
const TIME_A_STEP: Duration = Duration::from_nanos(50);
const LONG_LOOK: Duration = Duration::from_millis(5);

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

/// What one call of machine code did.
#[derive(Serialize, Deserialize)]
pub(super) struct Observation {
    pub outcome: Outcome,
    /// The bytes of memory that changed, in order of address.
    pub stores: Vec<(u64, u8)>,
}

/// What one build of a function did on its trials, up to the first that ran out of time.
#[derive(Serialize, Deserialize)]
pub struct Record(pub(super) Vec<Observation>);

impl<'a> Trials<'a> {
    /// Trials of `functions[0]`, which may call the rest: its run `lines`, then up to `count` generated inputs.
    pub fn new(functions: &[&'a Function], lines: &'a [RunLine], count: usize, seed: u64) -> Self {
        let given = lines.iter().map(|line| {
            let input = Input::given(line.args.iter().map(to_bits).collect());
            Trial { oracle: input.interpret(functions, RUN_LINE_FUEL), input, line: Some(line) }
        });
        let inputs::Generated { mut inputs, unfinished, dropped } = inputs::generate(functions, count, seed);
        // With nothing else to go by, the machine code shows whether the function ends.
        if lines.is_empty() {
            inputs.extend(unfinished);
        }
        let generated = inputs.into_iter().map(|(input, oracle)| Trial { input, oracle, line: None });
        Trials { function: functions[0], list: given.chain(generated).collect(), dropped }
    }

    /// Runs function 0 of each program on its trials. One sandbox serves them all, since a fork is dear.
    pub fn run_all(jobs: &[(&Trials, &Program)], timeout: Duration) -> Vec<Record> {
        let records = sandbox(timeout, jobs.len(), |sandbox, job| jobs[job].0.run(sandbox, jobs[job].1));
        let died = |why| Record(vec![Observation { outcome: Outcome::Crash(why), stores: Vec::new() }]);
        records.into_iter().map(|record| record.unwrap_or_else(died)).collect()
    }

    fn run(&self, sandbox: &mut Sandbox, program: &Program) -> Record {
        let mut observations = Vec::new();
        for trial in &self.list {
            let observation = match trial.oracle.end {
                End::Endless => self.watch(trial, sandbox, program),
                _ => trial.observe(|| sandbox.call(program, 0, &self.arguments(trial), trial.input.junk)),
            };
            let timed_out = observation.outcome == Outcome::Timeout && trial.oracle.end != End::Endless;
            observations.push(observation);
            if timed_out {
                break;
            }
        }
        Record(observations)
    }

    /// Lets a call that should never end run until it has settled. A busy machine may rob a short look of its time,
    /// so a longer one has the last word on a fault.
    fn watch(&self, trial: &Trial, sandbox: &mut Sandbox, program: &Program) -> Observation {
        let args = self.arguments(trial);
        let mut look = |limit| trial.observe(|| sandbox.call_briefly(program, 0, &args, trial.input.junk, limit));
        let first = look(SHORT_LOOK + TIME_A_STEP * trial.oracle.steps as u32);
        if self.matches_oracle(trial, &first) { first } else { look(LONG_LOOK) }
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
}

impl Trial<'_> {
    pub fn has_oracle(&self) -> bool {
        self.oracle.end.is_answer()
    }

    /// Makes `call` on this trial's memory.
    fn observe(&self, call: impl FnOnce() -> Outcome) -> Observation {
        match GuardedMemory::new(&self.oracle.heap, self.uncharted_pages()) {
            Ok(memory) => Observation { outcome: call(), stores: memory.changes() },
            Err(error) => Observation {
                outcome: Outcome::NotRun(format!("its memory cannot be mapped: {error}")),
                stores: Vec::new(),
            },
        }
    }

    pub fn byte_before(&self, address: u64) -> u8 {
        let heap = &self.oracle.heap;
        heap.touched.get(&address).map_or_else(|| heap.contents.byte(address), |byte| byte.before)
    }

    /// `None` where CLIF leaves the byte open.
    pub fn expected_byte(&self, address: u64) -> Option<u8> {
        self.oracle.heap.touched.get(&address).map_or_else(|| Some(self.byte_before(address)), |byte| byte.after)
    }

    fn uncharted_pages(&self) -> impl Iterator<Item = u64> {
        let pointers = if self.has_oracle() { &[][..] } else { &self.input.pointers };
        pointers.iter().flat_map(|&param| {
            let first = self.input.args[param] as u64 - UNCHARTED_PAGES * PAGE;
            (0..=2 * UNCHARTED_PAGES).map(move |page| first + page * PAGE)
        })
    }
}
