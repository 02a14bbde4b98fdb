//! Chooses the functions of a patch's listing tests, and takes their expectations.
//!
//! A good case gives one output with only its patch's rules on, and with those of any later patch too.

use shiftfold::tooling::RULES;
use shiftfold_core::Compiler;

use super::Rules;
use super::output::Output;
use super::samples::{Reliance, Sample, matched_at_home, unit_of, with};
use super::witness::matters;
use crate::isle::Unit;

const CASES_PER_RULE: usize = 2;
const CANDIDATES_PER_RULE: usize = 12;
const NO_FAULT: (bool, bool, bool, u8) = (false, false, false, 0);

/// The rules that are on after each step of the series. Step 0 is before any patch of rules.
pub(crate) struct Steps(pub Vec<Rules>);

#[derive(Clone)]
pub(crate) struct Case<'a> {
    pub sample: &'a Sample,
    pub unit: Unit,
    /// The rule that it shows. None for a near miss, and for the test of a change.
    pub rule: Option<usize>,
    /// Whether its expectation is `precise-output`, and not filecheck lines.
    pub is_precise: bool,
    /// Its output from each step on, starting with its own.
    pub history: Vec<(usize, Output)>,
    /// Whether earlier patches of the series leave its output as its prerequisites alone give it.
    pub is_independent: bool,
    /// Whether the order in which ISLE tries rules decides its output. No expectation holds then.
    pub is_contested: bool,
}

/// What is on for one patch.
pub(crate) struct Scope<'a> {
    pub steps: &'a Steps,
    pub step: usize,
    /// Its rules and those of its prerequisites.
    pub rules: Rules,
    /// The rules whose result may take the place of every other.
    pub subsuming: &'a Rules,
    /// How unwelcome it is that a function relies on a change: 0 if the patch has that change. None if no patch would.
    pub cost: &'a (dyn Fn(Reliance) -> Option<u8> + Sync),
}

impl<'a> Case<'a> {
    /// None unless the function compiles at every step.
    pub fn new(sample: &'a Sample, unit: Unit, scope: &Scope) -> Option<Self> {
        let alone = sample.output(&with(&scope.rules), unit).ok()?;
        let history = scope.steps.history(sample, unit, scope.step)?;
        let is_independent = alone.checks == history[0].1.checks;
        let is_numbered_as_stock = || {
            let [stock, ours] = [Compiler::Stock, with(&Rules::new())].map(|compiler| sample.output(&compiler, unit));
            stock
                .ok()
                .zip(ours.ok())
                .is_none_or(|(stock, ours)| stock.precise == ours.precise || stock.checks != ours.checks)
        };
        let is_precise = match unit {
            Unit::Opt => {
                let outputs = || history.iter().map(|(_, output)| output);
                // Filecheck lines serve better where later patches would only renumber.
                let is_renumbered =
                    outputs().any(|output| output.checks == alone.checks && output.precise != alone.precise);
                alone.is_exact && outputs().all(|output| output.is_exact) && !is_renumbered && is_numbered_as_stock()
            }
            _ => alone.is_exact,
        };
        Some(Self { sample, unit, rule: None, is_precise, history, is_independent, is_contested: false })
    }

    pub fn output_at(&self, step: usize) -> &Output {
        &self.history.iter().rev().find(|(from, _)| *from <= step).unwrap_or(&self.history[0]).1
    }

    fn is_steady(&self) -> bool {
        self.is_independent && self.history.iter().all(|(_, output)| output.checks == self.history[0].1.checks)
    }

    fn is_ideal(&self) -> bool {
        self.is_steady() && self.is_precise
    }

    /// Whether the two can be in one file.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.is_precise, &self.sample.header) == (other.is_precise, &other.sample.header)
    }
}

impl Steps {
    pub fn last(&self) -> &Rules {
        &self.0[self.0.len() - 1]
    }

    /// Rules that do not match change nothing, so one output serves back to the step of the latest rule that does.
    fn history(&self, sample: &Sample, unit: Unit, first: usize) -> Option<Vec<(usize, Output)>> {
        let (mut history, mut step) = (Vec::new(), self.0.len() - 1);
        loop {
            let output = sample.output(&with(&self.0[step]), unit).ok()?;
            let from = (first..step).find(|&from| output.matched.iter().all(|rule| self.0[from].contains(rule)));
            let from = from.unwrap_or(step);
            history.insert(0, (from, output));
            if from == first {
                return Some(history);
            }
            step = from - 1;
        }
    }
}

/// The cases for the rules of one patch, each given with the function that is known to show it.
pub(crate) fn choose<'a>(rules: &[(usize, Option<&'a Sample>)], scope: &Scope, samples: &'a [Sample]) -> Vec<Case<'a>> {
    let mut chosen: Vec<Case> = Vec::new();
    for &(rule, witness) in rules {
        let (unit, others) = (unit_of(rule), &scope.rules - &Rules::from([rule]));
        let mut candidates = matched_at_home(rule, samples);
        candidates
            .sort_by_key(|sample| (sample.rarity(), chosen.iter().all(|case| case.sample.header != sample.header)));
        candidates.truncate(CANDIDATES_PER_RULE);
        candidates.extend(witness);

        let mut graded = Vec::new();
        for sample in candidates {
            let Some(cost) = sample.reliance(unit).map_or(Some(0), scope.cost) else { continue };
            let Some(case) = Case::new(sample, unit, scope) else { continue };
            if case.history[0].1.matched.contains(&rule) {
                let is_contested = !case.is_precise
                    && [&scope.rules, scope.steps.last()].into_iter().any(|on| has_rival(rule, on, scope, sample));
                let faults = (is_contested, !matters(rule, &others, sample), !case.is_independent, cost);
                graded.push((faults, Case { rule: Some(rule), is_contested, ..case }));
            }
            if graded.iter().filter(|(faults, case)| *faults == NO_FAULT && case.is_ideal()).count() == CASES_PER_RULE {
                break;
            }
        }
        graded.sort_by_key(|(faults, case)| (*faults, case.sample.rarity(), !case.is_steady(), !case.is_precise));
        let mut graded = graded.into_iter();
        let Some((_, best)) = graded.next() else { continue };
        chosen.push(best);
        let mut others = Vec::from_iter(graded.filter(|(faults, _)| *faults == NO_FAULT).map(|(_, case)| case));
        others.sort_by_key(|case| !case.is_ideal());
        for case in others.into_iter().take(CASES_PER_RULE - 1) {
            // Upstream asks for a precise test, so the first is worth a file of its own.
            let is_first_precise = case.is_precise && !chosen.iter().any(|other| other.is_precise);
            if is_first_precise || case.is_steady() && fits(&case, &chosen) {
                chosen.push(case);
            }
        }
        chosen.extend(near_miss(rule, &chosen, scope, samples));
    }
    chosen
}

/// Whether another rule would give a different result if it came first: both subsume, or their results are as long.
fn has_rival(rule: usize, on: &Rules, scope: &Scope, sample: &Sample) -> bool {
    let without = |off: &[usize]| sample.output(&with(&(on - &Rules::from_iter(off.iter().copied()))), Unit::Opt).ok();
    let Some(both) = without(&[]) else { return false };
    both.matched.iter().filter(|&&other| other != rule).any(|&other| {
        let [Some(own), Some(rival), Some(neither)] = [&[other][..], &[rule], &[rule, other]].map(without) else {
            return false;
        };
        let is_tie = own.checks.lines().count() == rival.checks.lines().count();
        let compete = own.checks != rival.checks && own.checks != neither.checks && rival.checks != neither.checks;
        let one_wins = [&own, &rival].iter().any(|output| output.checks == both.checks);
        compete && one_wins && (is_tie || [rule, other].iter().all(|rule| scope.subsuming.contains(rule)))
    })
}

/// Whether `case` is new, and needs no file of its own.
fn fits(case: &Case, chosen: &[Case]) -> bool {
    chosen.iter().any(|other| other.is_like(case) && !other.is_contested)
        && chosen.iter().all(|other| other.sample.name != case.sample.name)
}

/// A function that no rule of the family matches: one named `keep_RULE`, or else the next after those that show it.
fn near_miss<'a>(rule: usize, chosen: &[Case<'a>], scope: &Scope, samples: &'a [Sample]) -> Option<Case<'a>> {
    let (unit, shown) = (unit_of(rule), chosen.iter().find(|case| case.rule == Some(rule))?.sample);
    let file = || samples.iter().filter(|sample| sample.file == shown.file && sample.header == shown.header);
    let is_miss = |sample: &Sample| sample.matches(unit).iter().all(|&other| RULES[other].file != RULES[rule].file);
    let named = file().filter(|sample| sample.name.starts_with(&format!("keep_{}", RULES[rule].name)));
    let next =
        file().skip_while(|sample| sample.name != shown.name).find(|sample| !sample.matches(unit).contains(&rule));
    let misses = named.chain(next).filter(|sample| is_miss(sample) && sample.reliance(unit).is_none());
    misses.filter_map(|sample| Case::new(sample, unit, scope)).find(|case| case.is_steady() && fits(case, chosen))
}
