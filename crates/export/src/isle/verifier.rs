//! Marks for upstream's verifier, which its CI runs on every rule.
//!
//! It fails on a term that it can neither look up nor unfold, and it unfolds every combination of the helpers' rules
//! before it filters any. So it is asked to follow only small helpers, and to pass over the rest.

use std::cell::RefCell;
use std::collections::HashMap;

use cranelift_isle::ast::{AttrKind, Def};

use super::{Form, Forms, Unit, Use, specs};

/// The most combinations of rules that a helper may unfold into.
const MOST_PATHS: usize = 4;

pub(crate) struct Verifier<'a> {
    ours: &'a Forms,
    upstream: &'a Forms,
    helpers: RefCell<HashMap<(String, Unit), Option<usize>>>,
}

impl<'a> Verifier<'a> {
    pub fn new(ours: &'a Forms, upstream: &'a Forms) -> Self {
        Self { ours, upstream, helpers: RefCell::default() }
    }

    /// The line that follows the declaration of a helper that is written in ISLE.
    pub fn mark_of_helper(&self, decl: &Form) -> String {
        let (name, unit) = (decl.subject(), Unit::of(&decl.file));
        let mark = if self.helper_paths(&name, unit).is_some() { "veri chain" } else { "tag TODO" };
        format!("(attr {name} ({mark}))\n")
    }

    /// The line that follows a mid-end rule, if the verifier must pass over it. Its CI takes x86-64 rules only by name.
    pub fn mark_of_rule(&self, rule: &Form) -> Option<String> {
        let name = rule.rule_name().filter(|_| Unit::of(&rule.file) == Unit::Opt)?;
        self.rule_paths(rule, Unit::Opt).is_none().then(|| format!("(attr rule {name} (tag TODO))\n"))
    }

    /// None if it cannot follow the rule.
    fn rule_paths(&self, rule: &Form, unit: Unit) -> Option<usize> {
        let (subject, mentions) = (rule.subject(), rule.mentions());
        let is_term = |name: &str, usage| usage != Use::Declaration && !name.contains('.') && name != subject;
        let mut terms = mentions.iter().filter(|(name, usage)| is_term(name, *usage));
        terms
            .try_fold(1, |paths: usize, (name, usage)| Some(paths.saturating_mul(self.term_paths(name, *usage, unit)?)))
    }

    fn term_paths(&self, name: &str, usage: Use, unit: Unit) -> Option<usize> {
        let is_described = |form: &Form| match &form.def {
            Def::Spec(_) => true,
            Def::Attr(attr) => usage == Use::Constructor && attr.kinds.contains(&AttrKind::Chain),
            _ => false,
        };
        let own = Vec::from_iter(self.ours.ours(name, unit).map(|(_, form)| form));
        if !own.iter().any(|form| form.declares()) {
            return self.upstream.upstreams(name, unit).any(is_described).then_some(1);
        }
        if own.iter().any(|form| matches!(form.def, Def::Extern(_))) {
            return own.iter().any(|form| matches!(form.def, Def::Spec(_))).then_some(1);
        }
        self.helper_paths(name, unit).filter(|_| usage == Use::Constructor)
    }

    fn helper_paths(&self, name: &str, unit: Unit) -> Option<usize> {
        let key = (name.to_owned(), unit);
        if let Some(&known) = self.helpers.borrow().get(&key) {
            return known;
        }
        let own = Vec::from_iter(self.ours.ours(name, unit).map(|(_, form)| form));
        // In a back end that does not call a helper of the prelude, the verifier would ask for its spec.
        let is_opaque = own.iter().any(|form| specs::is_recursive(form) || Unit::of(&form.file) == Unit::All);
        let rules = own.iter().filter(|form| matches!(form.def, Def::Rule(_)));
        let paths = if is_opaque { None } else { rules.map(|rule| self.rule_paths(rule, unit)).sum() };
        let paths = paths.filter(|paths| (1..=MOST_PATHS).contains(paths));
        self.helpers.borrow_mut().insert(key, paths);
        paths
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const UPSTREAM: &str = "(spec (iadd a b) (provide true)) (decl obscure (u8) u8)";
    const OURS: &str = "
        (decl small (u8) u8) (rule 1 (small 0) 1) (rule (small x) (iadd x x))
        (decl large (u8) u8) (rule (large x) (small (small (small x))))
        (decl rec deep (u8) u8) (rule (deep x) (deep x))
        (rule followed (simplify (iadd x y)) (small x))
        (rule too_many (simplify (iadd x y)) (large x))
        (rule no_spec (simplify (iadd x y)) (obscure x))";

    #[test]
    fn only_what_it_can_follow_is_left_to_it() {
        let shared = "(decl shared (u8) u8) (rule (shared x) x)";
        let ours = Forms::read([("isle/opt/a.isle", OURS), ("isle/prelude/b.isle", shared)].into_iter());
        let upstream = Forms::read([("codegen/src/prelude.isle", UPSTREAM)].into_iter());
        let verifier = Verifier::new(&ours, &upstream);
        let mark = |form: &Form| match form.def {
            Def::Decl(_) => Some(verifier.mark_of_helper(form)),
            _ => verifier.mark_of_rule(form),
        };
        assert_eq!(
            String::from_iter(ours.all.iter().filter_map(mark)),
            "(attr small (veri chain))\n(attr large (tag TODO))\n(attr deep (tag TODO))\n\
             (attr rule too_many (tag TODO))\n(attr rule no_spec (tag TODO))\n(attr shared (tag TODO))\n"
        );
    }
}
