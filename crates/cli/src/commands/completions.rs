//! `shiftfold completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::Status;
use crate::Cli;
use crate::output::out;

/// Print a completion script for a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(shiftfold completions bash)
  shiftfold completions zsh > ~/.zfunc/_shiftfold
  shiftfold completions fish > ~/.config/fish/completions/shiftfold.fish")]
pub struct Args {
    /// The shell that will read it
    shell: Shell,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    // Into memory, since the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "shiftfold", &mut script);
    out!("{}", String::from_utf8(script)?);
    Ok(Status::Success)
}
