//! A term's rules as the decision tree that ISLE compiles them to.
//!
//! ISLE orders a rule's tests as it likes. Following its tree, and not the source, shows which
//! guards really hold when a helper is called.

use std::collections::HashMap;
use std::sync::OnceLock;

use cranelift_isle::lexer::Pos;
use cranelift_isle::sema::RuleId;
use cranelift_isle::serialize::{Block, ControlFlow, serialize};
use cranelift_isle::trie_again::{BindingId, Constraint, Rule, RuleSet};

pub(crate) struct Body {
    pub(crate) rules: RuleSet,
    tree: OnceLock<Block>,
    routes: OnceLock<Vec<Route>>,
    pub(super) takes_any_instruction: OnceLock<bool>,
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

    pub(crate) fn rule_at(&self, pos: Pos) -> &Rule {
        self.rules.rules.iter().find(|rule| rule.pos == pos).expect("a result has a rule")
    }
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
