//! Turns a plan into the files of an export.

use std::collections::BTreeSet;

use anyhow::Result;
use shiftfold::tooling::{RELEASE, RULES};

use crate::base::{Base, Files, in_codegen};
use crate::evidence::samples::unit_of;
use crate::isle::{Unit, check};
use crate::library::Library;
use crate::plan::{Plan, Planned};
use crate::presence::Presence;
use crate::render::Renderer;
use crate::rust::rustfmt;
use crate::write::filetests::Tests;
use crate::write::proofs::Proofs;
use crate::write::sheet::Sheet;
use crate::write::{compile_time, message, patch};
use crate::{Patch, Series};

/// The series, and the files of the output folder by name.
pub(crate) fn build(
    plan: &Plan,
    base: &Base,
    library: &Library,
    presence: &Presence,
    proofs: &Proofs,
) -> Result<(Series, Files)> {
    let mut series = Series {
        patches: Vec::new(),
        left_out: plan.left_out.clone(),
        warnings: Vec::new(),
        faults: Vec::new(),
        unproved: proofs.failures(),
    };
    let messages = message::all(&plan.patches, library);
    let stems =
        Vec::from_iter(messages.iter().zip(1..).map(|(message, number)| format!("{number:04}-{}", message.name)));
    let names = Vec::from_iter(stems.iter().map(|stem| format!("{stem}.patch")));
    let tests = Vec::from_iter(
        plan.patches.iter().zip(&messages).map(|(patch, message)| Tests::new(patch, &message.name, base)),
    );

    let (mut files, mut before) = (Files::new(), Files::new());
    for (index, mut after) in trees(plan, base, library, &mut series)?.into_iter().enumerate() {
        let (planned, message) = (&plan.patches[index], &messages[index]);
        after.extend(tests[..=index].iter().flat_map(|tests| tests.at(planned.step)));
        let (text, paths) = patch::text(message, base, &before, &after);
        let sheet = Sheet { patch: planned, message, paths: &paths, series: &names, library, presence, proofs };
        files.insert(format!("{}.md", stems[index]), sheet.text());
        files.insert(names[index].clone(), text);
        series.warnings.extend(gaps(planned, &names[index], library));
        let new_overlaps = presence.overlaps(planned.rules()).filter(|overlap| overlap.is_new);
        series.warnings.extend(new_overlaps.map(|overlap| overlap.note.clone()));
        series.patches.push(Patch {
            file: names[index].clone(),
            title: message.title.clone(),
            rules: planned.rules().iter().map(|&rule| RULES[rule].name.to_owned()).collect(),
        });
        before = after;
    }
    files.insert("README.md".to_owned(), index(&series, base));
    Ok((series, files))
}

/// The source that differs from the base after each patch.
fn trees(plan: &Plan, base: &Base, library: &Library, series: &mut Series) -> Result<Vec<Files>> {
    let Series { warnings, faults, .. } = series;
    let units = BTreeSet::from_iter(plan.patches.iter().flat_map(Planned::rules).map(|&rule| unit_of(rule)));
    let renderer = Renderer::new(base, library, &units)?;
    let (mut pieces, mut trees) = (Vec::new(), Vec::new());
    for patch in &plan.patches {
        pieces.extend(&patch.pieces);
        trees.push(renderer.files(&pieces)?);
    }
    let unformatted = Vec::from_iter(rustfmt::format(&mut trees, base)?);
    if !unformatted.is_empty() {
        warnings.push(format!(
            "rustfmt is missing or did not format these, so run `cargo fmt`: {}",
            unformatted.join(", ")
        ));
    }
    if let Some(last) = trees.last() {
        for unit in units.into_iter().chain(last.contains_key(&in_codegen("prelude.isle")).then_some(Unit::All)) {
            match check::compiles(unit, base, last) {
                // The ISLE that Cranelift generates is ours here, and a newer checkout may not fit it.
                Err(_) if base.is_checkout() && check::compiles(unit, base, &Files::new()).is_err() => {
                    faults.push(format!("the checkout's ISLE is too far from {RELEASE} to check the rules against"));
                }
                Err(error) if base.is_checkout() => {
                    faults.push(format!("the rules clash with the checkout's:\n{error}"))
                }
                checked => checked?,
            }
        }
    }
    faults.dedup();
    Ok(trees)
}

/// What the patch lacks of the evidence that upstream asks for.
fn gaps(patch: &Planned, name: &str, library: &Library) -> Vec<String> {
    let unshown = patch.rules().iter().filter(|&&rule| patch.cases.iter().all(|case| case.rule != Some(rule)));
    let mut gaps = Vec::from_iter(unshown.map(|&rule| format!("{name}: no filetest shows `{}`", RULES[rule].name)));
    if !patch.rules().is_empty() && !patch.cases.iter().any(|case| case.is_precise && case.rule.is_some()) {
        gaps.push(format!("{name} has no precise-output test"));
    }
    if !patch.rules().is_empty() && patch.run_test.is_none() {
        gaps.push(format!("{name} has no run test"));
    }
    if !patch.cases.is_empty() && patch.examples.is_empty() {
        gaps.push(format!("{name} changes the output of none of its tests: Cranelift {RELEASE} may not need it"));
    }
    let unmeasured = compile_time::unmeasured(patch, library);
    gaps.extend(unmeasured.map(|module| format!("{name}: the compile time of `{module}` has not been measured")));
    gaps
}

fn index(series: &Series, base: &Base) -> String {
    let base =
        if base.is_checkout() { "the checkout".to_owned() } else { format!("the published Cranelift {RELEASE}") };
    let mut text = format!(
        "# Patches for Wasmtime\n\nThey are made against {base}. From the repository's root, `git apply` each in the \
         order of its number. Read a patch's fact sheet before you send it.\n\n| Fact sheet | Subject | Rules |\n|---|---|---|\n"
    );
    for Patch { file, title, rules } in &series.patches {
        let stem = file.trim_end_matches(".patch");
        text += &format!("| [{stem}]({stem}.md) | {title} | {} |\n", rules.len());
    }
    let left_out = Vec::from_iter(series.left_out.iter().map(|left| format!("`{}`: {}", left.name, left.reason)));
    let Series { warnings, faults, unproved, .. } = series;
    for (heading, items) in
        [("Left out", &left_out), ("Warnings", warnings), ("Faults", faults), ("Not proved", unproved)]
    {
        if !items.is_empty() {
            text += &format!("\n## {heading}\n\n{}", String::from_iter(items.iter().map(|item| format!("- {item}\n"))));
        }
    }
    text
}
