//! The changes to Cranelift that are patches of their own.

use anyhow::{Result, ensure};
use shiftfold_overlay::Role;

use crate::evidence::samples::{Reliance, Sample};
use crate::isle::Unit;
use crate::library::Library;
use crate::text::goes_by;

pub(super) struct Fix<'a> {
    pub title: &'static str,
    /// The first of its changes, which needs the others.
    pub change: usize,
    /// Whether our series needs none of its changes.
    pub is_mended: bool,
    /// Each function that shows it, on the first target where stock differs, or else the first of its file.
    pub samples: Vec<&'a Sample>,
}

/// In the order that they are listed in, which starts with the miscompile.
pub(super) fn list<'a>(library: &Library, samples: &'a [Sample]) -> Result<Vec<Fix<'a>>> {
    let mut fixes: Vec<Fix> = Vec::new();
    for (index, change) in library.changes.iter().enumerate() {
        let Role::Alone { title, tests, .. } = change.change.role else { continue };
        let at = fixes.iter().position(|fix| fix.title == title).unwrap_or_else(|| {
            fixes.push(Fix { title, change: index, is_mended: true, samples: Vec::new() });
            fixes.len() - 1
        });
        if change.is_needless() {
            continue;
        }
        fixes[at].is_mended = false;
        for test in tests {
            let mut named = Vec::from_iter(samples.iter().filter(|sample| goes_by(&sample.name, test)));
            named.sort_by_key(|sample| sample.reliance(sample.unit).is_none());
            ensure!(!named.is_empty(), "no filetest has a function `%{test}`, which is to show \"{title}\"");
            for sample in named {
                if fixes[at].samples.iter().all(|other| other.name != sample.name) {
                    fixes[at].samples.push(sample);
                }
            }
        }
    }
    Ok(fixes)
}

impl Fix<'_> {
    /// Whether its own tests rely on it in this way. Only those among the tests of rules count: no rule needs the rest.
    pub fn explains(&self, reliance: Reliance) -> bool {
        let among_rules = self.samples.iter().filter(|sample| !sample.file.starts_with("filetests/fixes/"));
        let mut relevant = among_rules.filter(|sample| sample.unit == Unit::Opt || sample.target.is_x86_64());
        relevant.any(|sample| sample.reliance(sample.unit) == Some(reliance))
    }
}
