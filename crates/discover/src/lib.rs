//! From a program to new, general, proved rules, in five stages: harvest, search, generalize, prove and write.
//!
//! Not a stable interface: it serves the `shiftfold` command.

#![warn(missing_docs)]

mod expr;
mod generalize;
mod harvest;
mod prove;
mod report;
mod rule;
mod search;
mod tools;
mod write;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::RwLock;
use std::time::Duration;

use anyhow::Result;
use shiftfold_core::{ClifFile, RuleSet, in_order};
use shiftfold_semantics::{Solver, with_fresh_terms};

use expr::Expr;
use harvest::{Crop, Subject};
pub use report::{Discovery, Place, Report, Summary};
use rule::Rule;
use rule::uses::Uses;
use search::Depth;
use tools::Tools;
use write::Folder;

/// After this many shapes of one outline have had a shorter form and given no new rule, the others are passed over.
const MAX_FAILURES: usize = 3;

/// A deep search takes about this many times as long, so it comes among the shallow ones that much lighter.
const DEEP_COST: u64 = 100;

/// What to look for, and for how long.
#[derive(Clone, Debug)]
pub struct Options {
    /// The folder for the rules and their filetests.
    pub out: PathBuf,
    /// The rules that the program is first optimized with.
    pub rules: RuleSet,
    /// The budget.
    pub time: Duration,
    /// Chooses the test vectors and the samples.
    pub seed: u64,
    /// `z3`, `cvc5`, `bitwuzla` or a path.
    pub solver: Option<String>,
    /// How many shapes to work on at once. It does not change what is found.
    pub jobs: NonZeroUsize,
}

/// Writes each rule as it is proved. `progress` hears of each search that ends, and of the rule that it gave.
pub fn discover(
    files: &[ClifFile],
    options: &Options,
    mut progress: impl FnMut(&Summary, Option<&Discovery>),
) -> Result<Report> {
    let tools = Tools::new(options)?;
    let mut folder = Folder::create(&options.out)?;
    let (subjects, errors) = harvest::subjects(files, &tools);
    let crops = harvest::crops(subjects.iter().map(|it| &it.graph).take_while(|_| !tools.is_late()));
    let deep = crops.iter().filter(|it| search::is_worth_depth(&it.shape)).map(|it| (it, Depth::Deep));
    let mut jobs = Vec::from_iter(crops.iter().map(|it| (it, Depth::Shallow)).chain(deep));
    jobs.sort_by_key(|(crop, depth)| {
        Reverse(if *depth == Depth::Deep { crop.weight / DEEP_COST } else { crop.weight })
    });
    let mut summary =
        Summary { functions: subjects.len(), shapes: crops.len(), searches: jobs.len(), ..Summary::default() };
    let (mut rules, settled) = (Vec::new(), RwLock::new(Settled::default()));

    // A thread may start on a shape that an earlier one is about to settle. Its outcome is then dropped here, so the
    // rules are those that one thread would find.
    let work = |&(crop, depth): &(&Crop, Depth)| -> Result<Option<Outcome>> {
        let is_open = !tools.is_late() && !settled.read().expect("no holder panics").covers(crop);
        let outcome =
            if is_open { with_fresh_terms(|| examine(crop, depth, &subjects, &tools))? } else { Outcome::Nothing };
        Ok((!tools.is_late()).then_some(outcome))
    };
    in_order(options.jobs.get(), &jobs, work, |outcomes| -> Result<()> {
        for (&(crop, _), outcome) in jobs.iter().zip(outcomes) {
            // What the deadline has cut short may differ from run to run.
            let Some(outcome) = outcome? else { break };
            let mut settled = settled.write().expect("no holder panics");
            let count = rules.len();
            match outcome {
                _ if settled.covers(crop) => {}
                Outcome::Nothing => {}
                Outcome::Proved(found) if found.uses.sites.iter().any(|it| !settled.sites.contains(it)) => {
                    settled.sites.extend(&found.uses.sites);
                    rules.push(found.write(&mut folder)?);
                }
                other => {
                    summary.unproved += usize::from(matches!(other, Outcome::Unproved));
                    *settled.failures.entry(crop.shape.outline()).or_default() += 1;
                }
            }
            drop(settled);
            summary.searched += 1;
            progress(&summary, rules.get(count));
        }
        Ok(())
    })?;
    summary.out_of_time = summary.searched < summary.searches || summary.searches == 0 && tools.is_late();
    rules.sort_by_key(|it| Reverse(it.weight));
    Ok(Report { rules, summary, errors })
}

#[derive(Default)]
struct Settled {
    /// The values that a rule shortens, each as a subject and a node.
    sites: HashSet<(usize, usize)>,
    /// By outline.
    failures: HashMap<Expr, usize>,
}

impl Settled {
    fn covers(&self, crop: &Crop) -> bool {
        let is_shortened =
            |(subject, nodes): &(usize, Vec<usize>)| nodes.iter().any(|&it| self.sites.contains(&(*subject, it)));
        crop.sites.iter().all(is_shortened)
            || self.failures.get(&crop.shape.outline()).is_some_and(|&it| it >= MAX_FAILURES)
    }
}

enum Outcome {
    /// There is no shorter form, or it gains nothing in its functions, or it loses on another target.
    Nothing,
    /// No function of its own shows the rule fire.
    Untested,
    Unproved,
    Proved(Box<Found>),
}

struct Found {
    rule: Rule,
    proved_types: Vec<String>,
    filetest: write::filetest::Filetest,
    uses: Uses,
}

fn examine(crop: &Crop, depth: Depth, subjects: &[Subject], tools: &Tools) -> Result<Outcome> {
    let solver = &mut Solver::new(&tools.solver);
    let Some(cheaper) = search::cheaper(&crop.shape, depth, tools, solver)? else { return Ok(Outcome::Nothing) };
    let draft = generalize::with_symbols(&crop.shape, &cheaper, tools, solver)?;
    // The narrowest rule is quickly made, and shows whether any is of use.
    let Some(narrowest) = generalize::generalize(&draft, generalize::Reach::OneInstance, tools, solver)? else {
        return Ok(Outcome::Nothing);
    };
    if Uses::of(&narrowest, subjects, crop.sites.iter().map(|it| it.0), tools).sites.is_empty() {
        return Ok(Outcome::Nothing);
    }
    for reach in generalize::REACHES {
        if let Some(rule) = generalize::generalize(&draft, reach, tools, solver)?
            && let Some(proved_types) = prove::proved_types(&write::isle::file(&rule, "candidate"), tools)?
        {
            let Some(filetest) = write::filetest::file(&rule, tools, solver)? else { return Ok(Outcome::Untested) };
            let uses = Uses::of(&rule, subjects, 0..subjects.len(), tools);
            return Ok(Outcome::Proved(Box::new(Found { rule, proved_types, filetest, uses })));
        }
    }
    Ok(Outcome::Unproved)
}

impl Found {
    fn write(self, folder: &mut Folder) -> Result<Discovery> {
        let Found { rule, proved_types, filetest, uses: Uses { saves, weight, places, .. } } = self;
        let (any_width, any_constants) = (rule.examples.len() > 1, !rule.has_fixed_constant());
        let functions = places.iter().map(|it| it.function.clone()).collect();
        let identity = rule.identity();
        let (name, [file, filetest]) = folder.add(rule, filetest)?;
        Ok(Discovery {
            name,
            identity,
            file,
            filetest,
            proved_types,
            any_width,
            any_constants,
            saves,
            weight,
            functions,
            places,
        })
    }
}
