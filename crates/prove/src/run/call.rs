//! Calls a term: by its spec, by its rules, or by a model.

use cranelift_isle::lexer::Pos;
use cranelift_isle::sema::{RuleId, TermFlags, TermId, TermKind};
use shiftfold_semantics::Term;

use super::{Frame, Run, Step, Stop, Trail, Val, unsupported, width_of};
use crate::isle::Body;

/// Calls nest this deep only in a recursion that the input bounds.
const MAX_DEPTH: usize = 48;

impl<'a> Run<'a> {
    pub(crate) fn flags(&self, term: TermId) -> TermFlags {
        match self.program.term(term).kind {
            TermKind::Decl { flags, .. } => flags,
            _ => unreachable!("only a declared term is called"),
        }
    }

    pub(super) fn extract(&mut self, term: TermId, input: Val) -> Step<Val> {
        let spec = self.program.spec(term);
        if (spec.is_none() || self.program.has_foreign_spec(term))
            && let Some(outputs) = self.model_extractor(term, &input)?
        {
            return Ok(outputs);
        }
        let Some(spec) = spec else { return self.lacks_model(term) };
        self.extract_by_spec(term, spec, input)
    }

    pub(crate) fn construct(&mut self, term: TermId, args: Vec<Val>) -> Step<Val> {
        if let [value, reg] = &args[..]
            && self.is_offering(term)
        {
            self.machine.offered.push((value.value()?, reg.reg()?));
            return Ok(Val::Opaque);
        }
        let spec = self.program.spec(term);
        if spec.is_none() || self.looks_inside(term, &args) {
            if let Some(result) = self.model_constructor(term, &args)? {
                return Ok(result);
            }
            if let Some(body) = self.program.body(term) {
                self.inside.push(term);
                let result = self.construct_by_rules(term, body, args);
                self.inside.pop();
                return result;
            }
        }
        let Some(spec) = spec else { return self.lacks_model(term) };
        self.construct_by_spec(term, spec, args)
    }

    fn construct_by_rules(&mut self, term: TermId, body: &'a Body, args: Vec<Val>) -> Step<Val> {
        if self.frames.len() > MAX_DEPTH {
            let name = self.program.name(self.program.term(term).name);
            return unsupported(format!("`{name}` is reached by a recursion that has no spec"));
        }
        let flags = self.flags(term);
        if flags.multi {
            let routes = body.routes();
            let route = &routes[self.trail.choose(routes.len())];
            self.note_reached(route.rule);
            return self.in_frame(args, |run| run.follow(body, route));
        }
        // A choice among values or types has to be a case of its own anyway.
        let result = self.program.type_name(self.program.term(term).ret_ty);
        if flags.pure && (result == "Unit" || width_of(result).is_some()) {
            self.run_merged(term, body, &args)
        } else {
            self.run_rules(term, body, args)
        }
    }

    fn lacks_model(&self, term: TermId) -> Step<Val> {
        let term = self.program.term(term);
        let (name, place) = (self.program.name(term.name), self.program.place(term.decl_pos));
        unsupported(format!("`{name}` ({place}) is written in Rust and has no spec"))
    }

    fn in_frame(&mut self, args: Vec<Val>, work: impl FnOnce(&mut Self) -> Step<Val>) -> Step<Val> {
        self.frames.push(Frame::new(args));
        let result = work(self);
        self.frames.pop();
        result
    }

    fn run_rules(&mut self, term: TermId, body: &'a Body, args: Vec<Val>) -> Step<Val> {
        let partial = self.flags(term).partial;
        let result = self.in_frame(args, |run| match run.search(body, body.tree(), Self::is_on)? {
            Some((bindings, result)) => {
                run.bind(body, bindings)?;
                run.eval(body, result)
            }
            None if partial => Err(Stop::NoResult),
            None if run.frame().passed_over => {
                run.path.assume(!Term::all(run.path.guards.clone()))?;
                Err(Stop::Unreachable)
            }
            None => {
                let name = run.program.name(run.program.term(term).name);
                run.forbid(format!("the compiler panics: no rule of `{name}` matches"))
            }
        });
        match result {
            Err(Stop::NoResult) => Ok(Val::option(None)),
            other => other,
        }
    }

    /// Our named rules can be switched off, so no other rule may rely on one.
    fn is_on(&mut self, body: &Body, pos: Pos) -> bool {
        let rule = body.rule_at(pos);
        if self.program.rule_name(rule.id).is_none() || !self.program.is_own(pos) {
            self.note_reached(rule.id);
            return true;
        }
        let is_on = *self.switches.entry(rule.id).or_insert_with(|| self.trail.flip());
        self.frame().passed_over |= !is_on;
        is_on
    }

    /// A rule that may have a proof to report is looked for among the switches.
    fn note_reached(&mut self, rule: RuleId) {
        let pos = self.program.terms.rules[rule.index()].pos;
        if self.program.is_new(pos) || self.program.is_own(pos) && self.program.rule_name(rule).is_some() {
            self.switches.insert(rule, true);
        }
    }

    /// Runs a pure term that gives bits down all its branches, and joins the results into one.
    fn run_merged(&mut self, term: TermId, body: &'a Body, args: &[Val]) -> Step<Val> {
        let (mut trail, mut fails, mut merged) = (Trail::default(), Term::bool(false), None);
        loop {
            let outer_guards = self.path.guards.len();
            self.path.merges.push(trail);
            let result = self.run_rules(term, body, args.to_vec());
            trail = self.path.merges.pop().expect("it was pushed");
            let taken = Term::all(self.path.guards.drain(outer_guards..));
            let value = match result {
                Ok(Val::Maybe(is_some, _)) if is_some.as_bool() == Some(false) => {
                    fails = fails | taken;
                    None
                }
                Ok(Val::Maybe(_, value)) => Some(Val::clone(&value)),
                Ok(value) => Some(value),
                Err(Stop::Unreachable) => None,
                Err(stop) => return Err(stop),
            };
            merged = match (value, merged) {
                (Some(Val::Bits(new)), Some(Val::Bits(old))) => Some(Val::Bits(taken.ite(new, old))),
                (new, old) => new.or(old),
            };
            if !trail.advance() {
                break;
            }
        }
        match merged {
            Some(value) if self.flags(term).partial => Ok(value.when(!fails)),
            Some(value) => Ok(value),
            None if self.flags(term).partial => Ok(Val::option(None)),
            None => Err(Stop::Unreachable),
        }
    }
}
