//! Cuts families into patches of a few rules each, and orders those.

use std::collections::BTreeMap;

use shiftfold::tooling::RULES;

use crate::evidence::Rules;

/// Upstream's reviewers take about this many identities at a time.
const FEWEST: usize = 3;
const MOST: usize = 12;

/// Groups the keys of `enablers`, so that no rule comes before a group with one that it needs.
///
/// `section` tells the parts of a family apart.
pub(super) fn group(enablers: &BTreeMap<usize, Rules>, section: impl Fn(usize) -> String) -> Vec<Vec<usize>> {
    let rules = Vec::from_iter(enablers.keys().copied());
    let families = rules.chunk_by(|&a, &b| RULES[a].file == RULES[b].file);
    let sections = |family: &[usize]| family.chunk_by(|&a, &b| section(a) == section(b)).map(<[_]>::to_vec).collect();
    let groups = ordered(families.flat_map(|family| balanced(sections(family))).collect(), enablers);
    // A group that has taken rules along may have grown too large.
    groups.into_iter().flat_map(|group| ordered(balanced(vec![group]), enablers)).collect()
}

/// Keeps to the sections where their sizes allow.
fn balanced(sections: Vec<Vec<usize>>) -> Vec<Vec<usize>> {
    if sections.iter().map(Vec::len).sum::<usize>() <= MOST {
        return vec![sections.concat()];
    }
    let mut groups: Vec<Vec<usize>> = Vec::new();
    for section in sections {
        match groups.last_mut() {
            Some(last) if last.len() < FEWEST || section.len() < FEWEST => last.extend(section),
            _ => groups.push(section),
        }
    }
    let evenly = |group: &Vec<usize>| {
        let size = group.len().div_ceil(group.len().div_ceil(MOST));
        Vec::from_iter(group.chunks(size).map(<[_]>::to_vec))
    };
    groups.iter().flat_map(evenly).collect()
}

fn ordered(groups: Vec<Vec<usize>>, enablers: &BTreeMap<usize, Rules>) -> Vec<Vec<usize>> {
    let mut order = Order { is_started: vec![false; groups.len()], groups, enablers, done: Vec::new() };
    (0..order.groups.len()).for_each(|group| order.place(group));
    order.done
}

struct Order<'a> {
    /// The rules that are not placed yet.
    groups: Vec<Vec<usize>>,
    is_started: Vec<bool>,
    enablers: &'a BTreeMap<usize, Rules>,
    done: Vec<Vec<usize>>,
}

impl Order<'_> {
    fn place(&mut self, group: usize) {
        if std::mem::replace(&mut self.is_started[group], true) {
            return;
        }
        let mut pending = Vec::from_iter(self.groups[group].iter().flat_map(|rule| &self.enablers[rule]));
        while let Some(needed) = pending.pop() {
            match self.groups.iter().position(|rules| rules.contains(needed)).filter(|&other| other != group) {
                // Two groups need each other, so this one takes the rule along.
                Some(other) if self.is_started[other] => {
                    self.groups[other].retain(|rule| rule != needed);
                    self.groups[group].push(*needed);
                    pending.extend(&self.enablers[needed]);
                }
                Some(other) => self.place(other),
                None => {}
            }
        }
        let rules = std::mem::take(&mut self.groups[group]);
        self.done.extend((!rules.is_empty()).then_some(rules));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_have_three_to_twelve_rules() {
        let sizes = |sections: &[usize]| {
            Vec::from_iter(balanced(sections.iter().map(|&size| vec![0; size]).collect()).iter().map(Vec::len))
        };
        assert_eq!(sizes(&[4, 5]), [9]);
        assert_eq!(sizes(&[2, 5, 6, 1]), [7, 7]);
        assert_eq!(sizes(&[13]), [7, 6]);
        assert_eq!(sizes(&[12, 1, 4]), [7, 6, 4]);
    }

    #[test]
    fn a_rule_comes_after_those_that_it_needs() {
        let needs = |pairs: &[(usize, usize)]| {
            let of = |rule| pairs.iter().filter(|pair| pair.0 == rule).map(|pair| pair.1).collect();
            BTreeMap::from_iter((0..4).map(|rule| (rule, of(rule))))
        };
        let groups = || vec![vec![0, 1], vec![2, 3]];
        assert_eq!(ordered(groups(), &needs(&[(0, 3)])), [[2, 3], [0, 1]]);
        assert_eq!(ordered(groups(), &needs(&[(0, 3), (2, 1)])), [vec![2, 3, 1], vec![0]]);
    }
}
