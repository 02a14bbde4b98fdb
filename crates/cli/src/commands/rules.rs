//! `shiftfold rules`.

use serde_json::json;
use shiftfold_core::{Rule, RuleSet};

use super::Status;
use crate::output::{self, BOLD, DIM, GOOD, count, outln};

/// List the rules: name, identity, file, and the LLVM fold that each comes from
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  shiftfold rules
  shiftfold rules shift_pairs
  shiftfold rules x64 --json")]
pub struct Args {
    /// Rules or families to list [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,

    /// Print the rule reference as Markdown
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub fn run(args: Args) -> anyhow::Result<Status> {
    let rules: Vec<&Rule> = RuleSet::select(&args.names, &[])?.rules().collect();
    if args.json {
        output::json(&rules.iter().map(|rule| to_json(rule)).collect::<Vec<_>>());
        return Ok(Status::Success);
    }
    let families = rules.chunk_by(|a, b| a.family == b.family);
    if args.markdown {
        outln!("# Rule reference\n\n`shiftfold rules --markdown` prints this page.");
        families.for_each(print_markdown);
    } else {
        families.for_each(print_text);
        outln!("{}", count(rules.len(), "rule"));
    }
    Ok(Status::Success)
}

fn to_json(rule: &Rule) -> serde_json::Value {
    json!({
        "name": rule.name,
        "family": rule.family,
        "identity": rule.identity,
        "origin": (!rule.origin.is_empty()).then_some(rule.origin),
        "upstream_from": rule.upstream_from.map(|series| format!("0.{series}")),
        "file": rule.file,
        "line": rule.line,
    })
}

fn print_text(family: &[&Rule]) {
    outln!("{BOLD}{}{BOLD:#}", family[0].family);
    for rule @ Rule { name, identity, file, line, origin, .. } in family {
        let origin = if origin.is_empty() { String::new() } else { format!("  LLVM: {origin}") };
        outln!("  {GOOD}{name}{GOOD:#}  {DIM}{file}:{line}{origin}{DIM:#}\n      {identity}{}", remark(rule));
    }
    outln!();
}

fn remark(rule: &Rule) -> String {
    rule.upstream_from.map_or(String::new(), |series| format!(" (off from 0.{series}, which has it)"))
}

fn print_markdown(family: &[&Rule]) {
    let cell = |text: &str| text.replace('`', "").replace('|', "\\|");
    outln!("\n## {}\n\nIn `{}`.\n\n| Rule | Identity | LLVM |\n|---|---|---|", family[0].family, family[0].file);
    for rule in family {
        outln!("| `{}` | `{}`{} | {} |", rule.name, cell(rule.identity), remark(rule), cell(rule.origin));
    }
}
