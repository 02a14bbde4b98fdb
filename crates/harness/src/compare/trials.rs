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
            let observation = match GuardedMemory::new(&trial.oracle.heap, trial.uncharted_pages()) {
                Ok(memory) => {
                    let outcome = sandbox.call(program, 0, &self.arguments(trial), trial.input.junk);
                    Observation { outcome, stores: memory.changes() }
                }
                Err(error) => Observation {
                    outcome: Outcome::NotRun(format!("its memory cannot be mapped: {error}")),
                    stores: Vec::new(),
                },
            };
            let timed_out = observation.outcome == Outcome::Timeout;
            observations.push(observation);
            if timed_out {
                break;
            }
        }
        Record(observations)
    }

    pub(super) fn arguments(&self, trial: &Trial) -> Vec<DataValue> {
        let params = self.function.signature.params.iter();
        params.zip(&trial.input.args).map(|(param, &bits)| from_bits(bits, param.value_type)).collect()
    }
}

impl Trial<'_> {
    pub fn has_oracle(&self) -> bool {
        matches!(self.oracle.end, End::Returned(_) | End::Trapped(_))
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
