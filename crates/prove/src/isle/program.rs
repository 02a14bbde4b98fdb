//! One compilation unit, checked and indexed.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use anyhow::{Result, anyhow};
use cranelift_isle::ast::{AttrKind, AttrTarget, Def, Expr, Ident, IfLet, Pattern, Rule, Spec, SpecExpr, SpecMacro};
use cranelift_isle::error::{Error, Errors};
use cranelift_isle::files::Files;
use cranelift_isle::lexer::{Lexer, Pos};
use cranelift_isle::sema::{BuiltinType, Fields, RuleId, Sym, Term, TermEnv, TermId, Type, TypeEnv, TypeId, Variant};
use cranelift_isle::{parser, trie_again};

use super::body::Body;

/// The terms that Cranelift calls. What their rules must do is built in.
pub(super) const ENTRY_POINTS: [&str; 4] = ["simplify", "simplify_skeleton", "lower", "lower_branch"];

/// An ISLE identifier.
pub(crate) type Name = &'static str;

/// Where in Cranelift a unit's rules run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    MidEnd,
    Lowering,
}

/// What a file contributes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// Cranelift's. Its specs know only scalars, so the models stand in for them.
    Upstream,
    /// Ours, or an edited copy that replaces it: rules and specs.
    Own,
    /// A user's, which the build has not seen.
    New,
    /// Spec macros alone.
    Macros,
    /// Specs alone, for upstream's terms.
    Contracts,
}

impl Role {
    fn is_own(self) -> bool {
        matches!(self, Self::Own | Self::New)
    }
}

#[derive(Clone)]
pub(super) struct Source {
    pub(super) name: String,
    pub(super) text: String,
    pub(super) role: Role,
}

#[derive(Clone, Copy)]
pub(crate) struct SpecTraits {
    /// It describes a Rust helper, and is not a contract.
    pub(crate) is_of_rust: bool,
    pub(crate) reads_lanes: bool,
    pub(crate) reads_floats: bool,
}

pub(crate) struct Program {
    pub(crate) stage: Stage,
    pub(crate) types: TypeEnv,
    pub(crate) terms: TermEnv,
    pub(super) files: Arc<Files>,
    roles: Vec<Role>,
    names: Vec<Name>,
    named: HashSet<RuleId>,
    bodies: HashMap<TermId, Body>,
    specs: HashMap<TermId, Spec>,
    traits: HashMap<Pos, SpecTraits>,
    macros: HashMap<String, SpecMacro>,
    /// For each term, one bit for each argument that it may sink.
    pub(super) sinking: OnceLock<HashMap<TermId, u64>>,
}

impl Program {
    pub(super) fn new(stage: Stage, sources: Vec<Source>) -> Result<Self> {
        let roles: Vec<_> = sources.iter().map(|source| source.role).collect();
        let files =
            Arc::new(Files::from_names_and_contents(sources.into_iter().map(|source| (source.name, source.text))));
        let explain = |errors| explain(errors, &files);

        let (mut defs, mut specs, mut macros) = (Vec::new(), Vec::new(), HashMap::new());
        let mut inlined = HashSet::new();
        for (file, &role) in roles.iter().enumerate() {
            for def in parse(&files, file)? {
                match (def, role) {
                    (Def::SpecMacro(def), _) => drop(macros.insert(def.name.0.clone(), def)),
                    (Def::Spec(spec), Role::Own | Role::New | Role::Contracts) => specs.push((spec, role)),
                    (Def::Attr(attr), Role::Own | Role::New) if attr.kinds.contains(&AttrKind::Chain) => {
                        if let AttrTarget::Term(term) = attr.target {
                            inlined.insert(term.0);
                        }
                    }
                    (Def::Rule(rule), Role::Own | Role::New) if rule.name.is_some() => {
                        defs.push(Def::Rule(with_switch(rule)))
                    }
                    (def, Role::Upstream | Role::Own | Role::New) => defs.push(def),
                    _ => {}
                }
            }
        }
        let mut types = TypeEnv::from_ast(&defs).map_err(explain)?;
        let terms = TermEnv::from_ast(&mut types, &defs, true).map_err(explain)?;
        let (rule_sets, mut errors) = trie_again::build(&terms);
        // A fold whose pattern contradicts itself has no way through the tree, and is reported so.
        let is_fold = |pos| {
            let root = terms.rules.iter().find(|rule| rule.pos == pos).map(|rule| &terms.terms[rule.root_term.index()]);
            root.is_some_and(|term| ENTRY_POINTS.contains(&types.syms[term.name.index()].as_str()))
        };
        errors.retain(|error| !matches!(error, Error::UnreachableError { span, .. } if is_fold(span.from)));
        if !errors.is_empty() {
            return Err(explain(errors));
        }

        let named: HashSet<Pos> = (defs.iter())
            .filter_map(|def| if let Def::Rule(rule) = def { rule.name.as_ref().map(|_| rule.pos) } else { None })
            .collect();
        let mut program = Self {
            stage,
            named: terms.rules.iter().filter(|rule| named.contains(&rule.pos)).map(|rule| rule.id).collect(),
            names: intern(&types.syms),
            bodies: rule_sets.into_iter().map(|(id, rules)| (id, Body::new(rules))).collect(),
            specs: HashMap::new(),
            traits: HashMap::new(),
            types,
            terms,
            files,
            roles,
            macros,
            sinking: OnceLock::new(),
        };
        for (spec, role) in specs {
            if !inlined.contains(&spec.term.0) {
                program.add_spec(spec, role)?;
            }
        }
        Ok(program)
    }

    fn add_spec(&mut self, spec: Spec, role: Role) -> Result<()> {
        let (name, place) = (&spec.term.0, self.place(spec.pos));
        let Some(term) = self.term_named(name) else {
            return match role {
                Role::Contracts => Ok(()),
                _ => Err(anyhow!("{place}: this spec is for `{name}`, which is not declared")),
            };
        };
        let (declared, given) = (term.arg_tys.len(), spec.args.len());
        if declared != given {
            return Err(anyhow!("{place}: `{name}` has {declared} arguments, its spec {given}"));
        }
        // What a term owes its callers is not for a later file to weaken.
        let has_known_callers = role == Role::New && self.roles[term.decl_pos.file] == Role::Own;
        if self.specs.contains_key(&term.id)
            || ENTRY_POINTS.contains(&name.as_str())
            || has_known_callers && term.has_internal_constructor()
        {
            return Ok(());
        }
        let (term, traits) = (
            term.id,
            SpecTraits {
                is_of_rust: !term.has_internal_constructor(),
                reads_lanes: self.reads_field(&spec, "lane"),
                reads_floats: self.reads_field(&spec, "is_float"),
            },
        );
        self.traits.insert(spec.pos, traits);
        self.specs.insert(term, spec);
        Ok(())
    }

    pub(crate) fn name(&self, sym: Sym) -> Name {
        self.names[sym.index()]
    }

    /// The name that a rule is given in its file. ISLE lends a term's only rule the term's name.
    pub(crate) fn rule_name(&self, rule: RuleId) -> Option<Name> {
        self.terms.rules[rule.index()].name.filter(|_| self.named.contains(&rule)).map(|name| self.name(name))
    }

    pub(crate) fn term(&self, id: TermId) -> &Term {
        &self.terms.terms[id.index()]
    }

    pub(crate) fn term_named(&self, name: &str) -> Option<&Term> {
        let ident = Ident(name.to_owned(), Pos::default());
        Some(self.term(self.terms.get_term_by_name(&self.types, &ident)?))
    }

    pub(crate) fn type_named(&self, name: &str) -> Option<TypeId> {
        self.types.get_type_by_name(&Ident(name.to_owned(), Pos::default()))
    }

    pub(crate) fn type_name(&self, id: TypeId) -> Name {
        match &self.types.types[id.index()] {
            Type::Builtin(BuiltinType::Bool) => "bool",
            Type::Builtin(BuiltinType::Int(int)) => int.name(),
            Type::Primitive(_, name, _) | Type::Enum { name, .. } | Type::Struct { name, .. } => self.name(*name),
        }
    }

    /// The variants of an enum. Other types have none.
    pub(crate) fn variants(&self, id: TypeId) -> &[Variant] {
        match &self.types.types[id.index()] {
            Type::Enum { variants, .. } => variants,
            _ => &[],
        }
    }

    /// The names and types of fields. Those of a tuple have empty names.
    pub(crate) fn fields(&self, fields: &Fields) -> Vec<(Name, TypeId)> {
        match fields {
            Fields::Struct(named) => named.fields.iter().map(|field| (self.name(field.name), field.ty)).collect(),
            _ => fields.types().into_iter().map(|ty| ("", ty)).collect(),
        }
    }

    /// The rules of a term that is written in ISLE.
    pub(crate) fn body(&self, term: TermId) -> Option<&Body> {
        self.bodies.get(&term)
    }

    pub(crate) fn spec(&self, term: TermId) -> Option<&Spec> {
        self.specs.get(&term)
    }

    /// Whether a user's file has a spec for another's term. Nothing holds that term's rules or callers to it.
    pub(crate) fn has_foreign_spec(&self, term: TermId) -> bool {
        self.spec(term).is_some_and(|spec| self.is_new(spec.pos) && !self.is_new(self.term(term).decl_pos))
    }

    pub(crate) fn traits(&self, spec: &Spec) -> SpecTraits {
        self.traits[&spec.pos]
    }

    /// Whether `spec`, or a macro in it, reads a field whose name starts with `prefix`.
    fn reads_field(&self, spec: &Spec, prefix: &str) -> bool {
        let mut pending = Vec::from_iter(spec.requires.iter().chain(&spec.matches).chain(&spec.provides));
        let mut expanded = HashSet::new();
        while let Some(expr) = pending.pop() {
            match expr {
                SpecExpr::Field { field, .. } if field.0.starts_with(prefix) => return true,
                SpecExpr::Field { x, .. } | SpecExpr::As { x, .. } | SpecExpr::Discriminator { x, .. } => {
                    pending.push(x)
                }
                SpecExpr::Op { args, .. } | SpecExpr::Enum { args, .. } => pending.extend(args),
                SpecExpr::Match { x, arms, .. } => pending.extend(arms.iter().map(|arm| &arm.body).chain([&**x])),
                SpecExpr::Let { defs, body, .. } => pending.extend(defs.iter().map(|def| &def.1).chain([&**body])),
                SpecExpr::With { body, .. } => pending.push(body),
                SpecExpr::Pair { l, r, .. } => pending.extend([&**l, &**r]),
                SpecExpr::Expand { name, args, .. } => {
                    let definition = self.macros.get(&name.0).filter(|_| expanded.insert(&name.0));
                    pending.extend(args.iter().chain(definition.map(|definition| &definition.body)));
                }
                _ => {}
            }
        }
        false
    }

    pub(crate) fn spec_macro(&self, name: &str) -> Option<&SpecMacro> {
        self.macros.get(name)
    }

    /// Whether `pos` is in a file of ours or of the user's.
    pub(crate) fn is_own(&self, pos: Pos) -> bool {
        self.roles[pos.file].is_own()
    }

    /// Whether `pos` is in a file that the build has not seen.
    pub(crate) fn is_new(&self, pos: Pos) -> bool {
        self.roles[pos.file] == Role::New
    }

    /// The names and texts of our files and the user's.
    pub(crate) fn own_files(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self.files.file_names.iter().zip(&self.files.file_texts).zip(&self.roles);
        files.filter(|(_, role)| role.is_own()).map(|((name, text), _)| (name.as_str(), text.as_str()))
    }

    pub(crate) fn file(&self, pos: Pos) -> &str {
        &self.files.file_names[pos.file]
    }

    pub(crate) fn line(&self, pos: Pos) -> usize {
        self.files.file_line_maps[pos.file].line(pos.offset) + 1
    }

    pub(crate) fn place(&self, pos: Pos) -> String {
        format!("{}:{}", self.file(pos), self.line(pos))
    }
}

/// The build adds this test to each named rule, and it bears on the order of the others.
fn with_switch(mut rule: Rule) -> Rule {
    let pos = rule.pos;
    let args = vec![Expr::ConstInt { val: (pos.file as i128) << 32 | pos.offset as i128, pos }];
    let expr = Expr::Term { sym: Ident("rule_enabled".into(), pos), args, pos };
    rule.iflets.push(IfLet { pattern: Pattern::ConstBool { val: true, pos }, expr, pos });
    rule
}

pub(super) fn parse(files: &Arc<Files>, file: usize) -> Result<Vec<Def>> {
    Lexer::new(file, &files.file_texts[file]).and_then(parser::parse).map_err(|error| explain(vec![error], files))
}

fn explain(errors: Vec<Error>, files: &Arc<Files>) -> anyhow::Error {
    let text = Errors::new(errors, Arc::clone(files)).to_string();
    let text = anstream::adapter::strip_str(&text).to_string();
    anyhow!("{}", text.trim_start_matches("error: ").trim_end())
}

/// Each distinct identifier is kept once for the life of the process, so that values copy freely.
fn intern(symbols: &[String]) -> Vec<Name> {
    static NAMES: LazyLock<Mutex<HashSet<Name>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock().expect("interning does not panic");
    let intern = |symbol: &String| {
        names.get(symbol.as_str()).copied().unwrap_or_else(|| {
            let name: Name = symbol.clone().leak();
            names.insert(name);
            name
        })
    };
    symbols.iter().map(intern).collect()
}
