//! Stands in for `native` on hosts where generated code cannot be run.

use std::time::Duration;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Outcome;
use crate::compile::Compiled;
use crate::panic::catch_panic;

pub(crate) const SUPPORTED: bool = false;

/// Functions that this host cannot call.
pub struct Program(());

impl Program {
    /// Links nothing.
    pub fn link<'a>(_: impl IntoIterator<Item = (&'a Function, Option<&'a Compiled>)>) -> Self {
        Self(())
    }
}

/// Answers every call with [`Outcome::NotRun`].
pub struct Sandbox(());

impl Sandbox {
    /// Gives [`Outcome::NotRun`].
    pub fn call(&mut self, _: &Program, _: usize, _: &[DataValue], _: u64) -> Outcome {
        Outcome::NotRun("running code needs x86-64 Linux".into())
    }

    /// Gives [`Outcome::NotRun`].
    pub fn time(
        &mut self,
        program: &Program,
        function: usize,
        args: &[DataValue],
        _: u64,
    ) -> Result<Duration, Outcome> {
        Err(self.call(program, function, args, 0))
    }

    pub(crate) fn call_briefly(
        &mut self,
        program: &Program,
        function: usize,
        args: &[DataValue],
        junk: u64,
        _: Duration,
    ) -> Outcome {
        self.call(program, function, args, junk)
    }

    pub(crate) fn with_time_limit<T>(&mut self, work: impl FnOnce() -> T) -> T {
        work()
    }
}

/// Runs the jobs in this process, with no time limit.
pub fn sandbox<T: Serialize + DeserializeOwned>(
    _: Duration,
    jobs: usize,
    mut job: impl FnMut(&mut Sandbox, usize) -> T,
) -> Vec<Result<T, String>> {
    (0..jobs).map(|index| catch_panic(|| job(&mut Sandbox(()), index))).collect()
}
