//! Calls a linked function, inside the child.

use std::time::{Duration, Instant};

use cranelift_codegen::data_value::DataValue;

use super::guard::{self, Guard, Stop};
use super::link::Program;
use super::{runtime, trampoline};
use crate::execute::Outcome;

/// The right to call generated code. It exists only inside [`sandbox`](super::sandbox).
pub struct Sandbox {
    pub(super) guard: Guard,
    /// After a crash the child's memory is not to be trusted.
    pub(super) crashed: bool,
}

impl Sandbox {
    /// Calls a function of `program`, by its place in the list that was linked.
    ///
    /// `junk` fills the bits above each narrow integer argument that is not `uext` or `sext`.
    pub fn call(&mut self, program: &Program, function: usize, args: &[DataValue], junk: u64) -> Outcome {
        match self.repeat(program, function, args, junk, 1) {
            Ok((results, _)) => Outcome::Returned(results),
            Err(outcome) => outcome,
        }
    }

    /// Like [`Self::call`], with a limit on CPU time that may be far below a millisecond.
    pub(crate) fn call_briefly(
        &mut self,
        program: &Program,
        function: usize,
        args: &[DataValue],
        junk: u64,
        limit: Duration,
    ) -> Outcome {
        // Loading the code is not to use up the time.
        if let Err(cause) = program.base() {
            return Outcome::NotRun(cause);
        }
        guard::with_alarm(limit, || self.call(program, function, args, junk))
    }

    /// The time that `calls` calls take in a tight loop. The time limit covers them together.
    pub fn time(
        &mut self,
        program: &Program,
        function: usize,
        args: &[DataValue],
        calls: u64,
    ) -> Result<Duration, Outcome> {
        Ok(self.repeat(program, function, args, 0, calls.max(1))?.1)
    }

    /// Runs Rust code under the time limit. Past it the child ends, and the job fails.
    pub(crate) fn with_time_limit<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.guard.watch(work)
    }

    fn repeat(
        &mut self,
        program: &Program,
        function: usize,
        args: &[DataValue],
        junk: u64,
        calls: u64,
    ) -> Result<(Vec<DataValue>, Duration), Outcome> {
        let entry = program.entry(function).map_err(Outcome::NotRun)?;
        let mut slots = trampoline::pack(&entry.signature, args, junk).map_err(Outcome::NotRun)?;
        let base = program.base().map_err(Outcome::NotRun)?;
        runtime::set_handlers(&program.handlers, base);

        let (trampoline, callee) = (base + entry.trampoline, base + entry.code);
        let start = Instant::now();
        // SAFETY: the trampoline was made for this signature and these slots. What the callee does
        // is confined to this process, which exists to be expendable.
        let result = unsafe { self.guard.call(trampoline, callee, &mut slots, calls) };
        let elapsed = start.elapsed();

        let outcome = match result {
            Ok(()) => return Ok((trampoline::unpack(&entry.signature, &slots), elapsed)),
            Err(Stop::Timeout) => Outcome::Timeout,
            Err(Stop::StackOverflow) => Outcome::Crash("stack overflow".into()),
            Err(Stop::Fault { signal, pc }) => {
                program.planned_stop(pc.wrapping_sub(base)).unwrap_or_else(|| Outcome::Crash(guard::describe(signal)))
            }
        };
        self.crashed |= matches!(outcome, Outcome::Crash(_));
        Err(outcome)
    }
}
