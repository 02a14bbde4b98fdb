//! What a run found.

use std::path::PathBuf;

use serde::Serialize;
use shiftfold_core::InputError;

/// The outcome of a run.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// Those that save most come first.
    pub rules: Vec<Discovery>,
    /// How far it got.
    pub summary: Summary,
    /// The functions that could not be read.
    pub errors: Vec<InputError>,
}

/// How far a run has got.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Summary {
    /// Those that were harvested.
    pub functions: usize,
    /// The distinct expressions in them.
    pub shapes: usize,
    /// One for each shape, and a deeper one for each that is large.
    pub searches: usize,
    /// How many of those are done.
    pub searched: usize,
    /// The shapes that have a shorter form, for which no rule was proved.
    pub unproved: usize,
    /// Whether the budget ended the run.
    pub out_of_time: bool,
}

/// One proved rule.
#[derive(Clone, Debug, Serialize)]
pub struct Discovery {
    /// Also that of its files.
    pub name: String,
    /// The rule in one line.
    pub identity: String,
    /// Its ISLE.
    pub file: PathBuf,
    /// Its tests.
    pub filetest: PathBuf,
    /// The types at which it can match.
    pub proved_types: Vec<String>,
    /// It gains at more than the width that it was found at.
    pub any_width: bool,
    /// It names no number but 0, 1, -1 and those that depend on the width.
    pub any_constants: bool,
    /// The x86-64 instructions that it saves where it was found.
    pub saves: usize,
    /// Those saved in all its places, where each loop counts eightfold.
    pub weight: u64,
    /// The names of the functions that it would shorten.
    pub functions: Vec<String>,
    /// The same functions, with their files.
    pub places: Vec<Place>,
}

/// A function that a rule would shorten.
#[derive(Clone, Debug, Serialize)]
pub struct Place {
    /// As the user named it.
    pub file: String,
    /// It is 0 in WebAssembly.
    pub line: usize,
    /// Such as `%f`.
    pub function: String,
    /// How often the rule matches there.
    pub matches: usize,
}
