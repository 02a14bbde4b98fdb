//! A term's rules as the decision tree that ISLE compiles them to.
//!
//! ISLE orders a rule's tests as it likes. Following its tree, and not the source, shows which
//! guards really hold when a helper is called.

use std::collections::HashMap;
use std::sync::OnceLock;

use cranelift_isle::lexer::Pos;
use cranelift_isle::sema::{self, Pattern, RuleId, Sym, TermKind};
use cranelift_isle::serialize::{Block, ControlFlow, serialize};
use cranelift_isle::trie_again::{Binding, BindingId, Constraint, Rule, RuleSet, TupleIndex};

use super::Program;

pub(crate) struct Body {
    pub(crate) rules: RuleSet,
    tree: OnceLock<Block>,
    routes: OnceLock<Vec<Route>>,
    takes_any_instruction: OnceLock<bool>,
}

/// The way through the tree to one rule's result.
pub(crate) struct Route {
    pub(crate) rule: RuleId,
    /// What is evaluated before each check, and the check.
    pub(crate) steps: Vec<(Vec<BindingId>, Check)>,
}

#[derive(Clone, Copy)]
pub(crate) enum Check {
    Is(BindingId, Constraint),
    Equal(BindingId, BindingId),
    Each(BindingId),
    Return(BindingId),
}

impl Body {
    pub(super) fn new(rules: RuleSet) -> Self {
        Self { rules, tree: OnceLock::new(), routes: OnceLock::new(), takes_any_instruction: OnceLock::new() }
    }

    pub(crate) fn tree(&self) -> &Block {
        self.tree.get_or_init(|| serialize(&self.rules))
    }

    pub(crate) fn routes(&self) -> &[Route] {
        self.routes.get_or_init(|| {
            let ids = self.rules.rules.iter().map(|rule| (rule.pos, rule.id)).collect();
            let mut routes = Vec::new();
            collect_routes(self.tree(), &ids, &mut Vec::new(), &mut routes);
            routes
        })
    }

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

    pub(crate) fn rule_at(&self, pos: Pos) -> &Rule {
        self.rules.rules.iter().find(|rule| rule.pos == pos).expect("a result has a rule")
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

fn collect_routes(
    block: &Block,
    ids: &HashMap<Pos, RuleId>,
    steps: &mut Vec<(Vec<BindingId>, Check)>,
    routes: &mut Vec<Route>,
) {
    for step in &block.steps {
        let mut descend = |check, body| {
            steps.push((step.bind_order.clone(), check));
            collect_routes(body, ids, steps, routes);
            steps.pop();
        };
        match &step.check {
            ControlFlow::Match { source, arms } => {
                arms.iter().for_each(|arm| descend(Check::Is(*source, arm.constraint), &arm.body));
            }
            ControlFlow::Equal { a, b, body } => descend(Check::Equal(*a, *b), body),
            ControlFlow::Loop { result, body } => descend(Check::Each(*result), body),
            ControlFlow::Return { pos, result } => {
                let last = (step.bind_order.clone(), Check::Return(*result));
                let steps = steps.iter().cloned().chain([last]).collect();
                routes.push(Route { rule: ids[pos], steps });
            }
        }
    }
}
