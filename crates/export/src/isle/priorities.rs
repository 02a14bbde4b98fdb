//! Explains the priorities of lowering rules, from the table of bands in `isle/README.md`.

use std::collections::BTreeSet;

use cranelift_isle::ast::Def;

use super::Form;
use crate::sources;

const PRINCIPLE: &str = "Of two rules that match, the one that takes in more of the tree should win. So priorities \
                         stand in bands, above the plain lowerings, and within a band the more special rule is higher.";

/// Each band's lowest priority, and what it is for. The highest comes first.
fn bands() -> impl Iterator<Item = (i64, &'static str)> {
    let rows = sources::files("isle/README.md").flat_map(|(_, text)| text.lines());
    rows.filter_map(|row| {
        let (from, purpose) = row.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | ")?;
        Some((from.parse().ok().filter(|&from| from > 0)?, purpose))
    })
}

/// A sentence for each band that a rule among `forms` is in, after the principle. None if no rule is in one.
pub(crate) fn explained<'a>(forms: impl Iterator<Item = &'a Form>) -> Vec<String> {
    let used = BTreeSet::from_iter(forms.filter_map(|form| match &form.def {
        Def::Rule(rule) => bands().find(|&(from, _)| rule.prio >= Some(from)),
        _ => None,
    }));
    let sentences =
        used.iter().map(|(from, purpose)| format!("From {from}: {}{}", purpose[..1].to_lowercase(), &purpose[1..]));
    (!used.is_empty()).then(|| PRINCIPLE.to_owned()).into_iter().chain(sentences).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isle::Forms;

    #[test]
    fn only_the_bands_in_use_are_explained() {
        let of = |text| explained(Forms::read([("f", text)].into_iter()).all.iter());
        assert_eq!(of("(rule 202 (f x) x) (rule 200 (f x) x)")[1..], ["From 200: a bit field or a variable mask."]);
        assert!(of("(rule 3 (f x) x) (rule (f x) x)").is_empty());
    }
}
