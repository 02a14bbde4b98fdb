//! The thread's store of hash-consed nodes.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU16, Ordering};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Node, Term};

struct Arena {
    id: u16,
    nodes: IndexSet<(u16, Rc<Node>), FxBuildHasher>,
    /// Slices already taken, by term, lowest bit and width: they recurse through shared operands.
    slices: IndexMap<(Term, u32, u32), Term, FxBuildHasher>,
    /// A model gives one value to a name, so a name has one width.
    variable_widths: FxHashMap<Rc<str>, u32>,
    unknowns: u32,
}

impl Arena {
    fn new() -> Self {
        static NEXT_ID: AtomicU16 = AtomicU16::new(0);
        Self {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            nodes: IndexSet::default(),
            slices: IndexMap::default(),
            variable_widths: FxHashMap::default(),
            unknowns: 0,
        }
    }
}

thread_local! {
    static ARENA: RefCell<Arena> = RefCell::new(Arena::new());
}

/// Runs `work` with an empty store of terms, and frees the terms that it made.
///
/// Terms from outside cannot be used inside, nor the other way round. The same work always
/// numbers its terms the same way, so it prints the same SMT-LIB.
pub fn with_fresh_terms<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(Arena);
    impl Drop for Restore {
        fn drop(&mut self) {
            ARENA.with_borrow_mut(|arena| std::mem::swap(arena, &mut self.0));
        }
    }
    let _outer = Restore(ARENA.replace(Arena::new()));
    work()
}

struct Probe<'a>(u16, &'a Node);

impl std::hash::Hash for Probe<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.0, self.1).hash(state);
    }
}

impl indexmap::Equivalent<(u16, Rc<Node>)> for Probe<'_> {
    fn equivalent(&self, (width, node): &(u16, Rc<Node>)) -> bool {
        self.0 == *width && *self.1 == **node
    }
}

pub(super) fn intern(width: u32, node: Node) -> Term {
    assert!((1..=crate::Bits::MAX_WIDTH).contains(&width), "a term cannot have {width} bits");
    let width = width as u16;
    ARENA.with_borrow_mut(|arena| {
        let index = match arena.nodes.get_index_of(&Probe(width, &node)) {
            Some(index) => index,
            None => arena.nodes.insert_full((width, Rc::new(node))).0,
        };
        Term { index: index as u32, arena: arena.id, width }
    })
}

pub(super) fn node(term: Term) -> Rc<Node> {
    ARENA.with_borrow(|arena| {
        assert_eq!(term.arena, arena.id, "a term left its thread or its scope");
        Rc::clone(&arena.nodes[term.index as usize].1)
    })
}

pub(super) fn variable(name: &str, width: u32) -> Term {
    let name = Rc::<str>::from(name);
    let first = ARENA.with_borrow_mut(|arena| *arena.variable_widths.entry(name.clone()).or_insert(width));
    assert_eq!(first, width, "the variable `{name}` has two widths");
    intern(width, Node::Var(name))
}

pub(super) fn next_unknown() -> u32 {
    ARENA.with_borrow_mut(|arena| {
        arena.unknowns += 1;
        arena.unknowns
    })
}

pub(super) fn remember_slice(key: (Term, u32, u32), build: impl FnOnce() -> Term) -> Term {
    if let Some(known) = ARENA.with_borrow(|arena| arena.slices.get(&key).copied()) {
        return known;
    }
    let slice = build();
    ARENA.with_borrow_mut(|arena| arena.slices.insert(key, slice));
    slice
}

/// Runs `work` and frees the terms that it made, none of which may outlive it.
pub(crate) fn with_scratch_terms<T>(work: impl FnOnce() -> T) -> T {
    let (nodes, slices) = ARENA.with_borrow(|arena| (arena.nodes.len(), arena.slices.len()));
    let result = work();
    ARENA.with_borrow_mut(|arena| {
        while arena.nodes.len() > nodes {
            arena.nodes.pop();
        }
        while arena.slices.len() > slices {
            arena.slices.pop();
        }
    });
    result
}
