//! Which rules need a proof, and of what.

use std::collections::HashSet;
use std::path::Path;

use cranelift_isle::lexer::Pos;
use cranelift_isle::sema::{Expr, Rule, RuleId, TermId};

use super::program::{ENTRY_POINTS, Program};

pub(crate) struct Target {
    pub(crate) name: String,
    pub(crate) pos: Pos,
    pub(crate) term: TermId,
    pub(crate) method: Method,
}

pub(crate) enum Method {
    /// Against the meaning of an entry point, or against the term's contract.
    Alone(RuleId),
    /// As part of the rules that reach it.
    Within { rule: RuleId, callers: Vec<RuleId> },
    /// That some rule of a total term with a contract always matches.
    Totality,
    /// A rule on a helper of upstream's that has no contract: its callers are beyond counting.
    Unbounded,
    /// A stand-in, by which a fold that is matched in Rust is listed and switched.
    InRust,
}

/// The proofs that the rules in the files chosen by `wanted` need.
pub(crate) fn targets(program: &Program, wanted: impl Fn(&str) -> bool) -> Vec<Target> {
    let mut targets = Vec::new();
    let mut seen = HashSet::new();
    for rule in program.terms.rules.iter().filter(|rule| wanted(program.file(rule.pos))) {
        let term = program.term(rule.root_term);
        let is_upstream_helper = !program.is_own(term.decl_pos);
        let extends_helper = program.is_new(rule.pos) && !program.is_new(term.decl_pos);
        let method = if program.name(term.name) == "matched_in_rust" {
            if program.rule_name(rule.id).is_none() {
                continue;
            }
            Method::InRust
        } else if stands_alone(program, term.id) {
            Method::Alone(rule.id)
        } else if program.is_own(rule.pos) && is_upstream_helper {
            Method::Unbounded
        } else if program.is_own(rule.pos) && program.rule_name(rule.id).is_some() || extends_helper {
            Method::Within { rule: rule.id, callers: callers(program, term.id) }
        } else {
            continue;
        };
        targets.push(Target { name: label(program, rule), pos: rule.pos, term: term.id, method });

        let has_contract = program.spec(term.id).is_some() && !is_upstream_helper;
        if has_contract && may_fall_through(program, term.id) && seen.insert(term.id) {
            let name = format!("{}:total", program.name(term.name));
            targets.push(Target { name, pos: rule.pos, term: term.id, method: Method::Totality });
        }
    }
    targets
}

fn label(program: &Program, rule: &Rule) -> String {
    let file = Path::new(program.file(rule.pos)).file_name().unwrap_or_default().display();
    match program.rule_name(rule.id) {
        Some(name) => name.to_owned(),
        None => format!("{file}:{}", program.line(rule.pos)),
    }
}

fn stands_alone(program: &Program, term: TermId) -> bool {
    program.spec(term).is_some() || ENTRY_POINTS.contains(&program.name(program.term(term).name))
}

/// Whether a term that must give a result lacks a rule that matches everything.
fn may_fall_through(program: &Program, term: TermId) -> bool {
    use cranelift_isle::sema::TermKind::Decl;
    let is_total = matches!(program.term(term).kind, Decl { flags, .. } if !flags.partial && !flags.multi);
    let rules = program.body(term).map_or(&[][..], |body| &body.rules.rules);
    is_total && rules.iter().all(|rule| rule.total_constraints() > 0)
}

/// The rules with a proof of their own that can reach `helper`.
fn callers(program: &Program, helper: TermId) -> Vec<RuleId> {
    let mut reaching = HashSet::from([helper]);
    loop {
        let known = reaching.len();
        let mut callers = Vec::new();
        for rule in &program.terms.rules {
            let mut parts = rule.iflets.iter().map(|guard| &guard.rhs).chain([&rule.rhs]);
            if parts.any(|expr| calls(expr, &reaching)) {
                if stands_alone(program, rule.root_term) {
                    callers.push(rule.id);
                } else {
                    reaching.insert(rule.root_term);
                }
            }
        }
        if reaching.len() == known {
            return callers;
        }
    }
}

fn calls(expr: &Expr, terms: &HashSet<TermId>) -> bool {
    match expr {
        Expr::Term(_, term, args) => terms.contains(term) || args.iter().any(|a| calls(a, terms)),
        Expr::Let { bindings, body, .. } => {
            calls(body, terms) || bindings.iter().any(|(.., value)| calls(value, terms))
        }
        _ => false,
    }
}
