//! The `shiftfold` command.

#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic on a closed pipe")]

mod commands;
mod options;
mod output;
mod series;

use std::process::ExitCode;

use clap::Parser;
use shiftfold::tooling::SERIES;
use shiftfold_series::Served;

use commands::{Command, Status};

/// Runs CLIF on stock Cranelift and on Cranelift with LLVM's shift folds, and checks the folds.
#[derive(Parser)]
#[command(
    name = "shiftfold",
    version,
    after_help = "\
Examples:
  shiftfold compare my.clif            Each function before and after, run and checked
  shiftfold compare --top 5 my.wasm    The same for a module, ranked
  shiftfold test filetests             Run filetests
  shiftfold run my.clif %f 1 0x20      Call one function
  shiftfold rules                      List the rules
  shiftfold prove --rules mine.isle    Prove your own rules
  shiftfold discover --out new my.wasm Find and prove new rules
  shiftfold export --out patches       Write patches for Wasmtime's repository

Exit status: 0 if all is well, 1 if a test, comparison or proof fails, 2 for bad input or usage."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// The Cranelift to use, such as 0.139. Its first use builds it, which takes minutes [default: 0.135; for export, the newest]
    #[arg(long, global = true, value_name = "SERIES")]
    series: Option<Served>,
}

impl Cli {
    fn run(self) -> anyhow::Result<Status> {
        match self.series.map_or_else(|| self.command.series(), |series| Ok(Some(series)))? {
            Some(other) if other.series != SERIES => match series::hand_over(&other)? {},
            _ => {
                // Without it, only a temporary file may be left behind.
                let _ = shiftfold_core::tidy_on_interrupt();
                self.command.run()
            }
        }
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse_from(commands::run::shield_negative_values(std::env::args_os()));
    let status = cli.run().and_then(|status| output::finish().map(|()| status));
    let status = status.unwrap_or_else(|error| {
        output::error(format_args!("{error:#}"));
        Status::BadInput
    });
    ExitCode::from(status as u8)
}
