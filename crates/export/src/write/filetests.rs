//! A patch's tests, as upstream's runner reads them.

use std::collections::BTreeSet;

use shiftfold::tooling::RULES;

use crate::base::{Base, FILETESTS, Files};
use crate::evidence::cases::Case;
use crate::evidence::output::VALUE_PATTERN;
use crate::isle::Unit;
use crate::plan::Planned;
use crate::text::wrapped;

/// The test files of one patch.
pub(crate) struct Tests<'a> {
    /// Each path, and the cases that share a header.
    listings: Vec<(String, Vec<&'a Case<'a>>)>,
    run_test: Option<(String, String)>,
}

impl<'a> Tests<'a> {
    /// `name` is the patch's.
    pub fn new(patch: &'a Planned<'a>, name: &str, base: &Base) -> Self {
        let mut groups: Vec<Vec<&Case>> = Vec::new();
        for case in patch.cases.iter().filter(|case| !case.is_contested) {
            match groups.iter_mut().find(|group| group[0].is_like(case)) {
                Some(group) => group.push(case),
                None => groups.push(vec![case]),
            }
        }
        groups.sort_by_key(|group| !group[0].is_precise);
        let mut taken = BTreeSet::new();
        let mut path = |folder: &str, stem: &str| {
            let suffixes = std::iter::once(String::new()).chain(('b'..).map(|letter| format!("-{letter}")));
            let mut paths = suffixes.map(|suffix| format!("{FILETESTS}/{folder}/{stem}{suffix}.clif"));
            paths.find(|path| !base.has(path) && taken.insert(path.clone())).expect("there are enough letters")
        };
        let name = name.trim_start_matches("cranelift-");
        let listings = groups.into_iter().map(|cases| {
            let kind = if cases[0].is_precise { "" } else { "-checks" };
            (path(&folder(cases[0]), &format!("{}{kind}", stem(name))), cases)
        });
        let listings = listings.collect();
        let run_test = patch.run_test.as_ref().map(|test| {
            let functions = test.samples.iter().map(|sample| format!("\n{}{}", sample.text, sample.run_text));
            (path("runtests", name), test.header.clone() + &String::from_iter(functions))
        });
        Self { listings, run_test }
    }

    /// The files as they are after `step` of the series.
    pub fn at(&self, step: usize) -> Files {
        let listings = self.listings.iter().map(|(path, cases)| (path.clone(), listing(cases, step)));
        listings.chain(self.run_test.clone()).collect()
    }
}

/// Upstream has many tests named after an instruction, and the published source does not say which.
fn stem(name: &str) -> String {
    match name.split_once('-') {
        Some(("opt" | "x64", rest)) => format!("fold-{rest}").replace("fold-fix-", "fix-"),
        _ => name.to_owned(),
    }
}

fn folder(case: &Case) -> String {
    let target = case.sample.target.to_string();
    match (case.unit, target.split(' ').next().unwrap_or_default()) {
        (Unit::Opt, _) => "egraph".to_owned(),
        (_, "x86_64") => "isa/x64".to_owned(),
        (_, architecture) => format!("isa/{architecture}"),
    }
}

fn listing(cases: &[&Case], step: usize) -> String {
    let first = cases[0];
    let kind = if first.unit == Unit::Opt { "optimize" } else { "compile" };
    let mut text =
        format!("test {kind}{}\n{}", if first.is_precise { " precise-output" } else { "" }, first.sample.header);
    if first.unit == Unit::Opt && !first.is_precise {
        text += &format!("\n{VALUE_PATTERN}\n");
    }
    let (mut names, mut previous) = (BTreeSet::new(), None);
    for case in cases.iter().filter(|case| names.insert(&case.sample.name)) {
        text.push('\n');
        match case.rule {
            Some(rule) if previous != case.rule => text += &wrapped(";;", RULES[rule].identity),
            None if previous.is_some() => text += ";; A near miss.\n",
            _ => {}
        }
        previous = case.rule;
        text += &format!("{}\n", case.sample.text);
        let output = case.output_at(step);
        let lines = if case.is_precise { output.precise.lines() } else { output.checks.lines() };
        text.extend(lines.map(|line| if line.is_empty() { ";\n".to_owned() } else { format!("; {line}\n") }));
    }
    text
}
