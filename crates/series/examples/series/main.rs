//! The program behind `scripts/series`. It is an example so that `cargo install` finds only one binary.

mod anchors;
mod manifests;
mod packages;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use shiftfold_overlay::{Source, read, resolve, series_of, write};
use shiftfold_series::{Served, Tools};

use manifests::Published;

/// Looks after the series of Cranelift that shiftfold serves.
#[derive(Parser)]
#[command(name = "scripts/series")]
enum Command {
    /// Print them, oldest first
    List,
    /// Write the folders under series/ from series/served.txt
    Generate,
    /// Fail if those folders are not current, or if one of our changes does not apply to a series
    Check,
    /// Serve the newest release of a series, and report each change of ours that does not apply to it
    Add {
        /// As in 0.140
        series: String,
    },
    /// Print the folder of the workspace in which a series' tools are built, after bringing it up to date
    Workspace { series: Served },
    /// Run Cargo's build, check or test on the tools of a series
    Cargo {
        series: Served,
        command: String,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        args: Vec<String>,
    },
}

fn main() -> ExitCode {
    shiftfold_overlay::run(|| match Command::parse() {
        Command::List => {
            Served::all().iter().for_each(|served| println!("{served}"));
            Ok(())
        }
        Command::Generate => generate(&Served::all()),
        Command::Check => check(),
        Command::Add { series } => add(series_of(&series)?),
        Command::Workspace { series } => workspace(&series).map(|folder| println!("{}", folder.display())),
        Command::Cargo { series, command, args } => {
            let status = Tools::of(&series)?.cargo(&command).args(args).status()?;
            status.success().then_some(()).with_context(|| format!("cargo {command} failed on {series}"))
        }
    })
}

fn workspace(served: &Served) -> Result<PathBuf> {
    Ok(if *served == Served::of_workspace()? {
        shiftfold_source::ROOT.into()
    } else {
        Tools::of(served)?.folder().into()
    })
}

fn folder() -> PathBuf {
    Path::new(shiftfold_source::ROOT).join("series")
}

/// What the folder holds, and what it should.
fn found_and_wanted(all: &[Served]) -> Result<(Source, Source)> {
    let mut wanted = Source::default();
    for served in all {
        wanted.files.extend(packages::of(served)?.into_iter().map(|(name, text)| (format!("{served}/{name}"), text)));
    }
    Ok((Source::read(&folder(), &["rs", "toml"])?, wanted))
}

fn generate(all: &[Served]) -> Result<()> {
    let (found, wanted) = found_and_wanted(all)?;
    for stale in found.files.keys().filter(|name| !wanted.files.contains_key(*name)) {
        fs::remove_file(folder().join(stale))?;
    }
    let mut new = wanted.files.iter().filter(|(name, text)| found.files.get(*name) != Some(text));
    new.try_for_each(|(name, text)| write(&folder().join(name), text))
}

fn check() -> Result<()> {
    let (found, wanted) = found_and_wanted(&Served::all())?;
    let mut names = found.files.keys().chain(wanted.files.keys());
    let stale = names.find(|name| found.files.get(*name) != wanted.files.get(*name));
    ensure!(
        stale.is_none(),
        "series/{} is not current: run `scripts/series generate`",
        stale.unwrap_or(&String::new())
    );
    anchors::check(&Served::all())
}

fn add(series: u16) -> Result<()> {
    let newest = |name| Ok(resolve(name, &format!("0.{series}"), tempfile::tempdir()?.path())?.0);
    let cranelift: String = newest("cranelift-codegen")?;
    let wasmtime = Published::read("cranelift-codegen", &cranelift)?.wasmtime()?;
    let mut all = Served::all();
    let has_own = ["cranelift-reader", "cranelift-interpreter"].map(newest).iter().all(Result::<String>::is_ok);
    let older = all.iter().rfind(|served| served.series <= series).context("that is older than every series here")?;
    let borrows = match &older.borrows {
        _ if has_own => None,
        None => Some(resolve("cranelift-reader", &older.to_string(), tempfile::tempdir()?.path())?.0),
        borrowed => borrowed.clone(),
    };
    let added = Served { series, cranelift, wasmtime, borrows };
    all.retain(|served| served.series != series);
    all.insert(all.partition_point(|served| served.series < series), added.clone());
    generate(&all)?;

    let table = folder().join("served.txt");
    let heading = String::from_iter(read(&table)?.split_inclusive('\n').take_while(|line| line.starts_with('#')));
    let rows = all.iter().map(|Served { cranelift, wasmtime, borrows, .. }| {
        format!("{cranelift:13}{wasmtime:10}{}", borrows.as_deref().unwrap_or_default()).trim_end().to_owned() + "\n"
    });
    write(&table, &(heading + &String::from_iter(rows)))?;
    println!("series/{added} stands for Cranelift {}. Go on with docs/contributing/new-cranelift.md.", added.cranelift);
    anchors::check(&[added])
}
