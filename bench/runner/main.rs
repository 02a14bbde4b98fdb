//! Measures stock Cranelift and shiftfold side by side. `bench/run` builds what it needs and starts it.

mod analyses;
mod chart;
mod compiling;
mod counts;
mod docs;
mod instance;
mod kernels;
mod llvm;
mod modules;
mod programs;
mod race;
mod ratio;
mod report;
mod setup;
#[path = "../compiler/shared.rs"]
mod shared;

use std::fs;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};
use wasmtime::Result;
use wasmtime::error::Context;

use crate::report::Report;
use crate::setup::Setup;

/// Measure shiftfold beside stock Cranelift
#[derive(Parser)]
#[command(
    name = "bench/run",
    bin_name = "bench/run",
    after_help = "SERIES=0.139 measures another Cranelift.\n\nExits 1 if an output is wrong, or with --check if a figure falls short, and 2 if it cannot measure."
)]
struct Args {
    /// The parts to run [default: all]
    #[arg(value_name = "PART")]
    parts: Vec<Part>,

    /// Exit 1 if a figure falls short of its goal
    #[arg(long)]
    check: bool,

    /// Write the tables and the chart into the docs
    #[arg(long, conflicts_with_all = ["control", "prepare"])]
    write_docs: bool,

    /// Measure nothing: report each part's last figures
    #[arg(long, conflicts_with_all = ["control", "prepare"])]
    saved: bool,

    /// Build and count instructions, for a later run to reuse, and time nothing
    #[arg(long, conflicts_with = "check")]
    prepare: bool,

    /// Put stock on both sides, to see the noise alone
    #[arg(long)]
    control: bool,

    /// Only check the arguments
    #[arg(long, hide = true)]
    arguments_only: bool,

    /// Call one export of a precompiled module, for callgrind to count
    #[arg(long, hide = true, num_args = 2, exclusive = true)]
    call: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Loops as a JIT's front end emits them
    Kernels,
    /// C programs under Wasmtime
    Programs,
    /// The time and memory that compiling them takes
    Compiling,
    /// The cost of the filetests' code beside LLVM's
    Llvm,
}

/// What `figures.json` holds: the last measurement of each part.
#[derive(Default, Serialize, Deserialize)]
struct Figures {
    machine: String,
    kernels: Option<kernels::Figures>,
    programs: Option<programs::Figures>,
    compiling: Option<compiling::Figures>,
    llvm: Option<llvm::Figures>,
}

/// Two builds of the same source disagree.
#[derive(Debug)]
struct WrongOutput(String);

impl std::fmt::Display for WrongOutput {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "WRONG OUTPUT: {}", self.0)
    }
}

impl std::error::Error for WrongOutput {}

fn main() -> ExitCode {
    match run(Args::parse()) {
        Ok(passed) => ExitCode::from(u8::from(!passed)),
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(if error.is::<WrongOutput>() { 1 } else { 2 })
        }
    }
}

fn run(args: Args) -> Result<bool> {
    if args.arguments_only {
        return Ok(true);
    }
    if let [module, export] = &args.call[..] {
        return instance::call_once(module.as_ref(), export).map(|()| true);
    }
    let parts = if args.parts.is_empty() { Part::value_variants() } else { &args.parts };
    let setup = Setup::new(args.control)?;
    let folder = setup.out.join(setup.series.as_deref().unwrap_or_default());
    let path = folder.join(if args.control { "control.json" } else { "figures.json" });
    let saved = fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let mut figures: Figures = saved.unwrap_or_default();

    if !args.saved {
        // One queue keeps the cores busy, and leaves them quiet for the timings.
        let mut counts = Vec::new();
        if parts.contains(&Part::Compiling) {
            counts.extend(compiling::counts(&setup)?);
        }
        if parts.contains(&Part::Programs) {
            counts.extend(programs::counts(&setup)?);
        }
        counts::fill_cache(&counts)?;
        if args.prepare {
            return Ok(true);
        }
        figures.machine = setup.machine()?;
        for part in parts {
            match part {
                Part::Kernels => figures.kernels = Some(kernels::measure(&setup)?),
                Part::Programs => figures.programs = Some(programs::measure(&setup)?),
                Part::Compiling => figures.compiling = Some(compiling::measure(&setup)?),
                Part::Llvm => figures.llvm = Some(llvm::measure(&setup)?),
            }
            fs::write(&path, serde_json::to_string_pretty(&figures)?)?;
        }
    }

    if args.write_docs && setup.series.is_some() {
        docs::write_for_series(
            &setup,
            figures.compiling.as_ref().context("no figures yet: run `bench/run compiling`")?,
        )?;
    } else if args.write_docs {
        docs::write(&setup, &figures, &figures.report(Part::value_variants())?)?;
    }
    let report = figures.report(parts)?;
    println!("{}\nThe figures are in {}.", figures.machine, path.display());
    report.print();
    Ok(!args.check || report.goals.iter().all(|goal| goal.met))
}

impl Figures {
    fn report(&self, parts: &[Part]) -> Result<Report> {
        let mut report = Report::default();
        for part in parts {
            let added = match part {
                Part::Kernels => self.kernels.as_ref().map(|it| it.report(&mut report)),
                Part::Programs => self.programs.as_ref().map(|it| it.report(&mut report)),
                Part::Compiling => self.compiling.as_ref().map(|it| it.report(&mut report)),
                Part::Llvm => self.llvm.as_ref().map(|it| it.report(&mut report)),
            };
            let name = part.to_possible_value().expect("no part is hidden");
            added.with_context(|| format!("no figures yet: run `bench/run {}`", name.get_name()))?;
        }
        Ok(report)
    }
}
