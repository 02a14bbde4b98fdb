//! What to compile for: an architecture, a CPU and Cranelift's settings.

mod host;
mod releases;
mod spec;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use cranelift_codegen::ir::Endianness;
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::OptLevel;
use target_lexicon::Architecture;

pub(crate) use spec::{Defaults, TargetSpec, check_setting};

/// Overrides for what a file says, or leaves unsaid. Start from the default and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TargetOptions {
    /// Replaces the flags of every x86-64 target.
    pub cpu: Option<Cpu>,
    /// Replaces `opt_level` on every target.
    pub opt_level: Option<OptLevel>,
    /// Replaces the file's targets.
    #[doc(hidden)]
    pub target: Option<TargetLine>,
    /// Apply after all else.
    #[doc(hidden)]
    pub settings: Vec<Setting>,
}

/// The words of a `target` line, joined by spaces or commas.
#[derive(Clone, Debug)]
pub struct TargetLine(Vec<String>);

impl FromStr for TargetLine {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let words = Vec::from_iter(text.split([',', ' ']).filter(|word| !word.is_empty()).map(str::to_owned));
        TargetSpec::new(words.iter().cloned(), Vec::new()).and_then(|spec| spec.check()).map_err(TargetError)?;
        Ok(Self(words))
    }
}

/// `NAME=VALUE` or `NAME`, for one of Cranelift's settings or a flag of some back end.
#[derive(Clone, Debug)]
pub enum Setting {
    /// As on a `set` line.
    Shared(String),
    /// As on a `target` line.
    Flag(String),
}

impl FromStr for Setting {
    type Err = TargetError;

    fn from_str(word: &str) -> Result<Self, TargetError> {
        let is_flag = |name: &str| TargetLine::from_str(&format!("{name} {word}")).is_ok();
        match check_setting(word) {
            Ok(()) => Ok(Self::Shared(word.into())),
            Err(_) if ["x86_64", "aarch64", "riscv64", "s390x"].into_iter().any(is_flag) => Ok(Self::Flag(word.into())),
            Err(cause) => Err(TargetError(cause)),
        }
    }
}

/// What the meaning of a run depends on, beside its CLIF.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Platform {
    pub(crate) big_endian: bool,
    /// Whether an access to missing memory is a trap. Pulley leaves bounds checks to the front end.
    pub(crate) catches_faults: bool,
}

impl Default for Platform {
    fn default() -> Self {
        Platform { big_endian: false, catches_faults: true }
    }
}

/// An x86-64 CPU: `native`, a preset such as `znver3`, or presets and flags joined by commas.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cpu(Vec<String>);

impl FromStr for Cpu {
    type Err = TargetError;

    fn from_str(text: &str) -> Result<Self, TargetError> {
        let words = text.split([',', ' ']).filter(|word| !word.is_empty());
        let cpu = Self(words.map(str::to_owned).collect());
        let options = TargetOptions { cpu: Some(cpu.clone()), ..TargetOptions::default() };
        let cause = match TargetSpec::x86_64(Vec::new()).resolve(Defaults::User, &options) {
            Ok(_) if cpu.0.is_empty() => "expected a preset".into(),
            Ok(_) => return Ok(cpu),
            Err(cause) => cause,
        };
        let presets = spec::x86_64_presets().join(", ");
        Err(TargetError(format!("{cause}\nThe presets are: {presets}")))
    }
}

/// An architecture, preset or setting that Cranelift does not know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetError(String);

impl fmt::Display for TargetError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for TargetError {}

/// A target, ready for both compilers. Cheap to clone.
#[derive(Clone)]
pub struct Target(Arc<Isas>);

struct Isas {
    spec: TargetSpec,
    stock: OwnedTargetIsa,
    ours: shiftfold::isa::OwnedTargetIsa,
}

impl Target {
    /// x86-64 with the host's features and tuning, at `opt_level=speed`, unless `options` differ.
    pub fn host(options: &TargetOptions) -> Self {
        TargetSpec::x86_64(Vec::new()).resolve(Defaults::User, options).expect("a Cpu is checked when it is made")
    }

    /// From the words of a `target` line, taken literally, and those of `set` lines. Unless
    /// `settings` say otherwise, the level is `speed` and signatures may hold `i128`.
    pub fn parse(target: &str, settings: &str) -> Result<Self, TargetError> {
        let settings = settings.split_whitespace().map(str::to_owned).collect();
        TargetSpec::new(target.split_whitespace().map(str::to_owned), settings)
            .and_then(|spec| spec.resolve(Defaults::UserSettings, &TargetOptions::default()))
            .map_err(TargetError)
    }

    /// Whether the x86-64 rules apply.
    #[doc(hidden)]
    pub fn is_x86_64(&self) -> bool {
        self.0.stock.triple().architecture == Architecture::X86_64
    }

    /// The level in force.
    #[doc(hidden)]
    pub fn opt_level(&self) -> OptLevel {
        self.0.stock.flags().opt_level()
    }

    /// Whether this machine can run the target's code, and if not, why.
    #[doc(hidden)]
    pub fn runnable(&self) -> Result<(), String> {
        crate::execute::can_run(self)
    }

    /// What the interpreter must know of it.
    #[doc(hidden)]
    pub fn platform(&self) -> Platform {
        Platform { big_endian: self.0.stock.endianness() == Endianness::Big, catches_faults: !self.is_pulley() }
    }

    pub(crate) fn is_pulley(&self) -> bool {
        self.0.stock.name().starts_with("pulley")
    }

    /// The flags of the back end that are on.
    #[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), allow(dead_code))]
    pub(crate) fn features(&self) -> impl Iterator<Item = &'static str> + use<> {
        host::enabled_flags(self.stock_isa())
    }

    /// Whether this CPU has all that an x86-64 target may use.
    #[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), allow(dead_code))]
    pub(crate) fn check_host_features(&self) -> Result<(), String> {
        host::check_features(self.stock_isa())
    }

    /// The same target with `setting` off, if it is on.
    pub(crate) fn without(&self, setting: &str) -> Option<Target> {
        self.0.stock.flags().iter().find(|flag| flag.name == setting)?.as_bool().filter(|&on| on)?;
        let mut spec = self.0.spec.clone();
        spec.settings.push(format!("{setting}=false"));
        spec.resolve(Defaults::Cranelift, &TargetOptions::default()).ok()
    }

    /// The target as stock Cranelift knows it.
    pub fn stock_isa(&self) -> &dyn TargetIsa {
        &*self.0.stock
    }

    pub(crate) fn our_isa(&self) -> &dyn shiftfold::isa::TargetIsa {
        &*self.0.ours
    }

    /// The `set` and `target` lines that give this target, each ending in a newline.
    #[doc(hidden)]
    pub fn header(&self) -> String {
        let sets = self.0.spec.settings.iter().map(|s| format!("set {s}\n"));
        sets.chain([format!("target {self}\n")]).collect()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.spec.fmt(f)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.0.spec, f)
    }
}
