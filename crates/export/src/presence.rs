//! What a checkout has already, and what it has no room for.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use cranelift_isle::ast::Def;
use shiftfold::tooling::RULES;

use crate::base::{Base, Files, in_codegen};
use crate::isle::shapes::{Shape, shapes};
use crate::isle::{Form, Forms, Unit, check};
use crate::library::{Library, Piece, Pieces};
use crate::render::context_file;
use crate::rust::glue;
use crate::text::squeezed;

/// All of it is empty for the published source.
#[derive(Default)]
pub(crate) struct Presence {
    /// Each rule that the checkout has, and where.
    pub rules: BTreeMap<usize, String>,
    /// Each rule of which it has some cases, or the pattern, and a sentence on that.
    overlaps: BTreeMap<usize, String>,
    pub pieces: Pieces,
    /// Each piece that cannot be added, and why.
    obstacles: BTreeMap<Piece, String>,
}

impl Presence {
    pub fn of(base: &Base, library: &Library) -> Self {
        let mut presence = Self::default();
        if !base.is_checkout() {
            return presence;
        }
        let files = Vec::from_iter(check::published_files());
        let published = Forms::read(files.iter().map(|(path, text)| (path.as_str(), *text)));
        let roots = (0..RULES.len()).map(|rule| library.rule(rule));
        let roots = roots.chain((0..library.changes.len()).map(Piece::Change));
        for piece in library.closure(roots) {
            match status(piece, base, library, &published) {
                Ok(true) => drop(presence.pieces.insert(piece)),
                Ok(false) => {}
                Err(obstacle) => drop(presence.obstacles.insert(piece, obstacle)),
            }
        }
        presence.find_rules(base, library, &published);
        presence
    }

    /// A sentence for each of `rules` that the checkout has in part.
    pub fn overlaps(&self, rules: &[usize]) -> Vec<String> {
        let note = |&rule: &usize| {
            Some(format!("`{}` overlaps the checkout: {}.", RULES[rule].name, self.overlaps.get(&rule)?))
        };
        rules.iter().filter_map(note).collect()
    }

    /// Why `pieces` cannot be added, if so.
    pub fn obstacle(&self, pieces: &Pieces) -> Option<&String> {
        self.obstacles.iter().find(|(piece, _)| pieces.contains(piece)).map(|(_, obstacle)| obstacle)
    }

    /// Only rules that the published source lacks are compared. Ours add something to the others, if only a type.
    fn find_rules(&mut self, base: &Base, library: &Library, published: &Forms) {
        let old: HashSet<String> = published.all.iter().map(Form::code).collect();
        let is_new = |form: &&Form| matches!(form.def, Def::Rule(_)) && !old.contains(&form.code());
        let (ours, upstream) = (&library.ours, &library.upstream);
        let mut known = BTreeMap::<String, Vec<(&Form, BTreeSet<Shape>)>>::new();
        for (index, rule) in RULES.iter().enumerate() {
            let piece @ Piece::Form(form, unit) = library.rule(index) else { continue };
            if let Some(module) =
                library.matcher(rule.name).filter(|&module| self.pieces.contains(&Piece::Module(module)))
            {
                self.rules.insert(index, in_codegen(library.modules[module].root().0));
                continue;
            }
            let form = &ours.all[form];
            let theirs = known.entry(format!("{unit:?} {}", form.subject())).or_insert_with(|| {
                let new = upstream.upstreams(&form.subject(), unit).filter(is_new);
                new.map(|other| (other, shapes(other, unit, ours, upstream))).collect()
            });
            let place = |other: &Form| {
                format!("{}:{}", other.file, base.text(&other.file)[..other.bytes.start].matches('\n').count() + 1)
            };
            let own = shapes(form, unit, ours, upstream);
            let covering = |shape| theirs.iter().find(|(_, shapes)| shapes.iter().any(|other| other.covers(shape)));
            let covered = Vec::from_iter(own.iter().filter_map(covering));
            let namesake = theirs.iter().find(|(other, _)| other.rule_name() == Some(rule.name));
            if let Some((other, _)) = namesake.or(covered.first().copied().filter(|_| covered.len() == own.len())) {
                self.rules.insert(index, place(other));
                self.pieces.insert(piece);
            } else if let Some((other, _)) = covered.first() {
                let note = format!("{} has {} of its {} cases", place(other), covered.len(), own.len());
                self.overlaps.insert(index, note);
            } else if let Some((other, _)) = theirs.iter().find(|(_, shapes)| resemble(shapes, &own)) {
                self.overlaps.insert(index, format!("{} has the same pattern, so compare the two", place(other)));
            }
        }
    }
}

fn resemble(some: &BTreeSet<Shape>, others: &BTreeSet<Shape>) -> bool {
    some.iter().any(|shape| others.iter().any(|other| shape.resembles(other)))
}

/// Whether `base` has `piece`. An error says why it cannot get it.
fn status(piece: Piece, base: &Base, library: &Library, published: &Forms) -> Result<bool, String> {
    match piece {
        Piece::Form(index, unit) => status_of_form(&library.ours.all[index], unit, &library.upstream, published),
        Piece::Glue(index, unit) => {
            let item = &library.glue[index];
            Ok(if item.context.is_some() {
                let text = base.text(&context_file(unit));
                [format!("fn {}(", item.name), format!("type {} ", item.name)].iter().any(|start| text.contains(start))
            } else {
                let opening = item.text.lines().find(|line| !line.starts_with(['/', '#'])).unwrap_or_default();
                squeezed(base.text(&in_codegen(&format!("{}.rs", glue::MODULE)))).contains(&squeezed(opening))
            })
        }
        Piece::Module(index) => {
            let module = &library.modules[index];
            let (path, ours) = module.root();
            match base.text(&in_codegen(path)) {
                "" => Ok(false),
                theirs if theirs.lines().next() == ours.lines().next() => Ok(true),
                _ => Err(format!("the checkout has another module named `{}`", module.name)),
            }
        }
        Piece::Change(index) => {
            let change = &library.changes[index];
            if change.is_in(base) {
                return Ok(true);
            }
            let applied = change.apply(base, &mut Files::new(), &|_| true);
            applied.map(|()| false).map_err(|error| format!("{error}, which has changed ({})", change.change.reason))
        }
    }
}

fn status_of_form(form: &Form, unit: Unit, upstream: &Forms, published: &Forms) -> Result<bool, String> {
    let subject = form.subject();
    let theirs = Vec::from_iter(upstream.upstreams(&subject, unit));
    let same_kind =
        || theirs.iter().filter(|other| std::mem::discriminant(&other.def) == std::mem::discriminant(&form.def));
    if form.rule_name().is_none() && same_kind().next().is_some() {
        // A spec is exported in other words.
        let is_same = matches!(form.def, Def::Spec(_) | Def::SpecMacro(_))
            || same_kind().any(|other| other.code() == form.code());
        if is_same {
            return Ok(true);
        } else if form.declares() || same_kind().all(|other| other.rule_name().is_none()) && form.method().is_none() {
            return Err(format!("the checkout has another `{subject}`"));
        }
    }
    let declares = |forms: &Forms, name: &str| forms.upstreams(name, unit).any(Form::declares);
    match form.mentions().into_iter().find(|(name, _)| declares(published, name) && !declares(upstream, name)) {
        Some((name, _)) => Err(format!("the checkout no longer has `{name}`")),
        None => Ok(false),
    }
}
