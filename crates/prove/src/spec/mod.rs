//! Specs, in the syntax of Cranelift's verifier. One describes a Rust helper, or is the contract
//! of a term that is written in ISLE.

mod calls;
mod eval;
mod operators;
#[cfg(test)]
mod tests;
mod view;

use cranelift_codegen::ir::Type;
use cranelift_isle::ast::{Spec, SpecExpr, SpecOp};
use cranelift_isle::sema::TermId;
use shiftfold_semantics::Term;

use crate::isle::{SpecTraits, Stage};
use crate::run::{OnFailure, Run, Step, Stop, TYPES, Val};
use eval::Scope;
use operators::Item;

impl<'a> Run<'a> {
    pub(crate) fn construct_by_spec(&mut self, term: TermId, spec: &'a Spec, args: Vec<Val>) -> Step<Val> {
        self.settle()?;
        let scope = Scope::new(spec, &args, None);
        let name = &spec.term.0;
        if self.program.body(term).is_some() {
            let proved_for = self.contract_types(spec);
            for ty in args.iter().flat_map(|arg| self.clif_types(arg)).collect::<Vec<_>>() {
                if !self.types.split(self.trail, ty, |ty| proved_for.contains(&ty))? {
                    let ty = self.concrete(ty)?;
                    return self.forbid(format!("it passes an {ty} to `{name}`, whose spec is not for that type"));
                }
            }
        }
        let allowed = self.all_hold(&spec.requires, &scope)?;
        self.require(allowed, || format!("it calls `{name}` where the spec's `require` is false"))?;
        if allowed.as_bool() == Some(false) {
            return Err(Stop::Unreachable);
        }

        self.check_arguments(term, &args)?;

        let (flags, allowed) = (self.flags(term), self.path.once_proved(allowed));
        self.remembered(term, args.clone(), flags.pure && !flags.multi, |run| {
            let outputs = [run.program.term(term).ret_ty];
            run.answer(spec, &args, &outputs, (flags.partial, allowed), |outputs| {
                Scope::new(spec, &args, outputs.first())
            })
        })
    }

    pub(crate) fn extract_by_spec(&mut self, term: TermId, spec: &'a Spec, input: Val) -> Step<Val> {
        if matches!(input, Val::Value(_) | Val::Type(_)) {
            self.settle()?;
        }
        let declared = self.program.term(term);
        let signature = declared.extractor_sig(&self.program.types).expect("it is an extractor");
        let is_fallible = signature.ret_kind == cranelift_isle::sema::ReturnKind::Option;
        let allowed = self.all_hold(&spec.requires, &Scope::new(spec, &[], Some(&input)))?;
        self.require(allowed, || format!("it matches `{}` where the spec's `require` is false", spec.term.0))?;

        let inputs = [input.clone()];
        self.remembered(term, inputs.to_vec(), !self.flags(term).multi, |run| {
            run.answer(spec, &inputs, &declared.arg_tys, (is_fallible, allowed), |outputs| {
                Scope::new(spec, outputs, Some(&input))
            })
        })
    }

    fn remembered(
        &mut self,
        term: TermId,
        args: Vec<Val>,
        is_function: bool,
        call: impl FnOnce(&mut Self) -> Step<Val>,
    ) -> Step<Val> {
        let is_same = |(other, earlier, _): &&(TermId, Vec<Val>, Val)| {
            *other == term && earlier.len() == args.len() && earlier.iter().zip(&args).all(|(a, b)| self.are_same(a, b))
        };
        if is_function && let Some((.., answer)) = self.answers.iter().find(is_same) {
            return Ok(answer.clone());
        }
        let answer = call(self)?;
        if self.program.stage == Stage::Lowering {
            self.note_call(term, &args, &answer)?;
        }
        self.answers.push((term, args, answer.clone()));
        Ok(answer)
    }

    /// Any outputs that the spec allows.
    fn answer(
        &mut self,
        spec: &'a Spec,
        inputs: &[Val],
        types: &[cranelift_isle::sema::TypeId],
        (may_fail, allowed): (bool, Term),
        scope: impl Fn(&[Val]) -> Scope<'a>,
    ) -> Step<Val> {
        let is_exact = may_fail && self.program.traits(spec).is_of_rust && !spec.matches.is_empty();
        let mut exact = match is_exact.then(|| self.all_hold(&spec.matches, &scope(&[]))) {
            // It speaks of the outputs, so it is not enough for success.
            None | Some(Err(Stop::Unsupported(_))) => None,
            Some(condition) => Some(condition?),
        };
        // Outputs that involve choices are dropped with the run if the spec rules them out, so
        // failure needs a run of its own.
        let are_plain = types.iter().all(|&ty| crate::run::width_of(self.program.type_name(ty)).is_some());
        let fails = match exact.and_then(Term::as_bool) {
            Some(succeeds) => !succeeds,
            None => may_fail && !are_plain && !self.trail.flip(),
        };
        if fails {
            exact.take().map_or(Ok(()), |succeeds| self.path.assume(allowed.implies(!succeeds)))?;
            return Ok(Val::option(None));
        }
        let mut clif_types = self.contract_types(spec);
        let is_covered = |ty| self.types.candidates(ty).iter().all(|ty| clif_types.contains(ty));
        if !inputs.iter().flat_map(|input| self.clif_types(input)).all(is_covered) {
            clif_types = TYPES.to_vec();
        }
        let outputs = types.iter().map(|&ty| match inputs.iter().find(|input| matches!(input, Val::Tuple(_))) {
            // Registers that are passed through keep their number and class.
            Some(regs) if self.program.type_name(ty) == "ValueRegs" => self.fresh_like(regs),
            _ => self.fresh(ty, &clif_types),
        });
        let outputs = outputs.collect::<Step<Vec<_>>>()?;
        let scope = scope(&outputs);

        let mut succeeds = exact.map_or_else(|| self.all_hold(&spec.matches, &scope), Ok)?;
        if may_fail && are_plain {
            succeeds = exact.unwrap_or_else(|| succeeds & self.path.variable(1));
        } else {
            self.path.assume(allowed.implies(std::mem::replace(&mut succeeds, Term::bool(true))))?;
        }
        if succeeds.as_bool() != Some(false) {
            for fact in &spec.provides {
                self.assume_spec(fact, &scope, allowed & succeeds, &outputs)?;
            }
        }
        let resolved = outputs.into_iter().map(|output| match output {
            Val::Bits(bits) => Val::Bits(self.path.resolve(bits)),
            other => other,
        });
        let mut outputs = Vec::from_iter(resolved);
        let result = if outputs.len() == 1 { outputs.remove(0) } else { Val::tuple(outputs) };
        Ok(if may_fail { result.when(succeeds) } else { result })
    }

    /// Assumes that `fact` holds if `guard` does. An equation becomes a definition where it can.
    fn assume_spec(&mut self, fact: &'a SpecExpr, scope: &Scope<'a>, guard: Term, outputs: &[Val]) -> Step<()> {
        match fact {
            SpecExpr::Op { op: SpecOp::And, args, .. } => {
                args.iter().try_for_each(|part| self.assume_spec(part, scope, guard, outputs))
            }
            SpecExpr::Expand { name, args, .. } => {
                let (body, scope) = self.expand(name, args, scope)?;
                self.assume_spec(body, &scope, guard, outputs)
            }
            SpecExpr::Op { op: SpecOp::Eq, args, pos } if args.len() == 2 => {
                let (left, right) = (self.item(&args[0], scope)?, self.item(&args[1], scope)?);
                let is_certain = guard.as_bool() == Some(true);
                if let (Item::Isle(a @ (Val::Type(_) | Val::Member(_))), Item::Isle(b)) = (&left, &right)
                    && is_certain
                {
                    let equal = self.are_equal(a, b, OnFailure::Abandon)?;
                    return self.path.assume(Term::bool(equal));
                }
                if self.are_bits(&left, &right) {
                    let (a, b) = self.same_width(&left, &right).map_err(|stop| self.locate(stop, *pos))?;
                    // Where the guard is false the output is not used, so it may as well be this.
                    let defines = |output, value: Term| {
                        outputs.contains(&Val::Bits(output))
                            && self.path.resolve(output) == output
                            && !self.path.resolve(value).variables().contains(&output)
                            && !self.path.resolve(guard).variables().contains(&output)
                    };
                    return match () {
                        () if is_certain || defines(a, b) => self.path.equate(a, b),
                        () if defines(b, a) => self.path.equate(b, a),
                        () => self.path.assume(guard.implies(a.equals(b))),
                    };
                }
                let equal = self.items_equal(&left, &right).map_err(|stop| self.locate(stop, *pos))?;
                self.path.assume(guard.implies(equal))
            }
            _ => {
                let holds = self.all_hold(std::slice::from_ref(fact), scope)?;
                self.path.assume(guard.implies(holds))
            }
        }
    }

    /// Arguments for proving a contract: any that its `require` allows.
    pub(crate) fn contract_arguments(&mut self, term: TermId, spec: &'a Spec) -> Step<Vec<Val>> {
        let types = self.contract_types(spec);
        let args = self.program.term(term).arg_tys.iter().map(|&ty| self.fresh(ty, &types));
        let args = args.collect::<Step<Vec<_>>>()?;
        let scope = Scope::new(spec, &args, None);
        if self.program.has_foreign_spec(term) {
            let allowed = self.all_hold(&spec.requires, &scope)?;
            self.is_beyond_spec = !self.branch(allowed);
            return Ok(args);
        }
        for fact in &spec.requires {
            self.assume_spec(fact, &scope, Term::bool(true), &[])?;
        }
        Ok(args)
    }

    /// Proves what a contract promises of `result`.
    pub(crate) fn check_contract(&mut self, term: TermId, spec: &'a Spec, args: &[Val], result: &Val) -> Step<()> {
        self.check_result_shape(term, args, result)?;
        let name = &spec.term.0;
        let promised = self.contract_types(spec);
        for ty in self.clif_types(result) {
            self.settle()?;
            if !self.types.split(self.trail, ty, |ty| promised.contains(&ty))? {
                return self.forbid(format!("`{name}` gives a vector or a float, and its spec speaks of neither"));
            }
        }
        let scope = Scope::new(spec, args, Some(result));
        for promise in spec.matches.iter().chain(&spec.provides) {
            let holds = self.all_hold(std::slice::from_ref(promise), &scope)?;
            let place = self.program.place(promise.pos());
            self.require(holds, || format!("the result breaks the spec of `{name}` ({place})"))?;
        }
        Ok(())
    }

    /// A spec is about scalar integers, unless it speaks of lanes or of floats.
    fn contract_types(&self, spec: &Spec) -> Vec<Type> {
        let SpecTraits { reads_lanes: lanes, reads_floats: floats, .. } = self.program.traits(spec);
        TYPES.into_iter().filter(|ty| (lanes || !ty.is_vector()) && (floats || ty.lane_type().is_int())).collect()
    }

    /// The CLIF types within `value`.
    pub(crate) fn clif_types(&self, value: &Val) -> Vec<crate::run::Unknown> {
        match value {
            Val::Type(ty) => vec![*ty],
            Val::Value(value) => vec![self.graph[*value].ty],
            Val::Variant(_, fields) => fields.iter().flat_map(|(_, field)| self.clif_types(field)).collect(),
            _ => Vec::new(),
        }
    }
}
