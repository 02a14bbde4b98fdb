//! Finds the facts that bear on a goal.

use std::ops::Range;

use shiftfold_semantics::Term;

/// The parts of `facts` that read a bit which `seed` reads, or which another such part reads.
pub(super) fn relevant_facts(seed: Option<Term>, facts: &[Term]) -> Vec<Term> {
    let facts = Vec::from_iter(facts.iter().flat_map(|fact| fact.conjuncts()).map(|fact| (fact, parts(fact))));
    let mut rest = Vec::from_iter(facts.iter().flat_map(|(_, parts)| parts).map(|&part| (part, part.read_bits())));
    let mut reached = seed.map(Term::read_bits).unwrap_or_default();
    let mut found = Vec::new();
    while let Some(index) = rest.iter().position(|(_, read)| read.is_empty() || overlap(read, &reached)) {
        let (part, read) = rest.swap_remove(index);
        reached.extend(read);
        found.push(part);
    }
    let relevant = facts.into_iter().flat_map(|(fact, mut parts)| {
        let count = parts.len();
        parts.retain(|part| found.contains(part));
        if parts.len() == count { vec![fact] } else { parts }
    });
    relevant.collect()
}

/// What is known of an amount's low byte does not vary with its type, so that is a part of its own.
fn parts(fact: Term) -> Vec<Term> {
    match fact.as_equation() {
        Some((a, b)) if a.width() > 8 => {
            let top = a.width() - 1;
            vec![a.low(8).equals(b.low(8)), a.extract(top, 8).equals(b.extract(top, 8))]
        }
        _ => vec![fact],
    }
}

fn overlap(a: &[(Term, Range<u32>)], b: &[(Term, Range<u32>)]) -> bool {
    a.iter().any(|(variable, own)| {
        b.iter().any(|(other, span)| variable == other && own.start < span.end && span.start < own.end)
    })
}
