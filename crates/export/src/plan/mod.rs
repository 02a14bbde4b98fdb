//! Decides what each patch holds, and their order: fixes, then rules, each after the modules that they ask.

mod fixes;
pub(crate) mod selection;
mod themes;

use std::collections::BTreeSet;

use anyhow::Result;
use shiftfold::tooling::{RULES, SERIES};
use shiftfold_core::parallel_map;

use crate::LeftOut;
use crate::evidence::Rules;
use crate::evidence::cases::{self, Case, Scope, Steps};
use crate::evidence::examples::{self, Example};
use crate::evidence::runs::{self, RunTest};
use crate::evidence::samples::{Reliance, Sample};
use crate::library::{Library, Piece, Pieces};
use crate::presence::Presence;
use fixes::Fix;
use selection::{Selection, Wanted};

pub(crate) enum Subject {
    Fix(&'static str),
    Module(usize),
    /// Indexes into [`RULES`]. The first is of the family that the patch is about.
    Rules(Vec<usize>),
}

pub(crate) struct Planned<'a> {
    pub subject: Subject,
    /// What it adds to the patches before it.
    pub pieces: Vec<Piece>,
    /// The earlier patches that it is of no use without.
    pub prerequisites: BTreeSet<usize>,
    /// Its place among the [`Steps`].
    pub step: usize,
    /// The rules of its prerequisites, and of the base.
    pub context: Rules,
    pub cases: Vec<Case<'a>>,
    /// What its fact sheet shows: a function for each rule, or those that a fix changes.
    pub examples: Vec<Example<'a>>,
    pub run_test: Option<RunTest<'a>>,
}

impl Planned<'_> {
    pub fn rules(&self) -> &[usize] {
        match &self.subject {
            Subject::Rules(rules) => rules,
            _ => &[],
        }
    }
}

pub(crate) struct Plan<'a> {
    pub patches: Vec<Planned<'a>>,
    pub left_out: Vec<LeftOut>,
}

/// A patch of rules, before the patches that it needs have their places.
struct Theme<'a> {
    rules: Vec<usize>,
    context: Rules,
    /// Its rules, those of `context`, and all that they need.
    pieces: Pieces,
    cases: Vec<Case<'a>>,
    run_test: Option<RunTest<'a>>,
}

impl<'a> Plan<'a> {
    pub fn new(wanted: &Wanted, library: &Library, presence: &Presence, samples: &'a [Sample]) -> Result<Self> {
        let selection = Selection::new(&wanted.rules, library, presence, samples);
        let fixes = fixes::list(library, samples)?;
        let (mut themes, steps) = draft(&selection, library, presence);
        add_tests(&mut themes, &steps, &selection, &fixes, library, samples);

        let mut plan = Self { patches: Vec::new(), left_out: selection.left_out };
        for fix in &fixes {
            let is_needed = themes.iter().any(|theme| theme.pieces.contains(&Piece::Change(fix.change)));
            // A fix goes with the whole of a family whose filetests show it.
            let is_in_family = |sample: &&Sample| {
                let mut family = (0..RULES.len()).filter(|&rule| sample.is_in_family_of(rule)).peekable();
                family.peek().is_some() && family.all(|rule| wanted.rules.contains(&rule))
            };
            if fix.is_mended {
                let reason = format!("Cranelift 0.{SERIES} has mended this");
                plan.left_out.extend(wanted.all_fixes.then(|| LeftOut { name: fix.title.to_owned(), reason }));
            } else if wanted.all_fixes || is_needed || fix.samples.iter().any(is_in_family) {
                plan.add_fix(fix, &steps, library, presence, samples);
            }
        }
        for (theme, step) in themes.into_iter().zip(1..) {
            let mut modules = Vec::from_iter(theme.pieces.iter().filter_map(|&piece| match piece {
                Piece::Module(module) if library.stands_alone(module) => Some((module, library.closure([piece]))),
                _ => None,
            }));
            modules.sort_by_key(|(_, pieces)| pieces.len());
            for (module, pieces) in modules {
                plan.add(Subject::Module(module), &pieces, step - 1, library, presence);
            }
            if let Some(patch) = plan.add(Subject::Rules(theme.rules), &theme.pieces, step, library, presence) {
                patch.examples = examples::of_rules(patch.rules(), &theme.context, &theme.cases, samples);
                (patch.context, patch.cases, patch.run_test) = (theme.context, theme.cases, theme.run_test);
            }
        }
        Ok(plan)
    }

    fn add_fix(&mut self, fix: &Fix<'a>, steps: &Steps, library: &Library, presence: &Presence, samples: &'a [Sample]) {
        let pieces = library.closure([Piece::Change(fix.change)]);
        if let Some(obstacle) = presence.obstacle(&pieces) {
            return self.left_out.push(LeftOut { name: fix.title.to_owned(), reason: obstacle.clone() });
        }
        let Some(patch) = self.add(Subject::Fix(fix.title), &pieces, 0, library, presence) else {
            return self.left_out.push(LeftOut { name: fix.title.to_owned(), reason: "the checkout has it".into() });
        };
        let scope = Scope { steps, step: 0, rules: steps.0[0].clone(), subsuming: &Rules::new(), cost: &|_| Some(0) };
        patch.cases = fix.samples.iter().filter_map(|sample| Case::new(sample, sample.unit, &scope)).collect();
        patch.run_test = runs::choose(&[], &scope.rules, &patch.cases, samples);
        patch.examples = examples::of_fix(&patch.cases, &scope.rules);
        patch.context = scope.rules;
    }

    /// Adds a patch with those of `pieces` that are new, if any are.
    fn add(
        &mut self,
        subject: Subject,
        pieces: &Pieces,
        step: usize,
        library: &Library,
        presence: &Presence,
    ) -> Option<&mut Planned<'a>> {
        let old =
            Pieces::from_iter(self.patches.iter().flat_map(|patch| &patch.pieces).chain(&presence.pieces).copied());
        let new = Vec::from_iter(pieces.difference(&old).copied());
        if new.is_empty() {
            return None;
        }
        let is_needed = |patch: &Planned| match &patch.subject {
            Subject::Fix(_) => {
                patch.pieces.iter().any(|piece| matches!(piece, Piece::Change(_)) && pieces.contains(piece))
            }
            Subject::Module(module) => pieces.contains(&Piece::Module(*module)),
            Subject::Rules(rules) => rules.iter().any(|&rule| pieces.contains(&library.rule(rule))),
        };
        let prerequisites = (0..self.patches.len()).filter(|&index| is_needed(&self.patches[index])).collect();
        let (context, cases, examples) = (Rules::new(), Vec::new(), Vec::new());
        self.patches.push(Planned {
            subject,
            pieces: new,
            prerequisites,
            step,
            context,
            cases,
            examples,
            run_test: None,
        });
        self.patches.last_mut()
    }
}

fn draft<'a>(selection: &Selection, library: &Library, presence: &Presence) -> (Vec<Theme<'a>>, Steps) {
    let section = |rule| match library.rule(rule) {
        Piece::Form(form, _) => library.ours.all[form].section.title.clone(),
        _ => String::new(),
    };
    let mut steps = vec![Rules::from_iter(presence.rules.keys().copied())];
    let mut themes: Vec<Theme> = Vec::new();
    for rules in themes::group(&selection.enablers, section) {
        let mut theme =
            Theme { context: steps[0].clone(), pieces: Pieces::new(), cases: Vec::new(), run_test: None, rules };
        let enablers = Rules::from_iter(theme.rules.iter().flat_map(|rule| &selection.enablers[rule]).copied());
        theme.pieces = library.closure(theme.rules.iter().map(|&rule| library.rule(rule)));
        theme.rest_on(&enablers, &themes);
        steps.push(&steps[steps.len() - 1] | &theme.own());
        themes.push(theme);
    }
    (themes, Steps(steps))
}

fn add_tests<'a>(
    themes: &mut [Theme<'a>],
    steps: &Steps,
    selection: &Selection<'a>,
    fixes: &[Fix],
    library: &Library,
    samples: &'a [Sample],
) {
    let changes = |reliance| {
        Vec::from_iter(fixes.iter().filter(|fix| fix.explains(reliance)).map(|fix| Piece::Change(fix.change)))
    };
    let subsuming = Rules::from_iter(steps.last().iter().copied().filter(|&rule| library.subsumes(rule)));
    let tests = parallel_map(&Vec::from_iter(themes.iter().zip(1..)), |&(theme, step)| {
        let cost = |reliance: Reliance| {
            let changes = changes(reliance);
            (!changes.is_empty()).then(|| u8::from(!changes.iter().all(|change| theme.pieces.contains(change))))
        };
        let scope = Scope { steps, step, rules: &theme.context | &theme.own(), subsuming: &subsuming, cost: &cost };
        let rules = Vec::from_iter(theme.rules.iter().map(|rule| (*rule, selection.witnesses.get(rule).copied())));
        let cases = cases::choose(&rules, &scope, samples);
        (runs::choose(&theme.rules, &scope.rules, &cases, samples), cases)
    });
    for (index, (run_test, cases)) in tests.into_iter().enumerate() {
        let (earlier, [theme, ..]) = themes.split_at_mut(index) else { continue };
        // What a chosen function's expectation depends on is a prerequisite too.
        let relied_on = cases.iter().filter_map(|case| case.sample.reliance(case.unit)).flat_map(changes);
        theme.pieces.extend(library.closure(relied_on));
        let meddlers = cases.iter().filter(|case| !case.is_independent).flat_map(|case| &case.history[0].1.matched);
        theme.rest_on(&(&Rules::from_iter(meddlers.copied()) | &theme.context), earlier);
        (theme.cases, theme.run_test) = (cases, run_test);
    }
}

impl Theme<'_> {
    fn own(&self) -> Rules {
        self.rules.iter().copied().collect()
    }

    /// Makes prerequisites of those of `earlier` that have one of `rules`.
    fn rest_on(&mut self, rules: &Rules, earlier: &[Theme]) {
        for other in earlier.iter().filter(|other| !other.own().is_disjoint(rules)) {
            self.context.extend(other.rules.iter().chain(&other.context));
            self.pieces.extend(&other.pieces);
        }
    }
}
