//! A target as words, and how the words become an ISA for each compiler.

use std::fmt;
use std::sync::Arc;

use cranelift_codegen as stock;
use shiftfold::settings::{Configurable, SetError, SettingKind};
use target_lexicon::{Architecture, PointerWidth, Triple};

use super::{Isas, Setting, Target, TargetOptions, host, releases};

/// Stands for the host's features and tuning wherever a preset may.
const NATIVE: &str = "native";

/// As in Cranelift's own test runner. They shape the disassembly, not the code.
const LISTING_SETTINGS: [&str; 2] = ["machine_code_cfg_info=true", "unwind_info=false"];

const USER_SETTINGS: [&str; 3] =
    ["opt_level=speed", "enable_llvm_abi_extensions=true", "enable_multi_ret_implicit_sret=true"];

/// A dump's values for these would hide invalid CLIF, and part of each listing.
const OUR_CHOICE: [&str; 2] = ["enable_verifier", "machine_code_cfg_info"];

/// What fills the gaps that a file leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Defaults {
    Cranelift,
    /// `USER_SETTINGS`.
    UserSettings,
    /// `USER_SETTINGS`, and the host's CPU for a bare `x86_64`.
    User,
}

#[derive(Clone, Debug)]
pub(crate) struct TargetSpec {
    /// The triple as written.
    name: String,
    triple: Triple,
    /// Presets and ISA flags, in order.
    flags: Vec<String>,
    /// `NAME` or `NAME=VALUE`, in order.
    pub(super) settings: Vec<String>,
}

impl TargetSpec {
    pub fn new(mut words: impl Iterator<Item = String>, settings: Vec<String>) -> Result<Self, String> {
        let name = words.next().ok_or("expected a target, such as x86_64")?;
        let flags = words.map(|word| releases::respell(&word).to_owned()).collect();
        Ok(Self { triple: name.parse().map_err(|_| unknown_target(&name))?, name, flags, settings })
    }

    pub fn x86_64(settings: Vec<String>) -> Self {
        Self::new(["x86_64".to_owned()].into_iter(), settings).expect("x86_64 is a triple")
    }

    /// With `settings` before its own, which so have the last word.
    pub fn assuming(&self, settings: &[&str]) -> Self {
        let settings = settings.iter().map(|&setting| setting.to_owned()).chain(self.settings.iter().cloned());
        Self { settings: settings.collect(), ..self.clone() }
    }

    pub fn check(&self) -> Result<(), String> {
        self.clone().build().map(drop)
    }

    pub fn resolve(&self, defaults: Defaults, options: &TargetOptions) -> Result<Target, String> {
        let mut spec = match &options.target {
            Some(words) => Self::new(words.0.iter().cloned(), self.settings.clone())?,
            None => self.clone(),
        };
        if defaults == Defaults::User {
            spec.settings.retain(|setting| !OUR_CHOICE.contains(&name(setting)));
        }
        if defaults != Defaults::Cranelift {
            let is_set = |default: &str| self.settings.iter().any(|s| name(s) == name(default));
            let unset = USER_SETTINGS.into_iter().filter(|default| !is_set(default));
            spec.settings.extend(unset.map(str::to_owned));
        }
        if let Some(level) = options.opt_level {
            spec.settings.retain(|setting| name(setting) != "opt_level");
            spec.settings.push(format!("opt_level={level}"));
        }
        if spec.is_x86_64() {
            if let Some(cpu) = &options.cpu {
                spec.flags = cpu.0.clone();
            } else if defaults == Defaults::User && spec.flags.is_empty() && host::is_x86_64() {
                spec.flags.push(NATIVE.into());
            }
        }
        for setting in &options.settings {
            match setting {
                Setting::Shared(word) => {
                    spec.settings.retain(|earlier| name(earlier) != name(word));
                    spec.settings.push(word.clone());
                }
                Setting::Flag(word) => spec.flags.push(word.clone()),
            }
        }
        spec.build()
    }

    pub fn has_32_bit_pointers(&self) -> bool {
        self.triple.pointer_width() == Ok(PointerWidth::U32)
    }

    fn is_x86_64(&self) -> bool {
        self.triple.architecture == Architecture::X86_64
    }

    /// Our compiler judges the words, since it knows every name that stock does.
    fn build(self) -> Result<Target, String> {
        let mut our_settings = shiftfold::settings::builder();
        let mut stock_settings = stock::settings::builder();
        let own_settings = self.settings.iter().map(String::as_str);
        for word in LISTING_SETTINGS.into_iter().chain(own_settings).map(releases::respell) {
            apply(word, &mut our_settings)?;
            apply_to_stock(word, &mut stock_settings);
        }

        let mut our_isa = shiftfold::isa::lookup(self.triple.clone()).map_err(|_| unknown_target(&self.name))?;
        let mut stock_isa = stock::isa::lookup(self.triple.clone()).map_err(|_| unknown_target(&self.name))?;
        for word in &self.flags {
            let native = word == NATIVE && self.is_x86_64();
            let flags = if native { &host::FEATURES[..] } else { &[word.as_str()] };
            for flag in flags {
                apply(flag, &mut our_isa)?;
                apply_to_stock(flag, &mut stock_isa);
            }
            if native {
                shiftfold::tune_for_host(&mut our_isa);
            }
        }

        let ours = our_isa.finish(shiftfold::settings::Flags::new(our_settings));
        let stock = stock_isa.finish(stock::settings::Flags::new(stock_settings));
        Ok(Target(Arc::new(Isas {
            ours: ours.map_err(|error| error.to_string())?,
            stock: stock.map_err(|error| error.to_string())?,
            spec: self,
        })))
    }
}

impl fmt::Display for TargetSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.flags.iter().try_for_each(|flag| write!(f, " {flag}"))
    }
}

fn unknown_target(name: &str) -> String {
    format!("unknown target `{name}`; Cranelift has x86_64, aarch64, riscv64, s390x and pulley64")
}

fn name(setting: &str) -> &str {
    setting.split_once('=').map_or(setting, |(name, _)| name)
}

/// Checks one word of a `set` line.
pub(crate) fn check_setting(word: &str) -> Result<(), String> {
    apply(releases::respell(word), &mut shiftfold::settings::builder())
}

fn apply(word: &str, builder: &mut dyn Configurable) -> Result<(), String> {
    let result = match word.split_once('=') {
        Some((name, value)) => builder.set(name, value),
        None => builder.enable(word),
    };
    result.or_else(|error| match error {
        SetError::BadName(name) => {
            releases::do_without(word).unwrap_or_else(|| Err(format!("unknown setting `{name}`")))
        }
        SetError::BadType => Err(format!("`{word}` needs a value, as in NAME=VALUE")),
        SetError::BadValue(expected) => Err(format!("bad value in `{word}`: expected {expected}")),
    })
}

/// Stock does without the settings that only we have.
fn apply_to_stock(word: &str, builder: &mut impl stock::settings::Configurable) {
    let _ = match word.split_once('=') {
        Some((name, value)) => builder.set(name, value),
        None => builder.enable(word),
    };
}

pub(super) fn x86_64_presets() -> Vec<&'static str> {
    let builder = shiftfold::isa::lookup_by_name("x86_64").expect("x86-64 is built in");
    let presets = builder.iter().filter(|s| s.kind == SettingKind::Preset);
    let names = presets.map(|preset| preset.name);
    [NATIVE].into_iter().chain(names).collect()
}
