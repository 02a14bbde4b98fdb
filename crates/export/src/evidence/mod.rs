//! Finds, among our filetests, the functions that show what each rule and change does.

pub(crate) mod cases;
pub(crate) mod examples;
pub(crate) mod output;
pub(crate) mod runs;
pub(crate) mod samples;
pub(crate) mod witness;

use std::collections::BTreeSet;

/// Rules that are on, as indexes into `RULES`.
pub(crate) type Rules = BTreeSet<usize>;
