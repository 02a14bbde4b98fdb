//! Not a stable interface.
//!
//! Writes shiftfold's rules as patches for Wasmtime's repository, each with its tests and a fact sheet.
//!
//! The `library` cuts our ISLE, Rust and changes into pieces that know what they need. The `plan` deals those out to
//! patches, with `evidence` from our filetests. `render` gives upstream's source after each patch, and a patch is the
//! difference between two of those.

mod base;
mod changes;
mod evidence;
mod isle;
mod library;
mod plan;
mod presence;
mod render;
mod rust;
mod series;
mod settings;
mod sources;
mod text;
mod write;

use std::path::PathBuf;

use anyhow::Result;

use base::Base;
pub use base::{series_for, write_published};
use library::{Library, Piece};
use plan::{Plan, Planned, selection::Wanted};
use presence::Presence;
use write::proofs::Proofs;

/// What to export, and where.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A folder that is new, empty, or holds only an earlier export.
    pub out: PathBuf,
    /// A checkout to take as the base in place of the published source. It is only read.
    pub wasmtime: Option<PathBuf>,
    /// Rules, families, or `fixes`. None means everything.
    pub names: Vec<String>,
    /// Whether to prove the rules, for the fact sheets.
    pub prove: bool,
}

impl Options {
    /// Fails on an unknown name, and on a folder that may not be replaced.
    pub fn check(&self) -> Result<()> {
        Wanted::parse(&self.names)?;
        write::folder::replaceable(&self.out).map(drop)
    }
}

/// What an export wrote.
#[derive(Clone, Debug)]
pub struct Series {
    /// In the order that they apply.
    pub patches: Vec<Patch>,
    /// What was asked for and is not exported.
    pub left_out: Vec<LeftOut>,
    /// What the sender has to make up for.
    pub warnings: Vec<String>,
    /// Why the patches may not compile in the checkout.
    pub faults: Vec<String>,
    /// The exported rules whose proofs failed.
    pub unproved: Vec<String>,
}

/// One patch of a series.
#[derive(Clone, Debug)]
pub struct Patch {
    /// Its name in the output folder.
    pub file: String,
    /// Its subject line.
    pub title: String,
    /// The names of its rules.
    pub rules: Vec<String>,
}

/// A rule or a fix that the base has already, or cannot take.
#[derive(Clone, Debug)]
pub struct LeftOut {
    /// The rule's name, or the fix's subject.
    pub name: String,
    /// Why.
    pub reason: String,
}

/// Writes the patches. On an error in the input, nothing is written or removed.
pub fn export(options: &Options) -> Result<Series> {
    let wanted = Wanted::parse(&options.names)?;
    write::folder::replaceable(&options.out)?;
    let mut base = Base::open(options.wasmtime.as_deref())?;
    let library = Library::read(&base)?;
    let presence = Presence::of(&base, &library);
    let our_settings = Vec::from_iter(library.changes.iter().flat_map(settings::added_by).map(|setting| setting.name));
    let samples = evidence::samples::read(&our_settings)?;
    let plan = Plan::new(&wanted, &library, &presence, &samples)?;

    let adds_setting =
        |piece: &Piece| matches!(piece, Piece::Change(at) if !settings::added_by(&library.changes[*at]).is_empty());
    if plan.patches.iter().flat_map(|patch| &patch.pieces).any(adds_setting) {
        base.add_embedders()?;
    }
    let rules = plan.patches.iter().flat_map(Planned::rules).copied();
    let proofs = if options.prove { Proofs::run(rules)? } else { Proofs::default() };
    let (series, files) = series::build(&plan, &base, &library, &presence, &proofs)?;
    write::folder::write(&options.out, &files)?;
    Ok(series)
}
