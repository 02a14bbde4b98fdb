//! Reads CLIF as any Cranelift from 0.110 on has printed it.
//!
//! `respell` rewrites a function line for line, so that Cranelift's reader takes it and its messages keep their
//! places. What needs a value's type is left as a mark, and `finish` completes it in the parsed function.

mod finish;
mod hints;
mod respell;
#[cfg(test)]
mod tests;
mod words;

pub(super) use hints::hint;
pub(super) use respell::Respelled;
