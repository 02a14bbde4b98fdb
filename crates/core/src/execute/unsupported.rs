//! Stands in for `linux` on hosts where generated code cannot be run.

use std::time::Duration;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Function;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Outcome;
use super::scene::{Observation, Scene};
use crate::panic::catch_panic;
use crate::{Compiled, Target};

const REASON: &str = "running code needs x86-64 Linux";

pub(crate) fn can_run(_: &Target) -> Result<(), String> {
    Err(REASON.into())
}

/// Functions that this host cannot call.
pub struct Program(());

impl Program {
    /// Links nothing.
    pub fn link<'a>(_: impl IntoIterator<Item = (&'a Function, Option<&'a Compiled>)>) -> Self {
        Self(())
    }

    pub(crate) fn prepare(_: &[&Program]) {}
}

/// Answers every call with [`Outcome::Skipped`].
pub struct Sandbox(());

impl Sandbox {
    /// Gives [`Outcome::Skipped`].
    pub fn call(&mut self, _: &Program, _: usize, _: &[DataValue], _: u64) -> Outcome {
        Outcome::Skipped(REASON.into())
    }

    pub(crate) fn observe(
        &mut self,
        _: &Program,
        _: &[DataValue],
        _: u64,
        _: &Scene,
        _: Option<Duration>,
    ) -> Observation {
        Outcome::Skipped(REASON.into()).into()
    }

    pub(crate) fn with_stopwatch<T>(
        &mut self,
        _: &[DataValue],
        _: &Scene,
        _: &[(u64, u64)],
        _: impl FnOnce(&mut dyn FnMut(&Program, u64) -> Option<Duration>) -> Option<T>,
    ) -> Option<T> {
        None
    }

    pub(crate) fn leave_room(&mut self, _: u64) {}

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
