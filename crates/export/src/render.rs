//! Upstream's source with some pieces of ours in it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result};
use cranelift_isle::ast::{Def, Type, TypeValue};
use shiftfold::tooling::RULES;

use crate::base::{Base, Files, in_codegen};
use crate::isle::check::{self, Shadow};
use crate::isle::placement::{home_of_family, home_of_helper, written};
use crate::isle::{Form, Unit};
use crate::library::{Library, Piece};
use crate::rust::{glue, modules};
use crate::settings;

pub(crate) struct Renderer<'a> {
    base: &'a Base,
    library: &'a Library,
    /// Where the rules of each file of ours go.
    families: HashMap<Rc<str>, String>,
    /// The terms and types that a family other than their own uses.
    shared: HashSet<(String, Unit)>,
    shadows: Vec<Shadow>,
}

/// The file with the `impl` of a unit's ISLE context.
pub(crate) fn context_file(unit: Unit) -> String {
    in_codegen(if unit == Unit::Opt { "opts.rs" } else { "isa/x64/lower/isle.rs" })
}

impl<'a> Renderer<'a> {
    /// `units` are those that get rules.
    pub fn new(base: &'a Base, library: &'a Library, units: &BTreeSet<Unit>) -> Result<Self> {
        let (mut families, mut shared, mut shadows) = (HashMap::new(), HashSet::new(), Vec::new());
        for family in Vec::from_iter(0..RULES.len()).chunk_by(|&a, &b| RULES[a].file == RULES[b].file) {
            let file = RULES[family[0]].file;
            families.extend(home_of_family(file, &library.ours, &library.upstream).map(|home| (file.into(), home)));
            for piece in library.closure(family.iter().map(|&rule| library.rule(rule))) {
                if let Piece::Form(index, unit) = piece
                    && *library.ours.all[index].file != *file
                {
                    shared.insert((library.ours.all[index].subject(), unit));
                }
            }
        }
        for &unit in units {
            shadows.extend(check::shadows(unit)?);
        }
        Ok(Self { base, library, families, shared, shadows })
    }

    /// The files that differ from the base once it has `pieces`, which are in the order that they came in.
    pub fn files(&self, pieces: &[Piece]) -> Result<Files> {
        let mut files = Files::new();
        let mut forms = Vec::from_iter(pieces.iter().filter_map(|&piece| match piece {
            Piece::Form(index, unit) => Some((&self.library.ours.all[index], unit)),
            _ => None,
        }));
        forms.retain(|(form, _)| form.rule_name().is_none_or(|name| self.library.matcher(name).is_none()));
        self.drop_shadowed(&mut forms, &mut files);
        self.add_changes(pieces, &forms, &mut files)?;
        self.add_isle(&forms, &mut files);
        self.allow_lints(&forms, &mut files)?;
        self.add_rust(pieces, &mut files)?;
        Ok(files)
    }

    fn drop_shadowed(&self, forms: &mut Vec<(&Form, Unit)>, files: &mut Files) {
        let is_active = |shadow: &&Shadow| forms.iter().any(|(form, _)| form.rule_name() == Some(&shadow.rule));
        let active = Vec::from_iter(self.shadows.iter().filter(is_active).map(|shadow| &shadow.hidden));
        forms.retain(|(form, _)| {
            !active.iter().any(|hidden| (&hidden.file, &hidden.bytes) == (&form.file, &form.bytes))
        });
        let hidden: HashSet<String> = active.iter().map(|hidden| hidden.code()).collect();
        let subjects: BTreeSet<String> = self.shadows.iter().map(|shadow| shadow.hidden.subject()).collect();

        let upstream = &self.library.upstream;
        let rules = subjects.iter().flat_map(|subject| upstream.about(subject));
        let mut gone =
            BTreeSet::from_iter(rules.filter(|(_, form)| hidden.contains(&form.code())).map(|(index, _)| index));
        let names = Vec::from_iter(gone.iter().filter_map(|&index| upstream.all[index].rule_name()));
        let attributes = names.into_iter().flat_map(|name| upstream.about(name));
        gone.extend(attributes.filter(|(_, form)| form.text.starts_with("(attr rule ")).map(|(index, _)| index));
        for &index in gone.iter().rev() {
            let form = &upstream.all[index];
            let shares_comment =
                |other: &usize| upstream.all.get(*other).is_some_and(|other| other.comment == form.comment);
            let is_first = !shares_comment(&index.wrapping_sub(1));
            let all_go = (index..).take_while(shares_comment).all(|other| gone.contains(&other));
            let start = form.comment.as_ref().filter(|_| is_first && all_go).map_or(form.bytes.start, |(at, _)| *at);
            let text = self.base.open_in(files, &form.file);
            let leaves_gap = text[..start].ends_with("\n\n") && text[form.bytes.end..].starts_with("\n\n");
            text.replace_range(start..text.len().min(form.bytes.end + 1 + usize::from(leaves_gap)), "");
        }
    }

    fn add_changes(&self, pieces: &[Piece], forms: &[(&Form, Unit)], files: &mut Files) -> Result<()> {
        let is_used = |term: &str| forms.iter().any(|(form, unit)| *unit == Unit::X64 && form.text.contains(term));
        let all = self.library.changes.iter().enumerate();
        for (_, change) in all.filter(|(index, _)| pieces.contains(&Piece::Change(*index))) {
            change.apply(self.base, files, &is_used)?;
            settings::added_by(change).iter().try_for_each(|setting| setting.apply(self.base, files))?;
        }
        Ok(())
    }

    fn add_isle(&self, forms: &[(&Form, Unit)], files: &mut Files) {
        let mut homes = BTreeMap::<String, Vec<&Form>>::new();
        for &(form, unit) in forms {
            let is_own = !self.shared.contains(&(form.subject(), unit));
            let home = home_of_helper(form, unit, self.families.get(&form.file).filter(|_| is_own));
            homes.entry(home).or_default().push(form);
        }
        for (home, mut forms) in homes {
            let arrivals = Vec::from_iter(forms.iter().map(|form| form.file.clone()));
            forms.sort_by_cached_key(|form| (arrivals.iter().position(|file| *file == form.file), form.bytes.start));
            let is_home =
                |form: &Form| self.families.get(&form.file).map_or(!home.contains("/spec/"), |own| *own == home);
            let text = self.base.open_in(files, &home);
            // Only at the end do they split no group of upstream's, and put none of its rules under our banner.
            *text = format!(
                "{}\n{}",
                text.trim_end(),
                written(&forms, &self.library.ours, &self.library.upstream, is_home)
            );
        }
    }

    /// Upstream denies warnings, and ISLE's output has some for constructs that upstream's own rules do not use.
    fn allow_lints(&self, forms: &[(&Form, Unit)], files: &mut Files) -> Result<()> {
        let is_enum = |name: &str| {
            let mut definitions = self.library.ours.about(name).chain(self.library.upstream.about(name));
            definitions.any(|(_, form)| matches!(&form.def, Def::Type(Type { ty: TypeValue::Enum(..), .. })))
        };
        for &(form, unit) in forms.iter().filter(|(_, unit)| *unit != Unit::All) {
            let (lint, reason) = match &form.def {
                Def::Decl(decl) if decl.multi && is_enum(&decl.ret_ty.0) => {
                    ("unused_must_use", "ISLE clones a multi-constructor's enum in a statement of its own")
                }
                Def::Type(Type { ty: TypeValue::Enum(variants, _), .. }) if variants.len() == 1 => {
                    ("irrefutable_let_patterns", "ISLE matches an enum of one variant with `if let`")
                }
                _ => continue,
            };
            let path = context_file(unit).replace(".rs", "/generated_code.rs");
            let text = self.base.open_in(files, &path);
            if !text.contains(lint) {
                let at = text.find("\ninclude!(").with_context(|| format!("{path} has no `include!`"))?;
                text.insert_str(at, &format!("#![allow({lint}, reason = {reason:?})]\n"));
            }
        }
        Ok(())
    }

    fn add_rust(&self, pieces: &[Piece], files: &mut Files) -> Result<()> {
        let (mut declarations, mut imports, mut items) = (String::new(), BTreeSet::new(), String::new());
        for &piece in pieces {
            match piece {
                Piece::Module(index) => {
                    let module = &self.library.modules[index];
                    files.extend(module.files.iter().map(|&(path, text)| (in_codegen(path), text.to_owned())));
                    let root = self.base.open_in(files, &in_codegen(&format!("{}/mod.rs", module.folder)));
                    if root.is_empty() {
                        *root += modules::heading_of(module.folder);
                        declarations += &format!("mod {};\n", module.folder);
                    }
                    if self.library.awaits_users(index, pieces) {
                        *root += "#[allow(dead_code, reason = \"the changes that follow use it\")]\n";
                    }
                    *root += &format!("{}\n", module.declaration);
                }
                Piece::Glue(index, Unit::All) => {
                    imports.extend(self.library.glue[index].imports.iter().map(|line| format!("{line}\n")));
                    items += &format!("\n{}", self.library.glue[index].text);
                }
                Piece::Glue(index, unit) => {
                    let path = context_file(unit);
                    let text = self.base.open_in(files, &path);
                    let opening =
                        text.lines().find(|line| line.starts_with("impl") && line.contains("Context for IsleContext"));
                    let end =
                        opening.and_then(|line| text.find(line)).and_then(|at| Some(at + text[at..].find("\n}\n")?));
                    let end = end.with_context(|| format!("{path} has no `impl Context for IsleContext`"))?;
                    text.insert_str(end + 1, &format!("\n{}", self.library.glue[index].text));
                }
                Piece::Form(..) | Piece::Change(_) => {}
            }
        }
        if !items.is_empty() {
            let text = self.base.open_in(files, &in_codegen(&format!("{}.rs", glue::MODULE)));
            if text.is_empty() {
                *text = "//! What joins the analyses to the code that ISLE generates.\n\n".to_owned();
                declarations += &format!("mod {};\n", glue::MODULE);
            }
            imports.retain(|line| !text.contains(line));
            text.insert_str(text.find("\n\n").map_or(0, |end| end + 2), &String::from_iter(imports));
            *text += &items;
        }
        if !declarations.is_empty() {
            // rustfmt sorts them in among the private modules.
            let text = self.base.open_in(files, &in_codegen("lib.rs"));
            let at = text.find("\nmod opts;\n").context("the lib.rs of cranelift-codegen has no `mod opts;`")?;
            text.insert_str(at + 1, &declarations);
        }
        Ok(())
    }
}
