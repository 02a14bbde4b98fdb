//! `shiftfold prove`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::json;
use shiftfold_prove::{Counterexample, Options, Proof, Prover, Rules, Verdict};

use super::Status;
use crate::output::{self, BAD, BOLD, DIM, GOOD, WARN, count, out, outln};

/// Prove rules for every input, constant and type that they match
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold prove
  shiftfold prove shift_pairs
  shiftfold prove --rules mine.isle
  shiftfold prove --stock shifts.isle

It exits with 1 if a rule is refuted, can match nothing, or is not proved, and otherwise with 2 if a rule
lacks the name or the identity that the build asks for.
It needs an SMT solver: `pipx install z3-solver`, `apt install z3` or `brew install z3`.")]
pub struct Args {
    /// Rules or families to prove [default: all]
    #[arg(value_name = "RULE")]
    names: Vec<String>,

    /// Prove the rules in this file or folder, with no rebuild. May be repeated
    #[arg(long, value_name = "FILE.isle")]
    rules: Vec<PathBuf>,

    /// Prove one of Cranelift's own files, unpatched
    #[arg(long, value_name = "NAME.isle", conflicts_with = "rules")]
    stock: Option<String>,

    /// The SMT solver: z3, cvc5, bitwuzla or a path [default: $SHIFTFOLD_SOLVER, or z3]
    #[arg(long, value_name = "NAME")]
    solver: Option<String>,

    /// Give up on a query after this long
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().timeout.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,

    /// Prove this many rules at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,

    /// Neither read nor write the answers of other runs
    #[arg(long)]
    no_cache: bool,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let mut options = Options::default();
    options.rules = match args.stock {
        Some(name) => Rules::Stock(name),
        None if args.rules.is_empty() => Rules::Built,
        None => Rules::Files(args.rules),
    };
    options.names = args.names;
    options.solver = args.solver;
    options.timeout = Duration::from_secs(args.timeout);
    options.jobs = args.jobs.unwrap_or(options.jobs);
    options.cache.take_if(|_| args.no_cache);

    let start = Instant::now();
    let prover = Prover::new(&options)?;
    let bar = output::progress(prover.rule_count() as u64, "rules");
    let proofs = prover.run(|proof| {
        if !args.json {
            bar.suspend(|| print_proof(proof));
        }
        bar.inc(1);
    })?;
    drop(bar);

    let tally = |wanted| proofs.iter().filter(|proof| label(proof) == wanted).count();
    if args.json {
        let summary = serde_json::Map::from_iter(LABELS.map(|label| (label.replace(' ', "_"), tally(label).into())));
        output::json(&json!({ "rules": proofs, "summary": summary }));
    } else {
        let found = LABELS.into_iter().filter(|label| tally(label) > 0);
        let found = Vec::from_iter(found.map(|label| format!("{} {label}", tally(label)))).join(", ");
        outln!("\n{} in {:.1} s: {found}", count(proofs.len(), "rule"), start.elapsed().as_secs_f64());
    }
    // A draft gets its proof first, and a wrong rule is the worse news.
    let names = prover.check_names();
    if proofs.iter().all(Proof::is_accepted) {
        return names.map(|()| Status::Success);
    }
    if let Err(error) = names {
        output::error(error.to_string());
    }
    Ok(Status::Failure)
}

const LABELS: [&str; 5] = ["proved", "documented", "not proved", "never matches", "refuted"];

fn label(proof: &Proof) -> &'static str {
    match proof.verdict {
        Verdict::Proved => "proved",
        Verdict::NotProved { documented: true, .. } => "documented",
        Verdict::NeverMatches => "never matches",
        Verdict::Refuted { .. } => "refuted",
        _ => "not proved",
    }
}

fn print_proof(proof: &Proof) {
    let Proof { rule, file, line, seconds, .. } = proof;
    let (label, types) = (label(proof), proof.proved_types.join(" "));
    match &proof.verdict {
        Verdict::Proved => outln!("{GOOD}{label}{GOOD:#}  {rule}  {DIM}{types}  {seconds:.1} s{DIM:#}"),
        Verdict::NotProved { reason, open_types, documented } => {
            let (style, note) = if *documented { (WARN, ", as documented") } else { (BAD, "") };
            outln!("{style}not proved{note}{style:#}  {rule}  {DIM}{file}:{line}  {seconds:.1} s{DIM:#}\n  {reason}");
            for (heading, types) in [("open", open_types.join(" ")), ("proved", types)] {
                if !types.is_empty() {
                    outln!("  {heading} at: {types}");
                }
            }
        }
        verdict => {
            outln!("{BAD}{label}{BAD:#}  {rule}  {DIM}{file}:{line}{DIM:#}");
            match verdict {
                Verdict::Refuted { counterexample } => print_counterexample(counterexample),
                _ => outln!("  no well-typed input meets its pattern and conditions"),
            }
        }
    }
}

fn print_counterexample(counterexample: &Counterexample) {
    let Counterexample { problem, types, constants, inputs, expected, actual, filetest, .. } = counterexample;
    outln!("  {BOLD}counterexample:{BOLD:#} {problem}");
    for (heading, bindings) in [("types:", types), ("constants:", constants), ("inputs:", inputs)] {
        if !bindings.is_empty() {
            let bindings = bindings.iter().map(|binding| format!("{} = {}", binding.name, binding.value));
            outln!("    {heading:10} {}", Vec::from_iter(bindings).join(", "));
        }
    }
    if let (Some(expected), Some(actual)) = (expected, actual) {
        outln!("    expected:  {expected}\n    actual:    {actual}");
    }
    outln!("  filetest:");
    filetest.lines().for_each(|line| out!("{}{line}\n", if line.is_empty() { "" } else { "    " }));
    outln!();
}
