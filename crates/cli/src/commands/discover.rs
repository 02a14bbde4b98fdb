//! `shiftfold discover`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use shiftfold_discover::{Discovery, Options, Report, Summary, discover};

use super::Status;
use crate::options::{RuleArgs, seconds};
use crate::output::{self, BOLD, DIM, GOOD, WARN, count, outln};

/// How many of a rule's functions the ranking names.
const SHOWN: usize = 3;
/// How often a line tells of progress where there is no terminal for a bar.
const QUIET: Duration = Duration::from_secs(30);

/// Find new rules in a program, prove them, and write them with their filetests
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold discover --out found my.wasm
  shiftfold discover --out found --time 60 --json dumps/")]
pub struct Args {
    /// CLIF, .wasm or .wat files, folders of them, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// The folder for the rules and their filetests. No file that is there already is replaced
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// The time budget
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "600")]
    time: Duration,

    /// With the input, this decides which rules are found
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// How many expressions to work on at once [default: one for each core]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// The SMT solver: z3, cvc5, bitwuzla or a path [default: $SHIFTFOLD_SOLVER, or z3]
    #[arg(long, value_name = "NAME")]
    solver: Option<String>,

    #[command(flatten)]
    rules: RuleArgs,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let (start, rules) = (Instant::now(), args.rules.rule_set()?);
    let (files, mut errors) = super::read(&args.paths)?;
    if files.iter().all(|file| file.functions.is_empty()) && !errors.is_empty() {
        errors.iter().for_each(output::error);
        return Ok(Status::BadInput);
    }
    let jobs = args.jobs.or(std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
    let time = args.time.saturating_sub(start.elapsed());
    let options = Options { out: args.out, rules, time, seed: args.seed, solver: args.solver, jobs };

    let (progress, mut last_line) = (output::progress(0, "searches"), start);
    let mut report = discover(&files, &options, |&Summary { searched, searches, .. }, found| {
        progress.set_length(searches as u64);
        progress.set_position(searched as u64);
        if found.is_some() || progress.is_hidden() && last_line.elapsed() > QUIET {
            let news = found.map_or(String::new(), |it| format!(", found {}", it.identity));
            progress.suspend(|| output::note(format_args!("{searched} of {searches} searches{news}")));
            last_line = Instant::now();
        }
    })?;
    drop(progress);

    errors.append(&mut report.errors);
    report.errors = errors;
    if args.json {
        output::json(&report)
    } else {
        print(&report, &options)
    }
    report.errors.iter().for_each(output::error);
    Ok(if report.errors.is_empty() { Status::Success } else { Status::BadInput })
}

fn print(Report { rules, summary, .. }: &Report, options: &Options) {
    for (rank, rule) in (1..).zip(rules) {
        outln!("{rank:3}. {BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}", rule.identity, rule.name);
        outln!("     {}", savings(rule));
        match (rule.any_constants, rule.any_width) {
            (false, false) => outln!("     {WARN}a last resort, for these constants at this width{WARN:#}"),
            (false, true) => outln!("     {WARN}for these constants only{WARN:#}"),
            (true, _) => {}
        }
    }
    let Summary { functions, shapes, searches, searched, unproved, out_of_time } = *summary;
    outln!("{}, {}", count(functions, "function"), count(shapes, "expression"));
    if unproved > 0 {
        outln!("{WARN}{} had a shorter form, but no proof{WARN:#}", count(unproved, "expression"));
    }
    if out_of_time {
        outln!("{WARN}the time ran out after {searched} of {searches} searches; --time gives more{WARN:#}");
    }
    outln!("{GOOD}{BOLD}{} in {}{BOLD:#}", count(rules.len(), "proved rule"), options.out.display());
}

fn savings(rule: &Discovery) -> String {
    let places = rule
        .places
        .iter()
        .take(SHOWN)
        .map(|it| format!("{} ({})", it.function, super::compare::place(&it.file, it.line)));
    let more = rule.places.len().checked_sub(SHOWN + 1).map(|others| format!("and {} more", others + 1));
    let matches = count(rule.places.iter().map(|it| it.matches).sum(), "place");
    format!(
        "saves {} in {matches}: {}",
        count(rule.saves, "instruction"),
        Vec::from_iter(places.chain(more)).join(", ")
    )
}
