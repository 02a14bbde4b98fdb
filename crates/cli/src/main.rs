//! The `shiftfold` command.

#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a closed pipe")]

mod commands;
mod options;
mod output;

use std::process::ExitCode;

use clap::Parser;

use commands::{Command, Status};

/// Runs CLIF on stock Cranelift and on Cranelift with LLVM's shift folds, and checks the folds.
#[derive(Parser)]
#[command(
    name = "shiftfold",
    version,
    after_help = "\
Examples:
  shiftfold compare my.clif            Each function before and after, run and checked
  shiftfold test filetests             Run filetests
  shiftfold run my.clif %f 1 0x20      Call one function
  shiftfold rules                      List the rules
  shiftfold prove --rules mine.isle    Prove your own rules
  shiftfold export --out patches       Write patches for Wasmtime's repository

Exit status: 0 if all is well, 1 if a test, comparison or proof fails, 2 for bad input or usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(commands::run::shield_negative_values(std::env::args_os()));
    let status = cli.command.run().and_then(|status| output::finish().map(|()| status));
    let status = status.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        Status::BadInput
    });
    ExitCode::from(status as u8)
}
