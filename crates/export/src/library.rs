//! All that can be exported, in pieces, and what each piece needs.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result};
use cranelift_isle::ast::Def;
use shiftfold::tooling::RULES;

use crate::base::{Base, CODEGEN};
use crate::changes::{self, RealChange};
use crate::isle::{Form, Forms, Unit, Use, aliases, specs};
use crate::rust::children;
use crate::rust::glue::{self, Glue};
use crate::rust::modules::{self, Module};
use crate::sources;
use crate::text::{goes_by, words};

/// Each holds an index into the list of its kind. What serves two units is a piece in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Piece {
    Form(usize, Unit),
    Glue(usize, Unit),
    Module(usize),
    Change(usize),
}

pub(crate) type Pieces = BTreeSet<Piece>;

pub(crate) struct Library {
    pub ours: Forms,
    pub upstream: Forms,
    pub modules: Vec<Module>,
    pub glue: Vec<Glue>,
    pub changes: Vec<RealChange>,
    /// The form of each of [`RULES`].
    rules: Vec<usize>,
    /// The module that matches each fold for which a rule only stands.
    matchers: HashMap<&'static str, usize>,
    unportable: HashSet<String>,
    known_needs: RefCell<HashMap<Piece, Rc<[Piece]>>>,
}

impl Library {
    pub fn read(base: &Base) -> Result<Self> {
        let glue = glue::read()?;
        let is_called = |term: &str| glue.iter().any(|item| item.tokens.contains(&format!("constructor_{term}")));
        let (ours, upstream) = (aliases::spelled_out(Forms::read(sources::isle()), is_called), Forms::of_base(base));
        let named: HashMap<_, _> = ours.all.iter().zip(0..).map(|(form, index)| (form.rule_name(), index)).collect();
        let form_of = |name| named.get(&Some(name)).copied().with_context(|| format!("cannot find the rule `{name}`"));
        let (changes, modules) = (changes::read(), modules::read()?);
        let matcher = |name| Some((name, modules.iter().position(|module| module.applies(name))?));
        Ok(Self {
            rules: RULES.iter().map(|rule| form_of(rule.name)).collect::<Result<_>>()?,
            unportable: ours.unportable(&upstream),
            matchers: RULES.iter().filter_map(|rule| matcher(rule.name)).collect(),
            known_needs: RefCell::default(),
            glue,
            ours,
            upstream,
            modules,
            changes,
        })
    }

    /// `rule` is an index into [`RULES`].
    pub fn rule(&self, rule: usize) -> Piece {
        Piece::Form(self.rules[rule], Unit::of(RULES[rule].file))
    }

    /// Whether a rule, or a helper of ours that it calls, uses `subsume`.
    pub fn subsumes(&self, rule: usize) -> bool {
        let pieces = self.closure([self.rule(rule)]);
        pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Form(form, _) if self.ours.all[*form].text.contains("(subsume ")))
    }

    /// The module that matches the fold for which the rule `name` only stands.
    pub fn matcher(&self, name: &str) -> Option<usize> {
        self.matchers.get(name).copied()
    }

    /// The rules that stand for the folds of a module.
    pub fn folds_of(&self, module: usize) -> Vec<usize> {
        (0..RULES.len()).filter(|&rule| self.matcher(RULES[rule].name) == Some(module)).collect()
    }

    /// Whether a module is a patch by itself: rules ask it. One that only modules use goes with the first of them.
    pub fn stands_alone(&self, module: usize) -> bool {
        self.askers(module).next().is_some()
    }

    /// The methods of ISLE's contexts that ask a module.
    fn askers(&self, module: usize) -> impl Iterator<Item = usize> {
        (0..self.glue.len()).filter(move |&method| {
            let unit = self.glue[method].context.map(|unit| if unit == Unit::All { Unit::Opt } else { unit });
            unit.is_some_and(|unit| self.is_asked_by(Piece::Glue(method, unit), module))
        })
    }

    /// Whether glue names a module, itself or through the items beside it and the hooks.
    fn is_asked_by(&self, glue: Piece, module: usize) -> bool {
        let direct = self.needs(glue);
        let through = direct.iter().filter(|piece| matches!(piece, Piece::Glue(_, Unit::All) | Piece::Change(_)));
        through
            .map(|&piece| self.needs(piece))
            .chain([direct.clone()])
            .any(|needs| needs.contains(&Piece::Module(module)))
    }

    /// Whether a module has an item that only what is outside `pieces` uses.
    pub fn awaits_users(&self, module: usize, pieces: &[Piece]) -> bool {
        let is_there = |method| [Unit::Opt, Unit::X64].iter().any(|&unit| pieces.contains(&Piece::Glue(method, unit)));
        if !self.askers(module).all(is_there) {
            return true;
        }
        let name = &self.modules[module].name;
        let used = HashSet::<&str>::from_iter(pieces.iter().flat_map(|&piece| match piece {
            Piece::Module(user) => children(name, &self.modules[user].tokens),
            Piece::Glue(user, _) => children(name, &self.glue[user].tokens),
            Piece::Change(user) => self.changes[user].words().collect(),
            Piece::Form(..) => Vec::new(),
        }));
        let mut named = self.modules.iter().flat_map(|user| children(name, &user.tokens));
        named.any(|item| item != ")" && !used.contains(item))
    }

    /// `roots` and all that they need.
    pub fn closure(&self, roots: impl IntoIterator<Item = Piece>) -> Pieces {
        let (mut found, mut pending) = (Pieces::new(), Vec::from_iter(roots));
        while let Some(piece) = pending.pop() {
            if found.insert(piece) {
                pending.extend(self.needs(piece).iter());
            }
        }
        found
    }

    /// A named rule for each term in `pieces` that would otherwise have none, or only a stub.
    pub fn missing_rules(&self, pieces: &Pieces) -> Vec<usize> {
        let bare = pieces.iter().filter_map(|&piece| {
            let Piece::Form(index, unit) = piece else { return None };
            let Def::Decl(decl) = &self.ours.all[index].def else { return None };
            let forms = || self.ours.ours(&decl.term.0, unit);
            let is_body =
                |form: &Form| matches!(form.def, Def::Rule(_) | Def::Extractor(_) | Def::Extern(_)) && !form.is_stub();
            let has_body = forms().any(|(other, form)| is_body(form) && pieces.contains(&self.form(other, unit)));
            forms().find_map(|(other, _)| self.rules.iter().position(|&form| form == other)).filter(|_| !has_body)
        });
        bare.collect()
    }

    fn needs(&self, piece: Piece) -> Rc<[Piece]> {
        if let Some(needs) = self.known_needs.borrow().get(&piece) {
            return needs.clone();
        }
        let needs = Rc::<[Piece]>::from(match piece {
            Piece::Form(index, unit) => self.needs_of_form(index, unit),
            Piece::Glue(index, unit) => self.needs_of_glue(index, unit),
            Piece::Module(index) => self.needs_of_module(index),
            Piece::Change(index) => self.needs_of_change(&self.changes[index]),
        });
        self.known_needs.borrow_mut().insert(piece, needs.clone());
        needs
    }

    fn needs_of_form(&self, index: usize, unit: Unit) -> Vec<Piece> {
        let form = &self.ours.all[index];
        if let Some(module) = form.rule_name().and_then(|name| self.matcher(name)) {
            return vec![Piece::Module(module)];
        }
        let mut needs = Vec::new();
        for (name, usage) in form.mentions() {
            needs.extend(self.forms(&name, usage, unit));
            if usage == Use::Constructor || name.contains('.') {
                needs.extend(self.changes_for(words(&name)));
            }
        }
        if let Some(method) = form.method() {
            needs.extend([method, &format!("{method}_returns")].into_iter().flat_map(|name| self.members(name, unit)));
        }
        if matches!(form.def, Def::Type(_)) {
            // A conversion is used without being named.
            let conversions =
                self.ours.all.iter().enumerate().filter(|(_, other)| matches!(other.def, Def::Converter(_)));
            let own = conversions.filter(|(_, other)| words(&other.text).any(|word| word == form.subject()));
            needs.extend(own.map(|(other, _)| self.form(other, unit)));
        }
        needs
    }

    fn needs_of_glue(&self, index: usize, unit: Unit) -> Vec<Piece> {
        let Glue { name, tokens, context, .. } = &self.glue[index];
        let accessed = Vec::from_iter(tokens.windows(2).filter(|pair| pair[0] == ".").map(|pair| pair[1].as_str()));
        let mut needs = self.modules_named(modules::named_in(tokens).into_iter());
        let hooks =
            (0..self.changes.len()).filter(|&at| self.changes[at].fields().any(|field| accessed.contains(&field)));
        needs.extend(hooks.map(Piece::Change));
        needs.extend(self.changes_for(tokens.iter().map(String::as_str)));

        let items =
            self.glue.iter().zip(0..).filter(|(other, _)| other.context.is_none() && tokens.contains(&other.name));
        needs.extend(items.map(|(_, other)| Piece::Glue(other, Unit::All)));
        let isle_unit = match context {
            Some(_) => unit,
            None if tokens.iter().any(|token| token == "opts") => Unit::Opt,
            None => Unit::X64,
        };
        for generated in children("generated_code", tokens) {
            needs.extend(match generated.strip_prefix("constructor_") {
                Some(term) => self.forms(term, Use::Constructor, isle_unit),
                None => self.forms(generated, Use::Declaration, isle_unit),
            });
        }
        if context.is_some() {
            let calls = tokens.windows(3).filter(|call| call[0] == "self" && call[1] == ".");
            needs.extend(calls.flat_map(|call| self.members(&call[2], unit)));
            // ISLE's trait has a method only if some term is declared with it.
            let terms = self.ours.all.iter().zip(0..).filter(|(form, _)| form.method() == Some(name));
            let terms = terms.filter(|(form, _)| [unit, Unit::All].contains(&Unit::of(&form.file)));
            needs.extend(terms.map(|(_, form)| self.form(form, unit)));
        }
        needs
    }

    /// A hook that adds a field waits for the glue that reads it, and that for the first rule that asks.
    fn needs_of_module(&self, index: usize) -> Vec<Piece> {
        let module = &self.modules[index];
        let mut needs = self.modules_named(modules::named_in(&module.tokens).into_iter());
        let is_hook =
            |change: &RealChange| change.triggers().contains(&&*module.name) && change.fields().next().is_none();
        needs.extend((0..self.changes.len()).filter(|&at| is_hook(&self.changes[at])).map(Piece::Change));
        needs
    }

    fn needs_of_change(&self, change: &RealChange) -> Vec<Piece> {
        let paths = change.code().filter(|_| change.folder == CODEGEN).flat_map(|line| line.split("crate::").skip(1));
        let mut needs = self.modules_named(paths.filter_map(|path| words(path).nth(1)));
        // A fix that mentions an instruction needs no other fix to that instruction.
        let is_groundwork = |piece: &Piece| matches!(piece, Piece::Change(at) if self.changes[*at].title().is_none());
        needs.extend(self.changes_for(change.words()).into_iter().filter(is_groundwork));
        // Changes with one title are one patch.
        let kin = self
            .changes
            .iter()
            .zip(0..)
            .filter(|(other, _)| other.title().is_some() && other.title() == change.title());
        needs.extend(kin.map(|(_, other)| Piece::Change(other)));
        needs
    }

    /// Our form at `index`, for a user in `unit`.
    fn form(&self, index: usize, unit: Unit) -> Piece {
        let form = &self.ours.all[index];
        match Unit::of(&form.file) {
            Unit::All if self.unportable.contains(&form.subject()) => Piece::Form(index, unit),
            own => Piece::Form(index, own),
        }
    }

    fn forms(&self, name: &str, usage: Use, unit: Unit) -> Vec<Piece> {
        let serving = self.ours.ours(name, unit).filter(|(_, form)| form.serves(usage));
        let exported =
            serving.filter(|(_, form)| !matches!(form.def, Def::Spec(_)) || specs::is_exported(&self.ours, form));
        exported.map(|(index, _)| self.form(index, unit)).collect()
    }

    fn members(&self, name: &str, unit: Unit) -> Vec<Piece> {
        let is_member =
            |item: &Glue| item.name == name && item.context.is_some_and(|own| [unit, Unit::All].contains(&own));
        (0..self.glue.len())
            .filter(|&index| is_member(&self.glue[index]))
            .map(|index| Piece::Glue(index, unit))
            .collect()
    }

    fn modules_named<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<Piece> {
        names.filter_map(|name| self.modules.iter().position(|module| module.name == name)).map(Piece::Module).collect()
    }

    /// A module's name is too common a word to count here. The module itself calls for its hooks.
    fn changes_for<'a>(&self, words: impl Iterator<Item = &'a str>) -> Vec<Piece> {
        let words = Vec::from_iter(words.filter(|word| self.modules.iter().all(|module| module.name != *word)));
        let is_called =
            |change: &RealChange| change.triggers().iter().any(|name| words.iter().any(|word| goes_by(word, name)));
        (0..self.changes.len()).filter(|&index| is_called(&self.changes[index])).map(Piece::Change).collect()
    }
}
