//! `shiftfold run`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;

use anyhow::{Context, anyhow, bail};
use shiftfold_core::{
    ClifFile, CompileError, Loadable, Outcome, Program, Target, parallel_map, parse_arguments, sandbox, show_values,
};

use super::Status;
use crate::options::{CompilerArgs, TargetArgs, TimeoutArgs};
use crate::output::{self, outln};

/// Compile one function, call it and print its results
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold run my.clif %extract 0x12345678 -1
  shiftfold run --stock --cpu baseline my.clif %scale 1.5
  shiftfold run my.clif %lanes '[1 2 3 4]'")]
pub struct Args {
    /// A CLIF file, or - for standard input
    file: PathBuf,

    /// The function; the % may be left out
    #[arg(value_name = "%NAME")]
    function: String,

    /// Its arguments, written as in a run line
    #[arg(value_name = "ARG")]
    args: Vec<String>,

    #[command(flatten)]
    compiler: CompilerArgs,
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    limit: TimeoutArgs,
}

/// Puts a space before this command's negative values, since clap takes `-0x10` for options.
pub fn shield_negative_values(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words: Vec<_> = words.collect();
    // `--series` is the one option that may come before the command.
    let skipped = match words.get(1).and_then(|word| word.to_str()) {
        Some("--series") => 2,
        first => usize::from(first.is_some_and(|word| word.starts_with("--series="))),
    };
    if words.get(1 + skipped).is_some_and(|command| command == "run") {
        for word in &mut words {
            let Some(rest) = word.to_str().and_then(|word| word.strip_prefix('-')) else { continue };
            let numeric = rest.starts_with(|c: char| c.is_ascii_digit() || c == '.');
            if numeric || ["Inf", "inf", "NaN", "sNaN"].iter().any(|name| rest.starts_with(name)) {
                *word = format!(" -{rest}").into();
            }
        }
    }
    words
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let compiler = args.compiler.compiler()?;
    let (file, errors) = ClifFile::read_what_it_can(&args.file);
    errors.iter().for_each(output::error);
    let Some(file) = file else { return Ok(Status::BadInput) };
    let index = find_function(&file, &args.function)?;
    let function = &file.functions[index];
    let values = parse_arguments(&function.ir, &args.args).map_err(|cause| anyhow!(cause))?;
    let target = first_runnable(file.targets(&args.target.options())?).context(file.name.clone())?;

    // The function itself comes first.
    let needed = file.with_callees(index);
    let loadable = Vec::from_iter(needed.iter().map(|function| Loadable::new(&function.ir, &target)));
    BTreeSet::from_iter(loadable.iter().flat_map(|it| &it.changes)).into_iter().for_each(output::note);
    let compiled = parallel_map(&loadable, |function| function.compile(&compiler));
    let mut status = Status::Success;
    for (function, result) in needed.iter().zip(&compiled) {
        if let Err(error) = result {
            let message = format!("{}:{}: {}: {error}", file.name, function.line, function.name());
            if matches!(error, CompileError::Invalid(_)) {
                bail!(message);
            }
            output::error(message);
            status = Status::Failure;
        }
    }
    if status != Status::Success {
        return Ok(status);
    }

    let program =
        Program::link(needed.iter().zip(&compiled).map(|(function, code)| (&function.ir, code.as_ref().ok())));
    let cause = match sandbox(args.limit.timeout, 1, |sandbox, _| sandbox.call(&program, 0, &values, 0)).remove(0) {
        Ok(Outcome::Returned(results)) => {
            outln!("{}", show_values(&results));
            return Ok(if errors.is_empty() { Status::Success } else { Status::BadInput });
        }
        Ok(Outcome::Timeout) => format!("timed out after {:?}; --timeout allows more", args.limit.timeout),
        Ok(outcome) => outcome.to_string(),
        Err(cause) => cause,
    };
    output::error(format_args!("{}:{}: {} {cause}", file.name, function.line, function.name()));
    Ok(Status::Failure)
}

fn find_function(file: &ClifFile, wanted: &str) -> anyhow::Result<usize> {
    const SHOWN: usize = 20;
    let names: Vec<String> = file.functions.iter().map(|function| function.name()).collect();
    names.iter().position(|name| name == wanted || name.strip_prefix('%') == Some(wanted)).with_context(|| {
        let more = if names.len() > SHOWN { ", ..." } else { "" };
        format!("{} has no function {wanted}; it has {}{more}", file.name, names[..names.len().min(SHOWN)].join(", "))
    })
}

fn first_runnable(mut targets: Vec<Target>) -> anyhow::Result<Target> {
    // This CPU comes before any emulator.
    targets.sort_by_key(|target| !target.is_x86_64());
    let mut reasons = Vec::new();
    for target in targets {
        match target.runnable() {
            Ok(()) => return Ok(target),
            Err(reason) => reasons.push(reason),
        }
    }
    reasons.dedup();
    bail!("no target can be run: {}", reasons.join("; "))
}
