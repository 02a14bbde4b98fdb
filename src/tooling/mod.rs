//! Lets this workspace's tools list, trace and switch the rules. Not a stable interface.

pub mod analyses;
pub mod helper_calls;
pub mod pattern_types;

use alloc::vec::Vec;
use core::cell::RefCell;

/// The Cranelift that this crate was built from, such as `0.139.1`.
pub const RELEASE: &str = env!("SHIFTFOLD_RELEASE");

/// Its minor version.
pub const SERIES: u16 = include!(concat!(env!("OUT_DIR"), "/series.rs"));

/// A named rule under `isle/`.
#[derive(Debug)]
pub struct Rule {
    pub name: &'static str,
    /// The file's path under `isle/`, without its extension.
    pub family: &'static str,
    pub file: &'static str,
    pub line: usize,
    pub identity: &'static str,
    /// Where LLVM has this fold. May be empty.
    pub origin: &'static str,
    /// The first series of Cranelift that has this fold itself, by its minor version.
    pub upstream_from: Option<u16>,
}

impl Rule {
    /// Whether this build's Cranelift has the fold, so that the rule is not compiled.
    pub fn is_upstreams(&self) -> bool {
        self.upstream_from.is_some_and(|first| first <= SERIES)
    }
}

/// An ISLE source file: `isle/…` if ours, `src/…` if upstream's, and with no folder if generated.
#[derive(Debug)]
pub struct IsleFile {
    pub name: &'static str,
    pub text: &'static str,
}

/// The ISLE of the mid-end (`opt`) or of x86-64 lowering (`x64`).
#[derive(Debug)]
pub struct IsleUnit {
    pub name: &'static str,
    /// What this crate was compiled from, and the rules that upstream has.
    pub compiled: &'static [IsleFile],
    /// Upstream's files with none of our edits.
    pub stock: &'static [IsleFile],
    /// The files of upstream's verifier.
    pub specs: &'static [IsleFile],
}

/// Every named rule, by file and line.
pub static RULES: &[Rule] = include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// The units that hold our rules.
pub static ISLE_UNITS: &[IsleUnit] = include!(concat!(env!("OUT_DIR"), "/isle_units.rs"));

#[derive(Clone, Copy, PartialEq)]
enum State {
    Off,
    Idle,
    Matched,
}

std::thread_local! {
    /// One state a rule, or none outside `with_rules`.
    static STATES: RefCell<Vec<State>> = const { RefCell::new(Vec::new()) };
}

/// Runs `work` with the rules at the indexes `disabled` of [`RULES`] switched off on this thread.
/// Also returns the sorted indexes of the rules that matched.
pub fn with_rules<T>(disabled: &[usize], work: impl FnOnce() -> T) -> (T, Vec<usize>) {
    struct Restore(Vec<State>);
    impl Drop for Restore {
        fn drop(&mut self) {
            STATES.set(core::mem::take(&mut self.0));
        }
    }

    let mut states = vec![State::Idle; RULES.len()];
    for &rule in disabled {
        states[rule] = State::Off;
    }
    let _restore = Restore(STATES.replace(states));
    let result = work();
    let states = STATES.take();
    (result, (0..states.len()).filter(|&rule| states[rule] == State::Matched).collect())
}

pub(crate) fn is_enabled(rule: usize) -> bool {
    STATES.with_borrow(|states| states.get(rule) != Some(&State::Off))
}

pub(crate) fn note_match(rule: usize) {
    STATES.with_borrow_mut(|states| {
        if let Some(state) = states.get_mut(rule) {
            *state = State::Matched;
        }
    });
}

/// For a fold that Rust matches: whether the rule of this name is on, in which case it counts as matched.
pub(crate) fn fire(name: &str) -> bool {
    let rule = RULES.iter().position(|rule| rule.name == name).expect("a rule stands for each fold");
    is_enabled(rule).then(|| note_match(rule)).is_some()
}
