//! Asks ISLE's compiler about rules as upstream would compile them, with no switch on ours.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use cranelift_isle::ast::Def;
use cranelift_isle::error::{Error, Errors, Span};
use cranelift_isle::files::Files;
use cranelift_isle::{lexer::Lexer, overlap, parser, sema};
use shiftfold::tooling::{ISLE_UNITS, IsleUnit};

use super::{Form, Unit, forms};
use crate::base::{Base, CODEGEN, Files as Texts, in_codegen};

/// A rule of ours that matches whenever another does, and first. ISLE rejects the other.
pub(crate) struct Shadow {
    pub rule: String,
    pub hidden: Form,
}

pub(crate) fn shadows(unit: Unit) -> Result<Vec<Shadow>> {
    let texts = built(unit).compiled.iter().map(|file| (file.name.to_owned(), file.text.to_owned()));
    let files = Files::from_names_and_contents(texts);
    let form_at = |span: &Span| {
        let forms = forms::split(&files.file_names[span.from.file], &files.file_texts[span.from.file]);
        forms.into_iter().find(|form| form.bytes.contains(&span.from.offset))
    };
    let mut found = Vec::new();
    for error in errors(&files) {
        let Error::ShadowedError { shadowed, mask } = error else {
            let errors = Errors::new(vec![error], Arc::new(files));
            return Err(anyhow!("the rules do not compile without shiftfold's build:\n{errors}"));
        };
        let rule = form_at(&mask).and_then(|form| form.rule_name().map(str::to_owned)).unwrap_or_default();
        found.extend(shadowed.iter().filter_map(form_at).map(|hidden| Shadow { rule: rule.clone(), hidden }));
    }
    Ok(found)
}

/// Checks the ISLE of `base` with `changed` in the place of its files. [`Unit::All`] checks the other native back ends.
pub(crate) fn compiles(unit: Unit, base: &Base, changed: &Texts) -> Result<()> {
    let read = |path: String| {
        let text = base.text_in(changed, &path).to_owned();
        (path, text)
    };
    let theirs = built(unit).compiled.iter().filter(|file| !file.name.starts_with("isle/"));
    let files = Vec::from_iter(theirs.map(|file| match file.name.starts_with("src/") {
        true => read(format!("{CODEGEN}/{}", file.name)),
        false => (file.name.to_owned(), file.text.to_owned()),
    }));
    let of_back_end = |name: &str| {
        let folder = in_codegen(&format!("isa/{name}/"));
        let is_own = |path: &&String| {
            path.strip_prefix(&folder).is_some_and(|name| name.ends_with(".isle") && !name.contains('/'))
        };
        let common = files.iter().filter(|(path, _)| !path.contains("/x64/") && !path.starts_with("assembler"));
        Vec::from_iter(common.cloned().chain(base.files.keys().filter(is_own).cloned().map(read)))
    };
    let sets = if unit == Unit::All { ["aarch64", "riscv64", "s390x"].map(of_back_end).into() } else { vec![files] };
    sets.into_iter().map(Files::from_names_and_contents).try_for_each(|files| match errors(&files) {
        errors if errors.is_empty() => Ok(()),
        errors => Err(anyhow!("{}", Errors::new(errors, Arc::new(files)))),
    })
}

/// Upstream's files as they were when our rules were built on them, by their path in the repository.
pub(crate) fn published_files() -> impl Iterator<Item = (String, &'static str)> {
    let files = ISLE_UNITS.iter().flat_map(|unit| unit.stock).filter(|file| file.name.starts_with("src/"));
    files.map(|file| (format!("{CODEGEN}/{}", file.name), file.text))
}

fn built(unit: Unit) -> &'static IsleUnit {
    let name = if unit == Unit::Opt { "opt" } else { "x64" };
    ISLE_UNITS.iter().find(|built| built.name == name).expect("both units are built")
}

fn errors(files: &Files) -> Vec<Error> {
    let check = || {
        let mut defs: Vec<Def> = Vec::new();
        for (index, text) in files.file_texts.iter().enumerate() {
            defs.extend(Lexer::new(index, text).and_then(parser::parse).map_err(|error| vec![error])?);
        }
        let mut types = sema::TypeEnv::from_ast(&defs)?;
        overlap::check(&sema::TermEnv::from_ast(&mut types, &defs, true)?)
    };
    check().err().unwrap_or_default()
}
