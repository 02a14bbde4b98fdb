//! Chooses the file of upstream's for each form of ours, and writes the forms as it would.

use std::collections::{BTreeMap, HashMap};

use cranelift_isle::ast::{Def, Pattern};

use super::shapes::shapes;
use super::verifier::Verifier;
use super::{Form, Forms, Unit, Use, priorities, specs};
use crate::base::in_codegen;
use crate::text::{self, capitalized};

const BANNER_WIDTH: usize = 80;

/// Folders of ours, and the file where upstream keeps that subject.
const SYNONYMS: [(&str, &str); 3] = [("rotates", "shifts"), ("comparisons", "icmp"), ("vectors", "vector")];

/// Where the rules of one of our files go, if it has any.
pub(crate) fn home_of_family(file: &str, ours: &Forms, upstream: &Forms) -> Option<String> {
    let rules = Vec::from_iter(ours.all.iter().filter(|form| *form.file == *file && form.rule_name().is_some()));
    if rules.is_empty() {
        return None;
    }
    if Unit::of(file) == Unit::X64 {
        let lowers = rules.iter().any(|rule| rule.subject().starts_with("lower"));
        return Some(in_codegen(if lowers { "isa/x64/lower.isle" } else { "isa/x64/inst.isle" }));
    }
    // The file that is named as our folder is, or else the one with the most rules on the same instructions.
    let mut counts = BTreeMap::<&str, BTreeMap<&str, usize>>::new();
    for form in upstream.all.iter().filter(|form| form.file.contains("/opts/")) {
        *counts.entry(root(form, upstream).unwrap_or_default()).or_default().entry(&form.file).or_default() += 1;
    }
    let subject = file.rsplit('/').nth(1).unwrap_or_default();
    let is_named = |path: &&str| subject == stem(path) || SYNONYMS.contains(&(subject, stem(path)));
    let named = counts.values().flat_map(BTreeMap::keys).copied().find(is_named);

    let mut votes = BTreeMap::<&str, usize>::new();
    for shape in rules.iter().filter_map(|rule| shapes(rule, Unit::Opt, ours, upstream).pop_first()) {
        let homes = shape.root().and_then(|root| counts.get(root)).into_iter().flatten();
        if let Some((home, _)) = homes.max_by_key(|(_, count)| **count) {
            *votes.entry(home).or_default() += 1;
        }
    }
    let voted = votes.into_iter().max_by_key(|(_, count)| *count).map(|(home, _)| home);
    Some(named.or(voted).map_or_else(|| in_codegen("opts/shifts.isle"), str::to_owned))
}

/// The instruction that one of upstream's mid-end rules starts from.
fn root<'a>(form: &'a Form, upstream: &Forms) -> Option<&'a str> {
    let Def::Rule(rule) = &form.def else { return None };
    let Pattern::Term { args, .. } = &rule.pattern else { return None };
    let name = &args.first()?.root_term()?.0;
    let is_comparison =
        upstream.about(name).any(|(_, form)| form.serves(Use::Extractor) && form.text.contains("(icmp "));
    Some(if is_comparison { "icmp" } else { name })
}

/// Where a form goes that several families use, or that upstream keeps apart from its rules.
pub(crate) fn home_of_helper(form: &Form, unit: Unit, family: Option<&String>) -> String {
    let is_spec = matches!(form.def, Def::Spec(_) | Def::SpecMacro(_));
    match (unit, family) {
        (Unit::All, _) => in_codegen("prelude.isle"),
        (Unit::Opt, _) if is_spec => in_codegen("spec/opt.isle"),
        (_, Some(home)) if !form.subject().starts_with("x64_") => home.clone(),
        (Unit::Opt, _) => in_codegen("prelude_opt.isle"),
        (Unit::X64, _) => in_codegen("isa/x64/inst.isle"),
    }
}

/// A file's name without its folder and extension.
pub(crate) fn stem(path: &str) -> &str {
    path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or(path)
}

/// What to add to one file of upstream's: `forms`, which are grouped by our files and in their order there.
///
/// `is_home` tells whether this is where one of our files has its opening comment.
pub(crate) fn written(forms: &[&Form], ours: &Forms, upstream: &Forms, is_home: impl Fn(&Form) -> bool) -> String {
    let with_rules: HashMap<_, _> =
        forms.iter().filter(|form| matches!(form.def, Def::Rule(_))).map(|form| (form.subject(), form)).collect();
    let verifier = Verifier::new(ours, upstream);
    let mut out = String::new();
    let mut previous: Option<&Form> = None;
    for &form in forms {
        let same_file = previous.filter(|other| other.file == form.file);
        let topic = stem(&form.file).replace('_', " ");
        if same_file.is_none() && is_home(form) {
            out += &banner(&capitalized(&topic), &form.header);
        } else if same_file.is_none() {
            let kind = if matches!(form.def, Def::Spec(_) | Def::SpecMacro(_)) { "Specs" } else { "Helpers" };
            out += &banner(&format!("{kind} for {topic}"), &[]);
        }
        if same_file.is_none() {
            let note = priorities::explained(forms.iter().copied().filter(|other| other.file == form.file));
            out += &format!("{}{}", if note.is_empty() { "" } else { "\n" }, text::comment(";;", &note));
        }
        if is_home(form)
            && !form.section.title.is_empty()
            && same_file.is_none_or(|other| other.section != form.section)
        {
            out += &banner(&form.section.title, &form.section.note);
        }
        if same_file.is_none_or(|other| other.paragraph != form.paragraph) {
            out.push('\n');
        }
        if same_file.is_none_or(|other| other.comment != form.comment) {
            out += &comment(form);
        }
        out += &match form.def {
            Def::Spec(_) | Def::SpecMacro(_) => specs::translated(ours, form),
            _ => form.text.clone(),
        };
        out.push('\n');
        if matches!(form.def, Def::Decl(_)) && with_rules.contains_key(&form.subject()) {
            out += &verifier.mark_of_helper(form);
        }
        out.extend(verifier.mark_of_rule(form));
        previous = Some(form);
    }
    out
}

/// A named rule's identity keeps a line of its own.
fn comment(form: &Form) -> String {
    match form.comment.as_ref().map_or(&[][..], |(_, lines)| lines) {
        [identity, rest @ ..] if form.rule_name().is_some() => {
            text::wrapped(";;", identity) + &text::comment(";;", rest)
        }
        lines => text::comment(";;", lines),
    }
}

fn banner(title: &str, note: &[String]) -> String {
    let note = text::comment(";;", note);
    let gap = if note.is_empty() { "" } else { "\n" };
    format!("\n{:;<BANNER_WIDTH$}\n{gap}{note}", format!(";;;; {title} ;;;;"))
}
