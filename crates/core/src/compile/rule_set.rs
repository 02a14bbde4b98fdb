//! Which of our rules are on.

use std::fmt;

use shiftfold::tooling::{RULES, Rule};

/// A choice of rules. By default all are on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RuleSet {
    /// Sorted indexes into `RULES`.
    pub(super) disabled: Vec<usize>,
}

impl RuleSet {
    /// The rules in `only`, or all if it is empty, less those in `without`.
    ///
    /// A name is a rule's, or parts of its file's path in their order: `shift_pairs`, `opt/shifts`, `x64`.
    pub fn select(only: &[String], without: &[String]) -> Result<Self, UnknownRule> {
        let mut names = only.iter().chain(without);
        if let Some(name) = names.find(|name| !RULES.iter().any(|rule| goes_by(rule, name))) {
            return Err(UnknownRule(name.clone()));
        }
        let among = |rule: &Rule, names: &[String]| names.iter().any(|name| goes_by(rule, name));
        let is_off = |rule| (!only.is_empty() && !among(rule, only)) || among(rule, without);
        Ok(Self { disabled: (0..RULES.len()).filter(|&i| is_off(&RULES[i])).collect() })
    }

    /// Every rule but `RULES[index]`.
    #[doc(hidden)]
    pub fn all_but(index: usize) -> Self {
        Self { disabled: vec![index] }
    }

    /// These rules, less those at the given indexes into `RULES`.
    #[doc(hidden)]
    pub fn without(&self, off: &[usize]) -> Self {
        let disabled: std::collections::BTreeSet<usize> = self.disabled.iter().chain(off).copied().collect();
        Self { disabled: disabled.into_iter().collect() }
    }

    /// The rules whose index into `RULES` passes `is_on`.
    #[doc(hidden)]
    pub fn those(is_on: impl Fn(usize) -> bool) -> Self {
        Self { disabled: (0..RULES.len()).filter(|&index| !is_on(index)).collect() }
    }

    /// The rules that are on, in the order of [`RULES`].
    #[doc(hidden)]
    pub fn rules(&self) -> impl Iterator<Item = &'static Rule> {
        let on = (0..RULES.len()).filter(|i| self.disabled.binary_search(i).is_err());
        on.map(|i| &RULES[i])
    }
}

fn names(rule: &Rule) -> impl Iterator<Item = &'static str> + use<> {
    let whole = [rule.name, rule.family, rule.file];
    whole.into_iter().chain(rule.family.split('/'))
}

fn goes_by(rule: &Rule, name: &str) -> bool {
    rule.name == name || path_goes_by(rule.file, name)
}

/// Whether `name` is some of the parts of an ISLE file's path, in their order. The extension may be left out.
pub fn path_goes_by(path: &str, name: &str) -> bool {
    let mut parts = path.trim_end_matches(".isle").split('/');
    name.trim_end_matches(".isle").trim_end_matches('/').split('/').all(|wanted| parts.any(|part| part == wanted))
}

/// A name that no rule or family has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownRule(String);

impl fmt::Display for UnknownRule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "no rule or family is named `{}`", self.0)?;
        let known: Vec<&str> = RULES.iter().flat_map(names).collect();
        match similar::get_close_matches(self.0.as_str(), &known, 1, 0.7).first() {
            Some(close) => write!(f, "; did you mean `{close}`?"),
            None => f.write_str("; `shiftfold rules` lists them"),
        }
    }
}

impl std::error::Error for UnknownRule {}
