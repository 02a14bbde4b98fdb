//! What each patch is called, and what it says of itself.

use std::collections::BTreeSet;

use shiftfold::tooling::RULES;

use crate::isle::{Form, Unit, placement::stem, priorities};
use crate::library::{Library, Piece};
use crate::plan::{Planned, Subject};
use crate::text::{comment, sentence, slug, wrapped};

const LONGEST_TITLE: usize = 72;

pub(crate) struct Message {
    /// Its files' name, without a number or an extension.
    pub name: String,
    pub title: String,
    pub body: String,
}

pub(crate) fn all(patches: &[Planned], library: &Library) -> Vec<Message> {
    let family = |patch: &Planned| patch.rules().first().map(|&rule| RULES[rule].family);
    let message = |(index, patch): (usize, &Planned)| {
        let mut message = match &patch.subject {
            Subject::Fix(title) => Message { name: slug(title), title: (*title).to_owned(), body: String::new() },
            Subject::Module(module) => of_module(*module, library),
            Subject::Rules(rules) => {
                let count = |patches: &[Planned]| patches.iter().filter(|other| family(other) == family(patch)).count();
                of_rules(rules, (count(patches) > 1).then(|| count(&patches[..=index])), library)
            }
        };
        message.body += &reasons(patch, library);
        message
    };
    patches.iter().enumerate().map(message).collect()
}

fn of_module(module: usize, library: &Library) -> Message {
    let module = &library.modules[module];
    Message {
        name: format!("module-{}", slug(&module.name)),
        title: format!("cranelift: add the `{}` module", module.name),
        body: comment("", &module.summary()) + "\nRules that use it follow. By itself it changes no generated code.\n",
    }
}

/// `part` counts the patches of a family that has several.
fn of_rules(rules: &[usize], part: Option<usize>, library: &Library) -> Message {
    let form = |rule: usize| -> Option<&Form> {
        let Piece::Form(form, _) = library.rule(rule) else { return None };
        Some(&library.ours.all[form])
    };
    let first = &RULES[rules[0]];
    let topic = stem(first.file).replace('_', " ");
    let mut title = match Unit::of(first.file) {
        Unit::X64 => format!("x64: add lowering rules for {topic}"),
        _ => format!("cranelift: add mid-end rules for {topic}"),
    };
    let mut name = slug(&format!("{} {topic}", first.family.split('/').next().unwrap_or_default()));
    if let Some(part) = part {
        let sections = BTreeSet::from_iter(rules.iter().filter_map(|&rule| form(rule)).map(|form| &form.section.title));
        let section = sections.first().filter(|_| sections.len() == 1).and_then(|title| title.split(':').next());
        title +=
            &match section.filter(|section| !section.is_empty() && title.len() + section.len() + 3 <= LONGEST_TITLE) {
                Some(section) => format!(" ({})", section.to_lowercase()),
                None => format!(" (part {part})"),
            };
        name += &format!("-{part}");
    }
    let matcher = library.matcher(first.name).map(|module| library.modules[module].summary());
    let mut body = matcher
        .as_ref()
        .or(form(rules[0]).map(|form| &*form.header))
        .map(|lines| comment("", lines))
        .unwrap_or_default();
    if !body.is_empty() {
        body.push('\n');
    }
    body.extend(rules.iter().map(|&rule| format!("* {}\n", RULES[rule].identity)));
    let priorities = priorities::explained(rules.iter().filter_map(|&rule| form(rule)));
    if !priorities.is_empty() {
        body += &format!("\n{}", wrapped("", &priorities.join(" ")));
    }
    Message { name, title, body }
}

/// Why the patch changes what upstream has.
fn reasons(patch: &Planned, library: &Library) -> String {
    let reasons = patch.pieces.iter().filter_map(|piece| match piece {
        Piece::Change(change) => Some(sentence(library.changes[*change].change.reason)),
        _ => None,
    });
    let mut seen = BTreeSet::new();
    let text = Vec::from_iter(reasons.filter(|reason| seen.insert(reason.clone()))).join(" ");
    match patch.subject {
        _ if text.is_empty() => text,
        Subject::Fix(_) => wrapped("", &text),
        _ => format!("\n{}", wrapped("", &format!("It needs some groundwork. {text}"))),
    }
}
