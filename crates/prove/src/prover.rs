//! Chooses the rules, shares them among threads, and gives each its verdict.

use std::collections::{HashMap, HashSet};
use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use cranelift_codegen::ir::Type;
use shiftfold_core::{in_order, path_goes_by};
use shiftfold_semantics::{Solver, SolverConfig, SolverError, with_fresh_terms};

use crate::explore::{Findings, Job, explore};
use crate::isle::{Method, Program, Target, built_programs, read_all, stock_program, targets, user_programs};
use crate::judge::{Cache, Judge};
use crate::report::{Proof, Verdict};
use crate::run::TYPES;

/// Whose rules to prove.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Rules {
    /// Ours, as they were built.
    #[default]
    Built,
    /// Those in these files and folders.
    Files(Vec<PathBuf>),
    /// Those in this text, as a file of that name.
    Text {
        /// For messages.
        name: String,
        /// The ISLE.
        text: String,
    },
    /// Those in this file of Cranelift's, unpatched.
    Stock(String),
}

/// What to prove, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whose rules.
    pub rules: Rules,
    /// Rules, families or files among them. None means all.
    pub names: Vec<String>,
    /// `z3`, `cvc5`, `bitwuzla` or a path. The default is z3.
    pub solver: Option<String>,
    /// The limit for one query.
    pub timeout: Duration,
    /// No query runs past this.
    pub deadline: Option<Instant>,
    /// How many rules to prove at once.
    pub jobs: NonZeroUsize,
    /// The file that keeps answers between runs.
    pub cache: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            rules: Rules::Built,
            names: Vec::new(),
            solver: None,
            timeout: Duration::from_secs(120),
            deadline: None,
            jobs: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            cache: Cache::default_path(),
        }
    }
}

/// Rules that have been read and checked, ready to prove.
pub struct Prover {
    programs: Vec<Program>,
    /// Each with the index of its program.
    targets: Vec<(usize, Target)>,
    solver: SolverConfig,
    options: Options,
}

impl Prover {
    /// Fails on a file that is not valid ISLE, on an unknown name, and if there is no solver.
    pub fn new(options: &Options) -> Result<Self> {
        let users = |files| user_programs(files).map(|(programs, files)| (programs, Some(files)));
        let (programs, files) = match &options.rules {
            Rules::Built => (built_programs()?, None),
            Rules::Files(paths) => users(read_all(paths)?)?,
            Rules::Text { name, text } => users(vec![(name.clone(), text.clone())])?,
            Rules::Stock(name) => stock_program(name).map(|(program, file)| (vec![program], Some(vec![file])))?,
        };
        // Naming one of Cranelift's files proves it as we have patched it.
        let is_wanted = |file: &str| match &files {
            Some(files) => files.iter().any(|other| other == file),
            None => file.starts_with("isle/") || options.names.iter().any(|name| name == file),
        };
        let mut all = Vec::new();
        for (index, program) in programs.iter().enumerate() {
            all.extend(targets(program, is_wanted).into_iter().map(|target| (index, target)));
        }
        // A file that both units share is proved in the first.
        let mut seen = HashSet::new();
        all.retain(|(index, target)| seen.insert((programs[*index].place(target.pos), target.name.clone())));
        let selects = |name: &str, (index, target): &(usize, Target)| is_named(&programs[*index], target, name);
        if let Some(name) = options.names.iter().find(|name| !all.iter().any(|target| selects(name, target))) {
            bail!("no rule or family is named `{name}`; `shiftfold rules` lists ours");
        }
        all.retain(|target| options.names.is_empty() || options.names.iter().any(|name| selects(name, target)));
        if let (Some(mut files), true) = (files, all.is_empty()) {
            if let Rules::Files(paths) = &options.rules {
                files = paths.iter().map(|path| path.display().to_string()).collect();
            }
            bail!("{} has no rule on `simplify`, `lower` or a term with a spec", files.join(", "));
        }
        let solver = SolverConfig::find(options.solver.as_deref())?;
        Ok(Self { programs, targets: all, solver, options: options.clone() })
    }

    /// Fails as the build would, on a rule in the given files that lacks a name or an identity.
    pub fn check_names(&self) -> Result<()> {
        match self.options.rules {
            Rules::Files(_) | Rules::Text { .. } => {
                self.programs.iter().try_for_each(|program| shiftfold_build::check_names(program.own_files()))
            }
            _ => Ok(()),
        }
    }

    /// How many proofs [`Self::run`] gives.
    pub fn rule_count(&self) -> usize {
        self.targets.len()
    }

    /// Proves the rules, and shows each proof to `report` in the order of the files.
    pub fn run(&self, mut report: impl FnMut(&Proof)) -> Result<Vec<Proof>> {
        let mut jobs = Vec::new();
        for job in self.targets.iter().flat_map(|(index, target)| jobs_of(target).map(|job| (*index, job))) {
            if !jobs.contains(&job) {
                jobs.push(job);
            }
        }
        let cache = Arc::new(self.options.cache.as_deref().map(Cache::open).unwrap_or_default());
        let idle_solvers = Mutex::new(Vec::new());
        let work = |&job: &(usize, Job)| (job, self.work(job, &idle_solvers, &cache));
        in_order(self.options.jobs.get(), &jobs, work, |results| {
            let (mut done, mut proofs) = (HashMap::new(), Vec::new());
            for (index, target) in &self.targets {
                while jobs_of(target).any(|job| !done.contains_key(&(*index, job))) {
                    let (job, findings) = results.next().context("the prover lost a job")?;
                    done.insert(job, findings?);
                }
                let findings = Vec::from_iter(jobs_of(target).map(|job| &done[&(*index, job)]));
                proofs.push(conclude(&self.programs[*index], target, &findings));
                report(&proofs[proofs.len() - 1]);
            }
            Ok(proofs)
        })
    }

    fn work(
        &self,
        (index, job): (usize, Job),
        idle_solvers: &Mutex<Vec<Solver>>,
        cache: &Arc<Cache>,
    ) -> Result<Findings, SolverError> {
        let (program, start) = (&self.programs[index], Instant::now());
        let idle = || idle_solvers.lock().expect("no holder panics");
        let own_solver = idle().pop().unwrap_or_else(|| Solver::new(&self.solver));
        let attempt = AssertUnwindSafe(|| {
            let mut judge = Judge::new(own_solver, Arc::clone(cache), self.options.timeout, self.options.deadline);
            let findings = explore(program, job, &mut judge);
            idle().push(judge.solver);
            findings
        });
        // One rule that the prover cannot handle should not cost the others their proofs.
        let findings = catch_unwind(|| with_fresh_terms(attempt)).unwrap_or_else(|_| {
            Ok(Findings { open: vec![(None, "the prover panicked, which is a bug".into())], ..Findings::default() })
        })?;
        Ok(Findings { seconds: start.elapsed().as_secs_f64(), ..findings })
    }
}

fn is_named(program: &Program, target: &Target, name: &str) -> bool {
    target.name == name || path_goes_by(program.file(target.pos), name)
}

fn jobs_of(target: &Target) -> impl Iterator<Item = Job> + use<> {
    match &target.method {
        Method::Alone(rule) => vec![Job::Rule(*rule)],
        Method::Within { callers, .. } => callers.iter().copied().map(Job::Rule).collect(),
        Method::Totality => vec![Job::Totality(target.term)],
        Method::Unbounded | Method::InRust => Vec::new(),
    }
    .into_iter()
}

fn conclude(program: &Program, target: &Target, findings: &[&Findings]) -> Proof {
    let open = Vec::from_iter(findings.iter().flat_map(|findings| &findings.open));
    let is_open = |ty: Type| open.iter().any(|(other, ..)| other.is_none_or(|other| other == ty));
    let matches = |ty: Type| findings.iter().any(|findings| findings.matching.contains(&Some(ty)));
    let names =
        |test: &dyn Fn(Type) -> bool| Vec::from_iter(TYPES.into_iter().filter(|&ty| test(ty)).map(|ty| ty.to_string()));
    let not_proved = |reason: String, documented| {
        let open_types = names(&|ty| open.iter().any(|(other, ..)| *other == Some(ty)));
        Verdict::NotProved { reason, open_types, documented }
    };
    let counterexample = findings.iter().find_map(|findings| findings.counterexample.clone());
    let verdict = match (&target.method, counterexample, open.first()) {
        (_, Some(counterexample), _) => Verdict::Refuted { counterexample: Box::new(counterexample) },
        (.., Some((_, reason))) => not_proved(reason.clone(), false),
        (Method::InRust, ..) => {
            not_proved("it is matched in Rust, so `shiftfold validate` checks its output".into(), true)
        }
        (Method::Unbounded, ..) => {
            let term = program.name(program.term(target.term).name);
            not_proved(format!("nothing says what `{term}` must do: give it a spec"), false)
        }
        (Method::Within { rule, .. }, ..) if !findings.iter().any(|caller| caller.reached.contains(rule)) => {
            Verdict::NeverMatches
        }
        (Method::Alone(_), ..) if findings[0].matching.is_empty() => Verdict::NeverMatches,
        _ => Verdict::Proved,
    };
    let is_refuted = matches!(verdict, Verdict::Refuted { .. } | Verdict::NeverMatches);
    Proof {
        rule: target.name.clone(),
        file: program.file(target.pos).to_owned(),
        line: program.line(target.pos),
        verdict,
        proved_types: names(&|ty| !is_refuted && matches(ty) && !is_open(ty)),
        cases: findings.iter().map(|findings| findings.cases).sum(),
        queries: findings.iter().map(|findings| findings.queries).sum(),
        seconds: findings.iter().fold(0.0, |sum, findings| sum + findings.seconds),
    }
}
