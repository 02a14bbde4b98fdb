//! Follows a term's decision tree.

use rustc_hash::FxHashMap;

use cranelift_isle::lexer::Pos;
use cranelift_isle::sema::{self, TypeId};
use cranelift_isle::serialize::{Block, ControlFlow};
use cranelift_isle::trie_again::{Binding, BindingId, Constraint};
use shiftfold_semantics::Term;

use super::fresh::width_of;
use super::typing::type_constant;
use super::{Run, Step, Stop, Val, unsupported};
use crate::isle::{Body, Check, Name, Route};

/// One call of a term that is written in ISLE.
pub(crate) struct Frame {
    pub(crate) args: Vec<Val>,
    pub(crate) values: FxHashMap<BindingId, Val>,
    /// A rule matched but was switched off, so it is no fault if no other does.
    pub(super) passed_over: bool,
}

impl Frame {
    pub(crate) fn new(args: Vec<Val>) -> Self {
        Self { args, values: FxHashMap::default(), passed_over: false }
    }
}

/// What becomes of a run in which a test fails.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnFailure {
    /// It is of no interest.
    Abandon,
    /// It tries other rules.
    Continue,
}

impl<'a> Run<'a> {
    /// Runs one rule in the current frame, whatever other rules would do.
    pub(crate) fn follow(&mut self, body: &'a Body, route: &Route) -> Step<Val> {
        for (bindings, check) in &route.steps {
            self.bind(body, bindings)?;
            let passes = match *check {
                Check::Is(source, is) => self.test(body, source, is, OnFailure::Abandon)?,
                Check::Equal(a, b) => self.test_equal(body, a, b, OnFailure::Abandon)?,
                Check::Each(result) => self.eval(body, result).map(|_| true)?,
                Check::Return(result) => return self.eval(body, result),
            };
            if !passes {
                return Err(Stop::NoMatch);
            }
        }
        unreachable!("a route ends in a result")
    }

    /// Finds the first rule under `block` that matches and that `accept` takes, and returns what
    /// is left to evaluate of it.
    pub(crate) fn search(
        &mut self,
        body: &'a Body,
        block: &'a Block,
        accept: fn(&mut Self, &Body, Pos) -> bool,
    ) -> Step<Option<(&'a [BindingId], BindingId)>> {
        for step in &block.steps {
            let mut inner = None;
            match &step.check {
                ControlFlow::Return { pos, result } if accept(self, body, *pos) => {
                    return Ok(Some((&step.bind_order, *result)));
                }
                ControlFlow::Return { .. } => {}
                ControlFlow::Match { source, arms } => {
                    self.bind(body, &step.bind_order)?;
                    for arm in arms {
                        if self.test(body, *source, arm.constraint, OnFailure::Continue)? {
                            inner = Some(&arm.body);
                            break;
                        }
                    }
                }
                ControlFlow::Equal { a, b, body: then } => {
                    self.bind(body, &step.bind_order)?;
                    inner = self.test_equal(body, *a, *b, OnFailure::Continue)?.then_some(then);
                }
                ControlFlow::Loop { .. } => unreachable!("only a multi term loops"),
            }
            if let Some(inner) = inner
                && let Some(found) = self.search(body, inner, accept)?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    pub(super) fn bind(&mut self, body: &'a Body, bindings: &[BindingId]) -> Step<()> {
        bindings.iter().try_for_each(|&binding| self.eval(body, binding).map(drop))
    }

    pub(super) fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a term is running")
    }

    pub(crate) fn eval(&mut self, body: &'a Body, id: BindingId) -> Step<Val> {
        if let Some(value) = self.frame().values.get(&id) {
            return Ok(value.clone());
        }
        let program = self.program;
        let binding = &body.rules.bindings[id.index()];
        let sources = binding.sources().iter().map(|&source| self.eval(body, source));
        let mut sources = sources.collect::<Step<Vec<_>>>()?;
        let with_names =
            |fields, values: Vec<Val>| program.fields(fields).into_iter().map(|(name, _)| name).zip(values).collect();
        let value = match binding {
            Binding::ConstBool { val, .. } => Val::Bits(Term::bool(*val)),
            Binding::ConstInt { val, ty } => Val::Bits(self.literal(*val, *ty)?),
            Binding::ConstPrim { val } => {
                let name = program.name(*val);
                let Some(ty) = type_constant(name) else {
                    return unsupported(format!("the constant `${name}` has no model"));
                };
                Val::Type(self.types.among([ty]))
            }
            Binding::Argument { index } => self.frame().args[index.index()].clone(),
            Binding::Extractor { term, .. }
                if body.tells_parameters_apart(program, *term) && self.is_parameter(sources[0].value()?) =>
            {
                Val::option(None)
            }
            Binding::Extractor { term, .. } => self.extract(*term, sources.remove(0))?,
            Binding::Constructor { term, .. } => self.construct(*term, sources)?,
            // A multi term has already chosen one of its results.
            Binding::Iterator { .. } => sources.remove(0),
            Binding::MakeVariant { ty, variant, .. } => {
                let variant = program.types.get_variant(*ty, *variant);
                Val::Variant(program.name(variant.name), with_names(&variant.fields, sources))
            }
            Binding::MakeStruct { ty, .. } => match &program.types.types[ty.index()] {
                sema::Type::Struct { fields, .. } => Val::Variant("", with_names(fields, sources)),
                _ => unreachable!("ISLE has checked the type"),
            },
            Binding::MatchVariant { field, .. } | Binding::ExtractStruct { field, .. } => {
                let data = match &sources[0] {
                    Val::Node(node) => &self.graph[*node].data,
                    other => other,
                };
                let Val::Variant(_, fields) = data else { unreachable!("it has been matched") };
                fields[field.index()].1.clone()
            }
            Binding::MakeSome { .. } => Val::option(sources.pop()),
            Binding::MatchSome { .. } => match &sources[0] {
                Val::Maybe(is_some, value) if self.branch(*is_some) => Val::clone(value),
                _ => return Err(Stop::NoResult),
            },
            Binding::MatchTuple { field, .. } => sources[0].parts()?[field.index()].clone(),
        };
        self.frame().values.insert(id, value.clone());
        Ok(value)
    }

    fn literal(&self, value: i128, ty: TypeId) -> Step<Term> {
        let name = self.program.type_name(ty);
        match width_of(name) {
            Some(width) => Ok(Term::signed(width, value)),
            None => unsupported(format!("literals of type `{name}` have no model")),
        }
    }

    fn test(&mut self, body: &'a Body, source: BindingId, constraint: Constraint, on_failure: OnFailure) -> Step<bool> {
        let mut value = self.eval(body, source)?;
        let condition = match constraint {
            Constraint::Struct { .. } => return Ok(true),
            Constraint::ConstBool { val, .. } => value.bits()?.equals(Term::bool(val)),
            Constraint::ConstInt { val, ty } => value.bits()?.equals(self.literal(val, ty)?),
            Constraint::Some => match value {
                Val::Maybe(is_some, _) => is_some,
                _ => unreachable!("a partial term gives a `Maybe`"),
            },
            Constraint::ConstPrim { val } => {
                let constant = type_constant(self.program.name(val));
                return self.types.split(self.trail, value.ty()?, |ty| Some(ty) == constant);
            }
            Constraint::Variant { ty, variant, .. } => {
                if let Val::Address(address) = value {
                    value = self.spell_out(address, ty)?;
                    self.frame().values.insert(source, value.clone());
                }
                if !self.tries_every_condition
                    && self.program.type_name(ty) == "CondResult"
                    && body.rules.rules.iter().any(|rule| self.program.is_own(rule.pos))
                {
                    return Err(Stop::InspectsCondition);
                }
                let variant = self.program.types.get_variant(ty, variant);
                return match value {
                    Val::Node(node) => self.has_format(node, variant, on_failure),
                    _ => self.is_variant(&value, self.program.name(variant.name)),
                };
            }
        };
        self.test_condition(condition, on_failure)
    }

    fn test_condition(&mut self, condition: Term, on_failure: OnFailure) -> Step<bool> {
        match on_failure {
            OnFailure::Abandon => self.path.assume(condition).map(|()| true),
            OnFailure::Continue => Ok(self.branch(condition)),
        }
    }

    pub(crate) fn is_variant(&mut self, value: &Val, name: &str) -> Step<bool> {
        match value {
            Val::Variant(actual, _) => Ok(*actual == name),
            Val::Member(member) => self.members.split(self.trail, *member, |other| other == name),
            _ => unsupported(format!("a match on `{name}` has no model")),
        }
    }

    /// Which member of its enum `value` is.
    pub(crate) fn variant_name(&mut self, value: &Val) -> Step<Name> {
        match value {
            Val::Variant(name, _) => Ok(name),
            Val::Member(member) => Ok(self.members.decide(self.trail, *member)),
            _ => unsupported("a term that should give an enum has no model"),
        }
    }

    fn test_equal(&mut self, body: &'a Body, a: BindingId, b: BindingId, on_failure: OnFailure) -> Step<bool> {
        let (a, b) = (self.eval(body, a)?, self.eval(body, b)?);
        self.are_equal(&a, &b, on_failure)
    }

    pub(crate) fn are_equal(&mut self, a: &Val, b: &Val, on_failure: OnFailure) -> Step<bool> {
        let insist = on_failure == OnFailure::Abandon;
        match (a, b) {
            _ if self.are_same(a, b) => Ok(true),
            (Val::Bits(a), Val::Bits(b)) if insist => self.path.equate(*a, *b).map(|()| true),
            (Val::Bits(a), Val::Bits(b)) => Ok(self.branch(a.equals(*b))),
            (Val::Type(a), Val::Type(b)) if insist => self.types.unify(*a, *b).map(|()| true),
            (Val::Type(a), Val::Type(b)) => {
                let a = self.concrete(*a)?;
                self.types.split(self.trail, *b, |b| a == b)
            }
            (Val::Member(a), Val::Member(b)) if insist => self.members.unify(*a, *b).map(|()| true),
            (Val::Value(a), Val::Value(b)) => self.are_one_value(*a, *b, on_failure),
            (Val::Variant(name, left), Val::Variant(other, right)) => {
                let mut equal = name == other;
                for ((_, a), (_, b)) in left.iter().zip(right.iter()) {
                    equal = equal && self.are_equal(a, b, on_failure)?;
                }
                Ok(equal)
            }
            (known, member @ Val::Member(_)) | (member @ Val::Member(_), known) => {
                let name = self.variant_name(known)?;
                self.is_variant(member, name)
            }
            _ => unsupported("a variable is matched twice, and its type has no model of equality"),
        }
    }

    /// Whether the two are equal whatever is chosen later.
    pub(crate) fn are_same(&self, a: &Val, b: &Val) -> bool {
        match (a, b) {
            (Val::Type(a), Val::Type(b)) => self.types.are_same(*a, *b),
            (Val::Member(a), Val::Member(b)) => self.members.are_same(*a, *b),
            (Val::Value(a), Val::Value(b)) => self.graph.find(*a) == self.graph.find(*b),
            (Val::Variant(name, a), Val::Variant(other, b)) => {
                name == other && a.iter().zip(b.iter()).all(|(a, b)| self.are_same(&a.1, &b.1))
            }
            _ => a == b,
        }
    }
}
