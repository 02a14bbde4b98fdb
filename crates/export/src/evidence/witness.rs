//! Finds out which other rules a rule needs before it has any effect.

use super::Rules;
use super::samples::{Sample, matched_at_home, matched_by, unit_of, with};

/// How many functions are tried for a smaller set of enablers.
const TRIES: usize = 4;

/// A function whose output the rule changes.
pub(crate) struct Witness<'a> {
    pub sample: &'a Sample,
    /// The other rules that must be on for that.
    pub enablers: Rules,
}

/// The rules in `given` are always on.
pub(crate) fn find<'a>(rule: usize, given: &Rules, samples: &'a [Sample]) -> Option<Witness<'a>> {
    let unit = unit_of(rule);
    let at_home = matched_at_home(rule, samples);
    let alone = at_home.iter().find(|sample| matters(rule, given, sample));
    if let Some(sample) = alone {
        return Some(Witness { sample, enablers: Rules::new() });
    }
    let minimal = |sample: &'a Sample| {
        let all = Rules::from_iter(sample.matches(unit).iter().chain(given).copied().filter(|&other| other != rule));
        let mut needed = matters(rule, &all, sample).then(|| all.clone())?;
        for other in all.difference(given) {
            needed.remove(other);
            if !matters(rule, &needed, sample) {
                needed.insert(*other);
            }
        }
        Some(Witness { sample, enablers: &needed - given })
    };
    let best = at_home.into_iter().filter_map(minimal).take(TRIES).min_by_key(|witness| witness.enablers.len());
    best.or_else(|| matched_by(rule, samples).find_map(minimal))
}

/// Whether `rule` changes the output when `others` are on.
pub(super) fn matters(rule: usize, others: &Rules, sample: &Sample) -> bool {
    let checks = |rules: &Rules| sample.output(&with(rules), unit_of(rule)).map(|output| output.checks);
    let on = checks(&(others | &Rules::from([rule])));
    on.is_ok() && on != checks(others)
}
