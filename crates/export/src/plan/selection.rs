//! From the names that the user gives to the rules that are exported.

use std::collections::BTreeMap;

use anyhow::Result;
use shiftfold::tooling::RULES;
use shiftfold_core::{RuleSet, parallel_map};

use crate::LeftOut;
use crate::evidence::samples::Sample;
use crate::evidence::{Rules, witness};
use crate::library::{Library, Piece};
use crate::presence::Presence;

/// The name that selects the changes that are patches of their own.
pub(crate) const FIXES: &str = "fixes";

pub(crate) struct Wanted {
    pub rules: Rules,
    pub all_fixes: bool,
}

impl Wanted {
    /// No names means everything.
    pub fn parse(names: &[String]) -> Result<Self> {
        let of_rules = Vec::from_iter(names.iter().filter(|name| *name != FIXES).cloned());
        let mut rules = Rules::new();
        if names.is_empty() || !of_rules.is_empty() {
            let named = Vec::from_iter(RuleSet::select(&of_rules, &[])?.rules().map(|rule| rule.name));
            rules.extend((0..RULES.len()).filter(|&rule| named.contains(&RULES[rule].name)));
        }
        Ok(Self { rules, all_fixes: of_rules.len() < names.len() || names.is_empty() })
    }
}

#[derive(Default)]
pub(super) struct Selection<'a> {
    /// Each rule to export, and the others that it is of no use without.
    pub enablers: BTreeMap<usize, Rules>,
    pub witnesses: BTreeMap<usize, &'a Sample>,
    pub left_out: Vec<LeftOut>,
}

impl<'a> Selection<'a> {
    pub fn new(wanted: &Rules, library: &Library, presence: &Presence, samples: &'a [Sample]) -> Self {
        let given = Rules::from_iter(presence.rules.keys().copied());
        let mut selection = Self::default();
        for (&rule, reason) in presence.rules.iter().filter(|(rule, _)| wanted.contains(rule)) {
            selection.leave_out(rule, reason.clone());
        }
        let mut pending = Vec::from_iter(wanted - &given);
        while !pending.is_empty() {
            let found = parallel_map(&pending, |&rule| witness::find(rule, &given, samples));
            for (rule, witness) in pending.into_iter().zip(found) {
                selection.witnesses.extend(witness.as_ref().map(|witness| (rule, witness.sample)));
                let mut enablers = witness.map(|witness| witness.enablers).unwrap_or_default();
                let on = enablers.iter().chain(&given).chain([&rule]).filter(|&&rule| !RULES[rule].is_upstreams());
                let pieces = library.closure(on.map(|&rule| library.rule(rule)));
                enablers.extend(library.missing_rules(&pieces));
                enablers
                    .extend(library.matcher(RULES[rule].name).into_iter().flat_map(|module| library.folds_of(module)));
                enablers.remove(&rule);
                selection.enablers.insert(rule, &enablers - &given);
            }
            let needed = selection.enablers.values().flatten().filter(|rule| !selection.enablers.contains_key(rule));
            pending = Vec::from_iter(Rules::from_iter(needed.copied()));
        }
        selection.drop_obstructed(library, presence);
        selection
    }

    fn drop_obstructed(&mut self, library: &Library, presence: &Presence) {
        let obstacle = |piece: Piece| presence.obstacle(&library.closure([piece])).cloned();
        let mut gone =
            Vec::from_iter(self.enablers.keys().filter_map(|&rule| Some((rule, obstacle(library.rule(rule))?))));
        while let Some((rule, reason)) = gone.pop() {
            if self.enablers.remove(&rule).is_some() {
                self.leave_out(rule, reason);
                let users = self.enablers.iter().filter(|(_, enablers)| enablers.contains(&rule));
                gone.extend(users.map(|(&user, _)| (user, format!("it needs `{}`", RULES[rule].name))));
            }
        }
    }

    fn leave_out(&mut self, rule: usize, reason: String) {
        self.left_out.push(LeftOut { name: RULES[rule].name.to_owned(), reason });
    }
}
