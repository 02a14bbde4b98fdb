//! Where a decision tree keeps what the patterns of its rules bind.

use cranelift_isle::sema::{self, Pattern, Sym, TermKind};
use cranelift_isle::trie_again::{Binding, BindingId, Constraint, TupleIndex};

use super::body::{Body, Check, Route};
use super::program::Program;

impl Body {
    /// Whether `extractor` is `def_inst`, and some rule here accepts any instruction from it. If
    /// none does, a block parameter fares as an instruction that no rule matches.
    pub(crate) fn tells_parameters_apart(&self, program: &Program, extractor: sema::TermId) -> bool {
        let is_def_inst = |term: sema::TermId| program.name(program.term(term).name) == "def_inst";
        let unopened = |route: &Route| {
            let counts = route.steps.iter().map(|(_, check)| match *check {
                Check::Is(_, Constraint::Variant { ty, .. }) if program.type_name(ty) == "InstructionData" => -1,
                Check::Is(source, _) => match self.rules.bindings[source.index()] {
                    Binding::Extractor { term, .. } if is_def_inst(term) => 1,
                    _ => 0,
                },
                _ => 0,
            });
            counts.sum::<i32>()
        };
        is_def_inst(extractor)
            && *self.takes_any_instruction.get_or_init(|| self.routes().iter().any(|route| unopened(route) > 0))
    }

    /// The variables of a rule's main pattern, and where the tree keeps them.
    pub(crate) fn variables(&self, program: &Program, rule: &sema::Rule) -> Vec<(Sym, BindingId)> {
        let mut variables = Vec::new();
        let arguments = rule.args.iter().enumerate();
        let mut pending: Vec<_> = arguments
            .map(|(index, pattern)| (pattern, self.find(Binding::Argument { index: nth(index) })))
            .rev()
            .collect();
        while let Some((pattern, binding)) = pending.pop() {
            let Some(binding) = binding else { continue };
            match pattern {
                Pattern::BindPattern(_, var, inner) => {
                    variables.push((rule.vars[var.index()].name, binding));
                    pending.push((inner, Some(binding)));
                }
                Pattern::And(_, all) => pending.extend(all.iter().rev().map(|p| (p, Some(binding)))),
                Pattern::Term(_, term, parts) => {
                    let part = |index| self.part(program.term(*term), binding, index);
                    pending.extend(parts.iter().enumerate().rev().map(|(i, p)| (p, part(i))));
                }
                _ => {}
            }
        }
        variables
    }

    /// What a pattern on `term` binds its argument `index` to.
    fn part(&self, term: &sema::Term, source: BindingId, index: usize) -> Option<BindingId> {
        let field = nth(index);
        if let TermKind::EnumVariant { variant } = term.kind {
            return self.find(Binding::MatchVariant { source, variant, field });
        }
        let source = self.find(Binding::Extractor { term: term.id, parameter: source })?;
        let source = (self.find(Binding::Iterator { source }))
            .or_else(|| self.find(Binding::MatchSome { source }))
            .unwrap_or(source);
        match term.arg_tys.len() {
            1 => Some(source),
            _ => self.find(Binding::MatchTuple { source, field }),
        }
    }

    fn find(&self, binding: Binding) -> Option<BindingId> {
        self.rules.find_binding(&binding)
    }
}

fn nth(index: usize) -> TupleIndex {
    index.try_into().expect("ISLE has accepted this many fields")
}
