//! Evaluates the forms of a spec: variables, binders, macros and conditionals.

use std::rc::Rc;

use cranelift_isle::ast::{Arm, Ident, Spec, SpecExpr, SpecOp};
use cranelift_isle::lexer::Pos;
use shiftfold_semantics::Term;

use super::Item;
use crate::run::{Run, Step, Stop, Val, unsupported};

#[derive(Clone)]
pub(super) struct Scope<'a>(Vec<(&'a str, Item)>);

impl<'a> Scope<'a> {
    pub(super) fn new(spec: &'a Spec, args: &[Val], result: Option<&Val>) -> Self {
        let named = spec.args.iter().map(|name| name.0.as_str()).zip(args);
        let named = named.chain(result.map(|result| ("result", result)));
        Self(named.map(|(name, value)| (name, Item::from(value))).collect())
    }

    fn with(&self, bindings: impl IntoIterator<Item = (&'a Ident, Item)>) -> Self {
        let bindings = bindings.into_iter().map(|(name, item)| (name.0.as_str(), item));
        Self(self.0.iter().cloned().chain(bindings).collect())
    }
}

impl<'a> Run<'a> {
    /// The conjunction. What follows a plainly false part is not evaluated, and may be ill-sorted.
    pub(super) fn all_hold(&mut self, parts: &'a [SpecExpr], scope: &Scope<'a>) -> Step<Term> {
        let mut all = Term::bool(true);
        for part in parts {
            if all.as_bool() != Some(false) {
                all = all & self.condition(part, scope)?;
            }
        }
        Ok(all)
    }

    fn condition(&mut self, expr: &'a SpecExpr, scope: &Scope<'a>) -> Step<Term> {
        let item = self.item(expr, scope)?;
        self.term_of(&item, Some(1)).map_err(|stop| self.locate(stop, expr.pos()))
    }

    pub(super) fn item(&mut self, expr: &'a SpecExpr, scope: &Scope<'a>) -> Step<Item> {
        self.form(expr, scope).map_err(|stop| self.locate(stop, expr.pos()))
    }

    /// Adds the place of the innermost expression to a complaint about a spec.
    pub(super) fn locate(&self, stop: Stop, pos: Pos) -> Stop {
        match stop {
            Stop::Unsupported(what) if !what.starts_with("the spec at ") => {
                Stop::Unsupported(format!("the spec at {}: {what}", self.program.place(pos)))
            }
            other => other,
        }
    }

    fn form(&mut self, expr: &'a SpecExpr, scope: &Scope<'a>) -> Step<Item> {
        Ok(match expr {
            SpecExpr::ConstInt { val, .. } => Item::Int(*val),
            SpecExpr::ConstBitVec { val, width, .. } => Item::Bits(Term::constant(*width as u32, *val)),
            SpecExpr::ConstBool { val, .. } => Item::Bits(Term::bool(*val)),
            SpecExpr::Var { var, .. } => match scope.0.iter().rfind(|(name, _)| *name == var.0) {
                Some((_, item)) => item.clone(),
                None => return unsupported(format!("`{}` is not defined here", var.0)),
            },
            SpecExpr::As { x, .. } => self.item(x, scope)?,
            SpecExpr::Field { field, x, .. } => {
                let owner = self.isle_value(x, scope)?;
                self.view_field(&owner, &field.0)?
            }
            SpecExpr::Discriminator { variant, x, .. } => {
                let value = self.isle_value(x, scope)?;
                Item::Bits(Term::bool(self.is_variant(&value, &variant.0)?))
            }
            SpecExpr::Match { x, arms, .. } => {
                let value = self.isle_value(x, scope)?;
                self.match_arms(&value, arms, scope)?
            }
            SpecExpr::Let { defs, body, .. } => {
                let mut scope = scope.clone();
                for (name, value) in defs {
                    let item = self.item(value, &scope)?;
                    scope.0.push((&name.0, item));
                }
                self.item(body, &scope)?
            }
            SpecExpr::With { decls, body, .. } => {
                self.item(body, &scope.with(decls.iter().map(|name| (name, Item::Some(Rc::default())))))?
            }
            SpecExpr::Expand { name, args, .. } => {
                let (body, scope) = self.expand(name, args, scope)?;
                self.item(body, &scope)?
            }
            SpecExpr::Enum { name, variant, args, .. } => self.enum_value(name, variant, args, scope)?,
            SpecExpr::Op { op, args, .. } => self.lazy_operator(op, args, scope)?,
            _ => return unsupported("`struct`, inline `macro` and maps over lanes are not supported"),
        })
    }

    fn isle_value(&mut self, expr: &'a SpecExpr, scope: &Scope<'a>) -> Step<Val> {
        match self.item(expr, scope)? {
            Item::Isle(value) => Ok(value),
            Item::Bits(bits) => Ok(Val::Bits(bits)),
            _ => unsupported("a number has no fields or variants"),
        }
    }

    pub(super) fn expand(
        &mut self,
        name: &Ident,
        args: &'a [SpecExpr],
        scope: &Scope<'a>,
    ) -> Step<(&'a SpecExpr, Scope<'a>)> {
        let Some(definition) = self.program.spec_macro(&name.0).filter(|m| m.params.len() == args.len()) else {
            return unsupported(format!("no macro `{}` takes {} arguments", name.0, args.len()));
        };
        let args = args.iter().map(|arg| self.item(arg, scope)).collect::<Step<Vec<_>>>()?;
        Ok((&definition.body, Scope(Vec::new()).with(definition.params.iter().zip(args))))
    }

    fn match_arms(&mut self, value: &Val, arms: &'a [Arm], scope: &Scope<'a>) -> Step<Item> {
        for arm in arms {
            if self.is_variant(value, &arm.variant.0)? {
                let fields = if let Val::Variant(_, fields) = value { &fields[..] } else { &[] };
                let bound = arm.args.iter().zip(fields).map(|(name, (_, field))| (name, Item::from(field)));
                return self.item(&arm.body, &scope.with(bound));
            }
        }
        unsupported(format!("the `match` has no arm for `{}`", self.variant_name(value)?))
    }

    fn enum_value(&mut self, ty: &Ident, name: &Ident, args: &'a [SpecExpr], scope: &Scope<'a>) -> Step<Item> {
        let program = self.program;
        let variants = program.type_named(&ty.0).map_or(&[][..], |ty| program.variants(ty));
        let Some(variant) = variants.iter().find(|variant| program.name(variant.name) == name.0) else {
            return unsupported(format!("there is no `{}.{}`", ty.0, name.0));
        };
        let fields = program.fields(&variant.fields).into_iter().zip(args);
        let fields = fields.map(|((name, _), arg)| Ok((name, self.isle_value(arg, scope)?)));
        Ok(Item::Isle(Val::Variant(program.name(variant.name), fields.collect::<Step<_>>()?)))
    }

    /// The operators that skip an operand once a width or a type has decided the result.
    fn lazy_operator(&mut self, op: &SpecOp, args: &'a [SpecExpr], scope: &Scope<'a>) -> Step<Item> {
        Ok(match (op, args) {
            (SpecOp::And, _) => Item::Bits(self.all_hold(args, scope)?),
            (SpecOp::Or, _) => {
                let mut any = Term::bool(false);
                for part in args {
                    if any.as_bool() != Some(true) {
                        any = any | self.condition(part, scope)?;
                    }
                }
                Item::Bits(any)
            }
            (SpecOp::Imp, [premise, conclusion]) => Item::Bits(match self.condition(premise, scope)? {
                premise if premise.as_bool() == Some(false) => Term::bool(true),
                premise => premise.implies(self.condition(conclusion, scope)?),
            }),
            (SpecOp::If, [condition, then, otherwise]) => {
                let condition = self.condition(condition, scope)?;
                self.either(condition, then, scope, |run| run.item(otherwise, scope))?
            }
            (SpecOp::Switch, [subject, cases @ ..]) => {
                let subject = self.item(subject, scope)?;
                self.switch(&subject, cases, scope)?
            }
            _ => {
                let args = args.iter().map(|arg| self.item(arg, scope)).collect::<Step<Vec<_>>>()?;
                self.operator(op, &args)?
            }
        })
    }

    fn either(
        &mut self,
        condition: Term,
        then: &'a SpecExpr,
        scope: &Scope<'a>,
        otherwise: impl FnOnce(&mut Self) -> Step<Item>,
    ) -> Step<Item> {
        match condition.as_bool() {
            Some(true) => self.item(then, scope),
            Some(false) => otherwise(self),
            None => {
                let (then, otherwise) = (self.item(then, scope)?, otherwise(self)?);
                self.select(condition, &then, &otherwise)
            }
        }
    }

    /// Where no case matches, the result is unspecified.
    fn switch(&mut self, subject: &Item, cases: &'a [SpecExpr], scope: &Scope<'a>) -> Step<Item> {
        let [SpecExpr::Pair { l, r, .. }, rest @ ..] = cases else { return Ok(Item::Some(Rc::default())) };
        let label = self.item(l, scope)?;
        let matches = self.items_equal(subject, &label)?;
        self.either(matches, r, scope, |run| run.switch(subject, rest, scope))
    }
}
