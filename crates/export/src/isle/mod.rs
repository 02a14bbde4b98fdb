//! Our ISLE and upstream's, form by form.

pub(crate) mod aliases;
pub(crate) mod check;
mod forms;
pub(crate) mod placement;
pub(crate) mod priorities;
pub(crate) mod shapes;
pub(crate) mod specs;
pub(crate) mod verifier;

use std::collections::{HashMap, HashSet};

use cranelift_isle::ast::Def;

use crate::base::{Base, in_codegen};
pub(crate) use forms::{Form, Use};

/// Which of upstream's compilations a form goes into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Unit {
    Opt,
    X64,
    /// The prelude of the mid-end and of every back end.
    All,
}

impl Unit {
    /// Of one of our files.
    pub fn of(path: &str) -> Self {
        match path.trim_start_matches("isle/").split('/').next() {
            Some("opt") => Self::Opt,
            Some("x64") => Self::X64,
            _ => Self::All,
        }
    }

    /// Whether a file of upstream's is compiled together with this unit's forms.
    fn sees(self, path: &str) -> bool {
        let name = path.rsplit_once("/src/").map_or(path, |(_, name)| name);
        let in_opt = name.starts_with("opts/") || ["prelude_opt.isle", "spec/opt.isle"].contains(&name);
        let is_common = name == "prelude.isle" || name.starts_with("spec/") && !in_opt;
        match self {
            Self::Opt => in_opt || is_common,
            Self::X64 => is_common || name == "prelude_lower.isle" || name.starts_with("isa/x64/"),
            Self::All => true,
        }
    }
}

/// Forms, indexed by their subject.
pub(crate) struct Forms {
    pub all: Vec<Form>,
    by_subject: HashMap<String, Vec<usize>>,
}

impl Forms {
    pub fn read<'a>(files: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        Self::new(files.flat_map(|(path, text)| forms::split(path, text)).collect())
    }

    fn new(all: Vec<Form>) -> Self {
        let mut by_subject = HashMap::<_, Vec<_>>::new();
        for (index, form) in all.iter().enumerate() {
            by_subject.entry(form.subject()).or_default().push(index);
        }
        Self { all, by_subject }
    }

    pub fn of_base(base: &Base) -> Self {
        let files = base.files.iter().filter(|(path, _)| path.ends_with(".isle"));
        Self::read(files.map(|(path, text)| (path.as_str(), text.as_str())))
    }

    pub fn about(&self, subject: &str) -> impl Iterator<Item = (usize, &Form)> + use<'_> {
        self.by_subject.get(subject).into_iter().flatten().map(|&index| (index, &self.all[index]))
    }

    /// Those of our forms on `subject` that a form of `unit` can refer to.
    pub fn ours(&self, subject: &str, unit: Unit) -> impl Iterator<Item = (usize, &Form)> + use<'_> {
        self.about(subject).filter(move |(_, form)| [unit, Unit::All].contains(&Unit::of(&form.file)))
    }

    /// Those of upstream's forms on `subject` that are compiled with `unit`.
    pub fn upstreams(&self, subject: &str, unit: Unit) -> impl Iterator<Item = &Form> + use<'_> {
        self.about(subject).map(|(_, form)| form).filter(move |form| unit.sees(&form.file))
    }

    /// The terms of our prelude that must stay out of upstream's, which every back end compiles.
    ///
    /// Such a term rests on Rust, or on a term that only some back ends have, or one of them has its name.
    pub fn unportable(&self, upstream: &Self) -> HashSet<String> {
        let preludes = [in_codegen("prelude.isle"), in_codegen("prelude_lower.isle")];
        let homes = |name: &str| {
            let declarations = upstream.about(name).filter(|(_, form)| form.declares());
            Vec::from_iter(declarations.map(|(_, form)| form.file.to_string()))
        };
        let prelude = Vec::from_iter(self.all.iter().filter(|form| Unit::of(&form.file) == Unit::All));
        // ISLE names a term's only rule after the term, and no two rules may have one name.
        let rule_names = HashSet::<&str>::from_iter(upstream.all.iter().filter_map(Form::rule_name));
        let subjects = prelude.iter().map(|form| form.subject());
        let mut found = HashSet::from_iter(subjects.filter(|subject| rule_names.contains(&**subject)));
        loop {
            let is_local = |name: &str| {
                let homes = homes(name);
                found.contains(name) || !homes.is_empty() && !homes.iter().any(|home| preludes.contains(home))
            };
            let next = prelude.iter().filter(|form| !found.contains(&form.subject())).find(|form| match form.def {
                Def::Extern(_) | Def::SpecMacro(_) => true,
                Def::Spec(_) => specs::is_exported(self, form),
                _ => form.mentions().iter().any(|(name, _)| is_local(name)),
            });
            match next {
                Some(form) => found.insert(form.subject()),
                None => return found,
            };
        }
    }
}
