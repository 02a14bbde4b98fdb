//! Options that several commands share.

use std::sync::LazyLock;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use shiftfold_core::{Compiler, Cpu, DEFAULT_TIMEOUT, OptLevel, RuleSet, Setting, TargetLine, TargetOptions};

#[derive(clap::Args)]
#[group(skip)]
pub struct TargetArgs {
    /// The x86-64 CPU, in place of the file's: native, a preset such as znver3, or a list such as
    /// haswell,has_bmi2=false
    #[arg(long, value_name = "PRESET")]
    cpu: Option<Cpu>,

    /// The optimization level, in place of the file's
    #[arg(
        long,
        value_name = "LEVEL",
        value_parser = PossibleValuesParser::new(["none", "speed", "speed_and_size"])
            .map(|name| name.parse::<OptLevel>().expect("these are Cranelift's levels")),
    )]
    opt_level: Option<OptLevel>,

    /// The target, in place of the file's: a triple such as aarch64, and any flags, as in riscv64,has_v
    #[arg(long, value_name = "TRIPLE")]
    target: Option<TargetLine>,

    /// One of Cranelift's settings or a flag of the target, over the file's; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<Setting>,
}

impl TargetArgs {
    pub fn options(&self) -> TargetOptions {
        let mut options = TargetOptions::default();
        options.cpu = self.cpu.clone();
        options.opt_level = self.opt_level;
        options.target = self.target.clone();
        options.settings = self.set.clone();
        options
    }

    pub fn sets_level(&self) -> bool {
        self.opt_level.is_some()
            || self.set.iter().any(|it| matches!(it, Setting::Shared(word) if word.starts_with("opt_level")))
    }
}

#[derive(clap::Args)]
pub struct RuleArgs {
    /// Use only these rules or families
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    only: Vec<String>,

    /// Switch these rules or families off
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    without: Vec<String>,
}

impl RuleArgs {
    pub fn rule_set(&self) -> anyhow::Result<RuleSet> {
        Ok(RuleSet::select(&self.only, &self.without)?)
    }
}

#[derive(clap::Args)]
pub struct CompilerArgs {
    /// Compile with stock Cranelift
    #[arg(long, conflicts_with_all = ["only", "without"])]
    stock: bool,

    #[command(flatten)]
    rules: RuleArgs,
}

impl CompilerArgs {
    pub fn compiler(&self) -> anyhow::Result<Compiler> {
        Ok(if self.stock { Compiler::Stock } else { Compiler::Shiftfold(self.rules.rule_set()?) })
    }
}

#[derive(clap::Args)]
pub struct TimeoutArgs {
    /// The CPU time that one call of generated code may take
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = DEFAULT_SECONDS.as_str())]
    pub timeout: Duration,
}

static DEFAULT_SECONDS: LazyLock<String> = LazyLock::new(|| DEFAULT_TIMEOUT.as_secs().to_string());

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a positive number of seconds")
}
