//! `shiftfold export`.

use std::path::PathBuf;

use shiftfold_export::{Options, export, series_for};
use shiftfold_series::Served;

use super::Status;
use crate::output::{BAD, DIM, WARN, count, outln};

/// Write the rules as patches for Wasmtime's repository, each with its tests and a fact sheet
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold export --out patches
  shiftfold export --out patches fixes shift_pairs
  shiftfold export --out patches --wasmtime ~/wasmtime --prove x64/bit_updates

The patches apply in the order of their numbers, with `git apply`. Only a person may send one upstream.
It exits with 1 if --prove finds a rule that is not proved, or if the rules do not pass ISLE's check in the checkout.")]
pub struct Args {
    /// Rules or families to export, with what they need. `fixes` names the fixes to Cranelift [default: all]
    #[arg(value_name = "FAMILY|RULE")]
    names: Vec<String>,

    /// The folder for the patches: new, empty, or an earlier export, which is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// Take this checkout as the base and leave out what it has. It is only read [default: the published crates]
    #[arg(long, value_name = "DIR")]
    wasmtime: Option<PathBuf>,

    /// Prove the rules too, and put the results in the fact sheets
    #[arg(long)]
    prove: bool,
}

impl Args {
    /// That of the checkout, or else the newest. Bad input fails here, before minutes go into a build for it.
    pub fn series(&self) -> anyhow::Result<Served> {
        self.options().check()?;
        self.wasmtime.as_deref().map_or_else(|| Ok(Served::newest()), series_for)
    }

    fn options(&self) -> Options {
        Options { out: self.out.clone(), wasmtime: self.wasmtime.clone(), names: self.names.clone(), prove: self.prove }
    }
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let options = args.options();
    let series = export(&options)?;
    for patch in &series.patches {
        outln!("{}  {DIM}{}{DIM:#}", patch.file, patch.title);
    }
    for left in &series.left_out {
        outln!("{WARN}left out{WARN:#}  {}: {}", left.name, left.reason);
    }
    for warning in &series.warnings {
        outln!("{WARN}warning{WARN:#}  {warning}");
    }
    for fault in &series.faults {
        outln!("{BAD}fault{BAD:#}  {fault}");
    }
    for rule in &series.unproved {
        outln!("{BAD}not proved{BAD:#}  {rule}");
    }
    let rules = count(series.patches.iter().map(|patch| patch.rules.len()).sum(), "rule");
    let noun = if series.patches.len() == 1 { "patch" } else { "patches" };
    outln!("\n{} {noun} with {rules} in {}", series.patches.len(), options.out.display());
    Ok(if series.unproved.is_empty() && series.faults.is_empty() { Status::Success } else { Status::Failure })
}
