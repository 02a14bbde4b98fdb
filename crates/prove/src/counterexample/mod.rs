//! Turns a model of the solver's into something that a person can read and run.

mod filetest;
mod literal;

use cranelift_isle::sema::RuleId;
use cranelift_isle::trie_again::{self, BindingId};
use shiftfold_semantics::{Bits, Model, Term};

use crate::explore::Job;
use crate::isle::Body;
use crate::report::{Binding, Counterexample};
use crate::run::{Fault, Run, Step, Trail, Val};
use literal::literal;

impl<'a> Run<'a> {
    pub(crate) fn counterexample(&mut self, job: Job, fault: &Fault) -> Counterexample {
        let show = |term: Term| self.path.resolve(term).eval(&fault.model).to_string();
        let mut counterexample = Counterexample {
            problem: fault.problem.clone(),
            types: Vec::new(),
            constants: Vec::new(),
            inputs: Vec::new(),
            actual: fault.mismatch.map(|(actual, _)| show(actual)),
            expected: fault.mismatch.map(|(_, expected)| show(expected)),
            filetest: String::new(),
        };
        // From here on, whatever is still open is decided by its first option.
        *self.trail = Trail::default();
        self.fix(&fault.model);
        let (term, name) = match job {
            Job::Rule(id) => {
                // What has been shown so far is still worth having.
                let _ = self.show_variables(id, &mut counterexample);
                let rule = &self.program.terms.rules[id.index()];
                (rule.root_term, self.program.rule_name(id).unwrap_or("counterexample"))
            }
            Job::Totality(term) => (term, "counterexample"),
        };
        counterexample.filetest = self.filetest(term, name).unwrap_or_else(|_| "; This has no form in CLIF.\n".into());
        counterexample
    }

    fn fix(&mut self, model: &Model) {
        self.path.fix(model);
        for (imm, ty) in Vec::from_iter(self.loose_constants()) {
            let value = self.evaluate(imm).to_u128();
            // The model obeys the bound of the widest type, so one is left.
            let _ = self.types.keep(ty, |ty| value >> ty.bits() == 0);
        }
    }

    fn evaluate(&self, term: Term) -> Bits {
        self.path.resolve(term).eval(&Model::default())
    }

    fn show_variables(&mut self, rule: RuleId, counterexample: &mut Counterexample) -> Step<()> {
        let (program, rule) = (self.program, &self.program.terms.rules[rule.index()]);
        let body = program.body(rule.root_term).expect("it has this rule");
        for (name, binding) in body.variables(program, rule) {
            let (list, value) = match self.matched(body, binding) {
                Some(Val::Type(ty)) => (&mut counterexample.types, self.concrete(ty)?.to_string()),
                Some(member @ Val::Member(_)) => (&mut counterexample.types, self.variant_name(&member)?.into()),
                Some(Val::Bits(bits)) => {
                    (&mut counterexample.constants, format!("{:#x}", self.evaluate(bits).to_u128()))
                }
                Some(Val::Value(value)) => {
                    let (ty, bits) = (self.type_of(value)?, self.bits(value)?);
                    (&mut counterexample.inputs, format!("{ty} {}", literal(ty, self.evaluate(bits).to_u128())))
                }
                _ => continue,
            };
            list.push(Binding { name: program.name(name).into(), value });
        }
        Ok(())
    }

    /// The value of `binding`, if the match got that far.
    fn matched(&mut self, body: &'a Body, binding: BindingId) -> Option<Val> {
        use trie_again::Binding::*;
        if let Some(value) = self.frames[0].values.get(&binding) {
            return Some(value.clone());
        }
        let is_at_hand = match &body.rules.bindings[binding.index()] {
            Argument { .. } => true,
            MatchTuple { source, .. } | MatchSome { source } => self.matched(body, *source).is_some(),
            Extractor { term, parameter } => {
                let only_unpacks = matches!(
                    self.program.name(self.program.term(*term).name),
                    "value_array_2" | "value_array_3" | "u64_from_imm64" | "value_type"
                );
                only_unpacks && self.matched(body, *parameter).is_some()
            }
            MatchVariant { source, .. } => match self.matched(body, *source)? {
                Val::Node(node) => matches!(self.graph[node].data, Val::Variant(..)),
                other => matches!(other, Val::Variant(..)),
            },
            _ => false,
        };
        is_at_hand.then(|| self.eval(body, binding).ok()).flatten()
    }
}
