//! What a rule must do, by the term that it is on.

mod lowering;
mod mid_end;

use cranelift_isle::sema::{RuleId, TermId};

use crate::run::{Frame, Run, Step, Stop, Subject, TYPES, Val, unsupported};

impl Run<'_> {
    /// Runs one case of `rule`, and proves it.
    pub(crate) fn prove_rule(&mut self, rule: RuleId) -> Step<()> {
        let program = self.program;
        let term = program.terms.rules[rule.index()].root_term;
        let name = program.name(program.term(term).name);
        let body = program.body(term).expect("it has this rule");
        let route = body.routes().iter().find(|route| route.rule == rule).ok_or(Stop::NoMatch)?;
        let args = self.enter(term)?;
        let outcome = match self.follow(body, route) {
            Ok(Val::Maybe(_, result)) => Some(Val::clone(&result)),
            Ok(result) => Some(result),
            Err(Stop::NoResult) => None,
            Err(stop) => return Err(stop),
        };
        match (program.spec(term), outcome) {
            (Some(spec), Some(result)) => {
                self.assume_upper_halves()?;
                self.check_contract(term, spec, &args, &result)?;
                self.forbid_jump()?;
                self.check_memory(None)?;
                self.require(self.machine.trap().is_zero(), || "it adds a trap".into())
            }
            (Some(_), None) => Err(Stop::NoMatch),
            (None, None) => self.forbid("the compiler panics: the rule matches, but a term on its right fails"),
            (None, Some(result)) => match name {
                "simplify" => self.check_rewrite(args[0].value()?, result.value()?),
                "simplify_skeleton" => self.check_skeleton(args[0].node()?, &result),
                "lower" => self.check_lowering(args[0].node()?, result.parts()?),
                "lower_branch" => self.check_branch(args[0].node()?, args[1].parts()?),
                _ => unsupported(format!("`{name}` has no spec")),
            },
        }
    }

    /// Proves, in one case, that some rule of `term` matches.
    pub(crate) fn prove_totality(&mut self, term: TermId) -> Step<()> {
        let (program, body) = (self.program, self.program.body(term).expect("it has rules"));
        self.enter(term)?;
        match self.search(body, body.tree(), |_, _, _| true)? {
            Some(_) => Ok(()),
            None => self
                .forbid(format!("the compiler panics: no rule of `{}` matches", program.name(program.term(term).name))),
        }
    }

    /// Calls `term` with any arguments that it may be given.
    fn enter(&mut self, term: TermId) -> Step<Vec<Val>> {
        let args = match self.program.spec(term) {
            Some(spec) => self.contract_arguments(term, spec)?,
            None => self.program.term(term).arg_tys.iter().map(|&ty| self.fresh(ty, &TYPES)).collect::<Step<_>>()?,
        };
        self.subject = args.iter().find_map(|arg| match arg {
            Val::Value(value) => Some(Subject::Value(*value)),
            Val::Node(node) => Some(Subject::Node(*node)),
            _ => None,
        });
        self.subject =
            self.subject.or_else(|| args.iter().flat_map(|arg| self.clif_types(arg)).next().map(Subject::Type));
        self.proving = Some(term);
        self.frames.push(Frame::new(args.clone()));
        Ok(args)
    }
}
