//! One file a command.

mod compare;
mod completions;
mod discover;
mod export;
mod fuzz;
mod prove;
mod rules;
pub mod run;
mod test;
mod validate;

use std::path::PathBuf;

use shiftfold_core::{ClifFile, InputError};

/// The exit status. A command that returns an error ends with `BadInput`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success = 0,
    Failure = 1,
    BadInput = 2,
}

#[derive(clap::Subcommand)]
pub enum Command {
    Compare(compare::Args),
    Test(test::Args),
    Run(run::Args),
    Rules(rules::Args),
    Prove(prove::Args),
    Validate(validate::Args),
    Fuzz(fuzz::Args),
    Discover(discover::Args),
    Export(export::Args),
    Completions(completions::Args),
}

impl Command {
    /// The series that it is for when the user names none. Most take the one that this program was built with.
    pub fn series(&self) -> anyhow::Result<Option<shiftfold_series::Served>> {
        match self {
            Self::Export(args) => args.series().map(Some),
            _ => Ok(None),
        }
    }

    pub fn run(self) -> anyhow::Result<Status> {
        match self {
            Self::Compare(args) => compare::run(args),
            Self::Test(args) => test::run(args),
            Self::Run(args) => run::run(args),
            Self::Rules(args) => rules::run(args),
            Self::Prove(args) => prove::run(args),
            Self::Validate(args) => validate::run(args),
            Self::Fuzz(args) => fuzz::run(args),
            Self::Discover(args) => discover::run(args),
            Self::Export(args) => export::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}

/// Reads what it can, and gives the faults of the rest. A large module takes a while.
fn read(paths: &[PathBuf]) -> Result<(Vec<ClifFile>, Vec<InputError>), InputError> {
    let _clock = crate::output::clock("reading");
    shiftfold_core::load_all(paths)
}
