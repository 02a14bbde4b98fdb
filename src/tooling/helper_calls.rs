//! Records the calls of our Rust helpers, so that a test can hold each against its spec. Not a stable interface.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt::Debug;

/// One call, with its tuple of arguments and its result as `Debug` prints them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub term: &'static str,
    pub args: String,
    pub result: String,
}

std::thread_local! {
    static CALLS: RefCell<Option<Vec<Call>>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns the calls that it made on this thread.
pub fn record<T>(work: impl FnOnce() -> T) -> (T, Vec<Call>) {
    CALLS.set(Some(Vec::new()));
    (work(), CALLS.take().unwrap_or_default())
}

pub(crate) fn note(term: &'static str, args: &dyn Debug, result: &dyn Debug) {
    CALLS.with_borrow_mut(|calls| {
        if let Some(calls) = calls {
            calls.push(Call { term, args: format!("{args:?}"), result: format!("{result:?}") });
        }
    });
}
