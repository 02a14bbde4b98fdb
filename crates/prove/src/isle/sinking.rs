//! Which arguments of a term can reach a helper that sinks a load.

use std::collections::HashMap;

use cranelift_isle::sema::{Term, TermId, TermKind};
use cranelift_isle::trie_again::Binding;

use super::program::Program;

/// One bit for each argument.
type Arguments = u64;

impl Program {
    /// Whether `term` may sink a load that is in its argument `index`.
    pub(crate) fn may_sink(&self, term: TermId, index: usize) -> bool {
        self.sinking.get_or_init(|| sinking_arguments(self)).get(&term).is_some_and(|args| args >> index & 1 == 1)
    }
}

fn sinking_arguments(program: &Program) -> HashMap<TermId, Arguments> {
    let terms = || program.terms.terms.iter();
    let mut sinking = HashMap::from_iter(terms().filter(|term| sinks(program, term)).map(|term| (term.id, !0)));
    loop {
        let known = sinking.clone();
        for (term, body) in terms().filter_map(|term| Some((term.id, program.body(term.id)?))) {
            // The arguments that each binding comes from. Its sources are before it.
            let mut origins = Vec::<Arguments>::new();
            for binding in &body.rules.bindings {
                let sources = binding.sources().iter().map(|source| origins[source.index()]);
                let sunk = match binding {
                    Binding::Constructor { term: callee, .. } => sinking.get(callee).copied().unwrap_or(0),
                    _ => 0,
                };
                for (_, origin) in sources.clone().enumerate().filter(|(index, _)| sunk >> index & 1 == 1) {
                    *sinking.entry(term).or_default() |= origin;
                }
                let origin = match binding {
                    Binding::Argument { index } => 1 << index.index(),
                    _ => sources.fold(0, |all, origin| all | origin),
                };
                origins.push(origin);
            }
        }
        if sinking == known {
            return sinking;
        }
    }
}

/// A spec cannot say that a Rust helper leaves loads alone, so one that has effects may not.
fn sinks(program: &Program, term: &Term) -> bool {
    let name = program.name(term.name);
    let has_effects = matches!(term.kind, TermKind::Decl { flags, .. } if !flags.pure);
    term.has_external_constructor()
        && (name.starts_with("sink_")
            || name.starts_with("put_in_") && name.contains("_mem")
            || has_effects
                && program.spec(term.id).is_some()
                && !["share_at", "offer_result"].iter().any(|ours| name.ends_with(ours)))
}
