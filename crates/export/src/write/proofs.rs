//! What a fact sheet can say about each rule's proof.

use std::collections::HashMap;

use anyhow::Result;
use shiftfold::tooling::RULES;
use shiftfold_prove::{Options, Proof, Prover, Verdict};

use crate::library::Library;

/// The proofs that this export ran, if it ran any.
#[derive(Default)]
pub(crate) struct Proofs(Option<HashMap<String, Proof>>);

impl Proofs {
    pub fn run(rules: impl Iterator<Item = usize>) -> Result<Self> {
        let mut options = Options::default();
        options.names = rules.map(|rule| RULES[rule].name.to_owned()).collect();
        let proofs = if options.names.is_empty() { Vec::new() } else { Prover::new(&options)?.run(|_| {})? };
        Ok(Self(Some(proofs.into_iter().map(|proof| (proof.rule.clone(), proof)).collect())))
    }

    /// The rules that are refuted, or open beyond what is documented.
    pub fn failures(&self) -> Vec<String> {
        let failed = RULES.iter().filter(|rule| self.of(rule.name).is_some_and(|proof| !proof.is_accepted()));
        failed.map(|rule| rule.name.to_owned()).collect()
    }

    /// Where the verdicts come from.
    pub fn source(&self) -> &'static str {
        match self.0 {
            Some(_) => "This export ran the prover, with an SMT solver, on the ISLE of each rule.",
            None => {
                "This export did not run the prover. The verdicts are those that shiftfold's tests demand of each rule. \
                 `shiftfold export --prove` runs the proofs, and lists the types here."
            }
        }
    }

    pub fn verdict(&self, rule: &str, library: &Library) -> String {
        if library.matcher(rule).is_some() {
            return "not proved: it is matched in Rust, and `shiftfold validate` checks its code function by function"
                .into();
        }
        let Some(proof) = self.of(rule) else {
            return "proved for all inputs, constants and types".into();
        };
        let types = proof.proved_types.join(" ");
        match &proof.verdict {
            Verdict::Proved => format!("proved for all inputs and constants at {types}"),
            Verdict::NotProved { open_types, .. } if types.is_empty() => {
                format!("not proved at {}", open_types.join(" "))
            }
            Verdict::NotProved { open_types, .. } => format!("proved at {types}, and not at {}", open_types.join(" ")),
            Verdict::Refuted { .. } => "REFUTED: do not send it".into(),
            _ => "it can match nothing".into(),
        }
    }

    fn of(&self, rule: &str) -> Option<&Proof> {
        self.0.as_ref()?.get(rule)
    }
}
