//! Gathers the files of each unit: as built, as upstream has them, or with a user's.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use cranelift_isle::ast::{Def, Ident};
use cranelift_isle::files::Files;
use shiftfold::tooling::{ISLE_UNITS, IsleFile, IsleUnit};

use super::program::{Role, Source, parse};
use super::{Program, Stage};

const SWITCH: &str = "(decl pure rule_enabled (usize) bool) (extern constructor rule_enabled rule_enabled)";

/// Both units as they were compiled.
pub(crate) fn built_programs() -> Result<Vec<Program>> {
    ISLE_UNITS.iter().map(|unit| Program::new(stage(unit), sources(unit, unit.compiled))).collect()
}

/// The unpatched unit that holds upstream's file `name`, and that file's full name.
pub(crate) fn stock_program(name: &str) -> Result<(Program, String)> {
    let files = || ISLE_UNITS.iter().flat_map(|unit| unit.stock.iter().map(move |f| (unit, f)));
    let Some((unit, file)) = files().find(|(_, file)| Path::new(file.name).ends_with(name)) else {
        let names = files().filter_map(|(_, file)| {
            let (folder, name) = file.name.rsplit_once('/')?;
            (folder != "src").then_some(name)
        });
        bail!("Cranelift has no `{name}`; its rules are in {}", Vec::from_iter(names).join(", "));
    };
    Ok((Program::new(stage(unit), sources(unit, unit.stock))?, file.name.to_owned()))
}

/// The name and the text of each file at `paths`.
pub(crate) fn read_all(paths: &[PathBuf]) -> Result<Vec<(String, String)>> {
    let mut files = Vec::new();
    paths.iter().try_for_each(|path| read(path, &mut files))?;
    Ok(files)
}

/// The units that those files belong to, with the files added, and the files' names.
pub(crate) fn user_programs(files: Vec<(String, String)>) -> Result<(Vec<Program>, Vec<String>)> {
    let mut files = Vec::from_iter(files.into_iter().map(|(name, text)| Source { name, text, role: Role::New }));
    let names = files.iter().map(|file| file.name.clone()).collect();

    let built = Vec::from_iter(ISLE_UNITS.iter().flat_map(|unit| sources(unit, unit.compiled)));
    for file in &mut files {
        if built.iter().any(|old| old.role == Role::Own && replaces(file, old)) {
            file.role = Role::Own;
        }
    }

    let mut units = Vec::new();
    for unit in ISLE_UNITS {
        let mut built = sources(unit, unit.compiled);
        // An edited copy of one of our files takes the place of the one that was built.
        built.retain(|old| old.role != Role::Own || !files.iter().any(|new| replaces(new, old)));
        let mut known = HashSet::new();
        for source in built.iter().filter(|s| matches!(s.role, Role::Upstream | Role::Own)) {
            known.extend(Symbols::of(source)?.declared);
        }
        units.push((unit, built, known, Vec::new()));
    }
    for file in files {
        let symbols = Symbols::of(&file)?;
        let folder = Path::new(&file.name).parent().unwrap_or(Path::new(""));
        let is_under = |name: &str| folder.ancestors().any(|outer| outer.ends_with(Path::new("isle").join(name)));
        let is_shared = is_under("prelude");
        let home = units
            .iter()
            .enumerate()
            .min_by_key(|(_, (unit, _, known, _))| (!is_under(unit.name), symbols.used.difference(known).count()));
        let home = home.map(|(index, _)| index);
        for (index, (_, built, _, added)) in units.iter_mut().enumerate() {
            if is_shared || home == Some(index) {
                make_room(built, &symbols)?;
                added.push(file.clone());
            }
        }
    }
    let programs = (units.into_iter().filter(|(.., added)| !added.is_empty()))
        .map(|(unit, built, _, added)| Program::new(stage(unit), built.into_iter().chain(added).collect()))
        .collect::<Result<_>>()?;
    Ok((programs, names))
}

fn stage(unit: &IsleUnit) -> Stage {
    if unit.name == "opt" { Stage::MidEnd } else { Stage::Lowering }
}

fn sources(unit: &IsleUnit, files: &[IsleFile]) -> Vec<Source> {
    let source = |name: &str, text: &str, role| Source { name: name.into(), text: text.into(), role };
    let role = |name: &str| if name.starts_with("isle/") { Role::Own } else { Role::Upstream };
    (unit.specs.iter().map(|file| source(file.name, file.text, Role::Macros)))
        .chain([source("contracts.isle", include_str!("../contracts.isle"), Role::Contracts)])
        .chain([source("switch.isle", SWITCH, Role::Upstream)])
        .chain(files.iter().map(|file| source(file.name, file.text, role(file.name))))
        .collect()
}

/// Reads a file, or the ISLE files under a folder.
fn read(path: &Path, files: &mut Vec<(String, String)>) -> Result<()> {
    let name = path.display().to_string();
    let context = || format!("cannot read {name}");
    if path.is_dir() {
        let entries = fs::read_dir(path).with_context(context)?;
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| path.is_dir() || path.extension().is_some_and(|end| end == "isle"));
        paths.sort();
        return paths.iter().try_for_each(|path| read(path, files));
    }
    let text = fs::read_to_string(path).with_context(context)?;
    if !files.iter().any(|(other, _)| *other == name) {
        files.push((name, text));
    }
    Ok(())
}

fn replaces(new: &Source, old: &Source) -> bool {
    std::path::absolute(&new.name).is_ok_and(|path| path.ends_with(&old.name))
}

/// Renames whatever our files define under a name that the user's file defines too.
fn make_room(built: &mut [Source], user: &Symbols) -> Result<()> {
    let mut taken = HashSet::new();
    for source in built.iter().filter(|source| source.role == Role::Own) {
        taken.extend(Symbols::of(source)?.declared.intersection(&user.declared).cloned());
    }
    if taken.is_empty() {
        return Ok(());
    }
    let ends_symbol = |c: char| c.is_whitespace() || "()@.;".contains(c);
    for source in built {
        let tokens = source.text.split_inclusive(ends_symbol);
        source.text = tokens
            .flat_map(|token| {
                let is_taken = taken.contains(token.trim_end_matches(ends_symbol));
                [if is_taken { "shiftfold_" } else { "" }, token]
            })
            .collect();
    }
    Ok(())
}

/// The terms, types and rules that a file names.
#[derive(Default)]
struct Symbols {
    declared: HashSet<String>,
    used: HashSet<String>,
}

impl Symbols {
    fn of(source: &Source) -> Result<Self> {
        let file = [(source.name.clone(), source.text.clone())];
        let Self { mut declared, mut used } = Self::default();
        let mut note = |_, term: &Ident| used.extend([term.0.clone()]);
        for def in parse(&Arc::new(Files::from_names_and_contents(file)), 0)? {
            match def {
                Def::Decl(decl) => {
                    decl.arg_tys.iter().chain([&decl.ret_ty]).for_each(|ty| note(ty.1, ty));
                    declared.insert(decl.term.0);
                }
                Def::Type(ty) => declared.extend([ty.name.0]),
                Def::Extractor(extractor) => extractor.template.terms(&mut note),
                Def::Rule(rule) => {
                    rule.pattern.terms(&mut note);
                    rule.iflets.iter().for_each(|guard| guard.expr.terms(&mut note));
                    rule.expr.terms(&mut note);
                    declared.extend(rule.name.map(|name| name.0));
                }
                _ => {}
            }
        }
        Ok(Self { declared, used })
    }
}
