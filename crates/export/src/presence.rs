//! What the base has already, and what it has no room for.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use cranelift_isle::ast::Def;
use shiftfold::tooling::{RULES, SERIES};

use crate::base::{Base, Files, in_codegen};
use crate::isle::shapes::{Shape, shapes};
use crate::isle::{Form, Forms, Unit, check};
use crate::library::{Library, Piece, Pieces};
use crate::render::context_file;
use crate::rust::glue;
use crate::text::squeezed;

#[derive(Default)]
pub(crate) struct Presence {
    /// Each rule that it has, and a sentence on that.
    pub rules: BTreeMap<usize, String>,
    /// Each rule of which it has some cases, or the pattern.
    overlaps: BTreeMap<usize, Overlap>,
    pub pieces: Pieces,
    /// Each piece that cannot be added, and why.
    obstacles: BTreeMap<Piece, String>,
}

pub(crate) struct Overlap {
    pub note: String,
    /// Whether upstream's rule is newer than the release that ours is known to add something to.
    pub is_new: bool,
}

impl Presence {
    pub fn of(base: &Base, library: &Library) -> Self {
        let mut presence = Self::default();
        let files = Vec::from_iter(check::published_files());
        let published = Forms::read(files.iter().map(|(path, text)| (path.as_str(), *text)));
        let roots = (0..RULES.len()).map(|rule| library.rule(rule));
        let roots = roots.chain((0..library.changes.len()).map(Piece::Change));
        for piece in library.closure(roots) {
            let is_needless = matches!(piece, Piece::Change(at) if library.changes[at].is_needless());
            match if base.is_checkout() { status(piece, base, library, &published) } else { Ok(is_needless) } {
                Ok(true) => drop(presence.pieces.insert(piece)),
                Ok(false) => {}
                Err(obstacle) => drop(presence.obstacles.insert(piece, obstacle)),
            }
        }
        presence.find_rules(base, library, &published);
        presence
    }

    /// For each of `rules` that the base has in part.
    pub fn overlaps(&self, rules: &[usize]) -> impl Iterator<Item = &Overlap> {
        rules.iter().filter_map(|rule| self.overlaps.get(rule))
    }

    /// Why `pieces` cannot be added, if so.
    pub fn obstacle(&self, pieces: &Pieces) -> Option<&String> {
        self.obstacles.iter().find(|(piece, _)| pieces.contains(piece)).map(|(_, obstacle)| obstacle)
    }

    /// A rule of the published source never displaces ours: the tests show that ours adds something, if only a type.
    fn find_rules(&mut self, base: &Base, library: &Library, published: &Forms) {
        let old: HashSet<String> = published.all.iter().map(Form::code).collect();
        let (ours, upstream) = (&library.ours, &library.upstream);
        let mut known = BTreeMap::<String, Vec<Theirs>>::new();
        for (index, rule) in RULES.iter().enumerate() {
            let piece @ Piece::Form(form, unit) = library.rule(index) else { continue };
            if rule.is_upstreams() {
                self.rules.insert(index, format!("Cranelift 0.{SERIES} has it"));
                continue;
            }
            let has_it_at = |place: &str| format!("the checkout has it at {place}");
            if let Some(module) =
                library.matcher(rule.name).filter(|&module| self.pieces.contains(&Piece::Module(module)))
            {
                self.rules.insert(index, has_it_at(&in_codegen(library.modules[module].root().0)));
                continue;
            }
            let form = &ours.all[form];
            let theirs = known.entry(format!("{unit:?} {}", form.subject())).or_insert_with(|| {
                let mut rules = Vec::from_iter(upstream.upstreams(&form.subject(), unit).map(|form| Theirs {
                    name: form.rule_name(),
                    place: format!("{}:{}", form.file, base.text(&form.file)[..form.bytes.start].lines().count() + 1),
                    shapes: shapes(form, unit, ours, upstream),
                    is_new: base.is_checkout() && !old.contains(&form.code()),
                }));
                rules.sort_by_key(|other| !other.is_new);
                rules
            });
            let own = shapes(form, unit, ours, upstream);
            let covering = |shape| theirs.iter().find(|other| other.shapes.iter().any(|other| other.covers(shape)));
            let covered = Vec::from_iter(own.iter().filter_map(covering));
            let is_whole = covered.len() == own.len() && covered.iter().all(|other| other.is_new);
            let namesake = theirs.iter().find(|other| other.name == Some(rule.name));
            let mut overlap = |other: &Theirs, what: &str| {
                let note = format!("`{}` overlaps upstream: {} {what}.", rule.name, other.place);
                self.overlaps.insert(index, Overlap { note, is_new: other.is_new });
            };
            if let Some(other) = namesake.or(covered.first().copied().filter(|_| is_whole)) {
                self.rules.insert(index, has_it_at(&other.place));
                self.pieces.insert(piece);
            } else if let Some(other) = covered.iter().min_by_key(|other| !other.is_new) {
                overlap(other, &format!("and its like have {} of its {} cases, types aside", covered.len(), own.len()));
            } else if let Some(other) = theirs.iter().find(|other| resemble(&other.shapes, &own)) {
                overlap(other, "has the same pattern, so compare the two");
            }
        }
    }
}

/// A rule of upstream's.
struct Theirs<'a> {
    name: Option<&'a str>,
    place: String,
    shapes: BTreeSet<Shape>,
    /// Whether the published source lacks it.
    is_new: bool,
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
            applied
                .map(|()| false)
                .map_err(|error| format!("{error}; see whether this still holds: {}", change.change.reason))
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
