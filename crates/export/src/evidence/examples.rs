//! Chooses the functions that a fact sheet shows before and after.

use shiftfold_core::{Compiler, parallel_map};

use super::Rules;
use super::cases::Case;
use super::samples::{Sample, matched_at_home, unit_of, with};
use super::witness::matters;
use crate::isle::Unit;

pub(crate) struct Example<'a> {
    pub sample: &'a Sample,
    pub unit: Unit,
    /// None for a fix.
    pub rule: Option<usize>,
}

/// For each rule, the plainest function that it changes. Unlike a test, that need not stay as it is under other patches.
pub(crate) fn of_rules<'a>(
    rules: &[usize],
    context: &Rules,
    cases: &[Case<'a>],
    samples: &'a [Sample],
) -> Vec<Example<'a>> {
    let all = context | &Rules::from_iter(rules.iter().copied());
    let examples = parallel_map(rules, |&rule| {
        let (unit, others) = (unit_of(rule), &all - &Rules::from([rule]));
        let tested = cases.iter().find(|case| case.rule == Some(rule))?.sample;
        let mut plainer =
            matched_at_home(rule, samples).into_iter().take_while(|other| other.rarity() < tested.rarity());
        let sample = plainer.find(|other| other.reliance(unit).is_none() && matters(rule, &others, other));
        Some(Example { sample: sample.unwrap_or(tested), unit, rule: Some(rule) })
    });
    examples.into_iter().flatten().collect()
}

/// The tests of a fix on which stock gives something else.
pub(crate) fn of_fix<'a>(cases: &[Case<'a>], rules: &Rules) -> Vec<Example<'a>> {
    let differs = |case: &&Case| {
        let output = |compiler| case.sample.output(&compiler, case.unit).ok().map(|output| output.precise);
        let bytes = |compiler: Compiler| {
            compiler.compile(&case.sample.function.ir, &case.sample.target).ok().map(|code| code.bytes)
        };
        output(Compiler::Stock) != output(with(rules)) || bytes(Compiler::Stock) != bytes(with(rules))
    };
    let examples =
        cases.iter().filter(differs).map(|case| Example { sample: case.sample, unit: case.unit, rule: None });
    let mut examples = Vec::from_iter(examples);
    examples.sort_by_key(|example| example.sample.rarity());
    examples
}
