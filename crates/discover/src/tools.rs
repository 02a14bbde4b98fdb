//! The compiler, the solver and the clock, which every stage uses.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use anyhow::Result;
use cranelift_codegen::ir::Function;
use rand::SeedableRng;
use rand::rngs::StdRng;
use shiftfold_core::{Compiler, Target};
use shiftfold_semantics::{Answer, Solver, SolverConfig, Term};

use crate::Options;

/// Rules are harvested and weighed for this CPU, whatever the host is.
pub(crate) const CPU: &str = "x86-64-v3";
const OTHER_TARGETS: [&str; 4] = ["aarch64", "riscv64", "s390x", "pulley64"];
const SETTINGS: &str = "opt_level=speed enable_multi_ret_implicit_sret";
/// For one question about a candidate. One that stays open is left to the proof.
const QUESTION_TIME: Duration = Duration::from_secs(2);

pub(crate) struct Tools {
    pub compiler: Compiler,
    pub x86_64: Target,
    /// AArch64 comes first.
    pub others: Vec<Target>,
    pub solver: SolverConfig,
    pub deadline: Instant,
    seed: u64,
}

/// The length of some x86-64 code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Length {
    /// As `compare --llvm` counts.
    pub instructions: usize,
    /// A multiply counts more here.
    pub work: usize,
}

impl Length {
    pub fn is_shorter_than(self, other: Length) -> bool {
        self.instructions < other.instructions && self.work <= other.work
    }
}

impl Tools {
    pub fn new(options: &Options) -> Result<Self> {
        Ok(Tools {
            compiler: Compiler::Shiftfold(options.rules.clone()),
            x86_64: Target::parse(&format!("x86_64 {CPU}"), SETTINGS)?,
            others: OTHER_TARGETS.iter().map(|it| Target::parse(it, SETTINGS)).collect::<Result<_, _>>()?,
            solver: SolverConfig::find(options.solver.as_deref())?,
            deadline: Instant::now() + options.time.min(Duration::from_secs(u32::MAX.into())),
            seed: options.seed,
        })
    }

    pub fn is_late(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// It depends on the seed and on `subject` alone, and so not on the order in which threads work.
    pub fn rng(&self, subject: impl Hash) -> StdRng {
        let mut hasher = DefaultHasher::new();
        (self.seed, subject).hash(&mut hasher);
        StdRng::seed_from_u64(hasher.finish())
    }

    pub fn ask(&self, solver: &mut Solver, formula: Term) -> Result<Answer> {
        Ok(solver.check(formula, QUESTION_TIME.min(self.deadline.saturating_duration_since(Instant::now())))?)
    }

    pub fn length(&self, function: &Function, target: &Target) -> Option<Length> {
        let compiled = self.compiler.compile(function, target).ok()?;
        Some(Length { instructions: compiled.cost(), work: compiled.length().work })
    }
}
