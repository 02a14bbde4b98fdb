//! Copies a published Cranelift crate's source into `OUT_DIR` and edits the copy.
//!
//! This is the plumbing of shiftfold's build scripts, and not a stable interface.

mod edit;
mod embed;
mod locate;
mod series;
mod source;

pub use anyhow::Result;
pub use edit::{Change, Edit, Role};
pub use locate::{STAGED, find, manifest_for, resolve};
pub use series::{EVERY, Span, series_of, since, until};
pub use source::Source;

use anyhow::Context;
use std::hash::Hasher;
use std::path::{Path, PathBuf};
use std::{env, fs, process::ExitCode};

/// Where this crate's source is, which in a registry is anywhere.
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

/// Runs a build script's work, and reports its failure without a backtrace.
pub fn run(work: impl FnOnce() -> Result<()>) -> ExitCode {
    match work() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Stages a published crate with those of `changes` that are for `series`, for `include!` of
/// `OUT_DIR/upstream/src/lib.rs`.
pub fn stage(name: &str, version: &str, changes: &[Change], series: u16) -> Result<()> {
    let mut source = Source::published(name, version)?;
    source.apply(changes, series)?;
    source.stage().map(drop)
}

/// The folder that Cargo gives the running build script.
pub fn out_dir() -> Result<PathBuf> {
    let dir = env::var_os("OUT_DIR").context("OUT_DIR is not set: run this from Cargo")?;
    Ok(dir.into())
}

/// A hash of `texts` that is the same on every machine.
pub fn hash<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = fnv::FnvHasher::default();
    for text in texts {
        hasher.write(text.as_bytes());
        hasher.write_u8(0xff);
    }
    format!("{:016x}", hasher.finish())
}

/// Reads a text file, with LF line ends whatever the checkout has.
pub fn read(path: &Path) -> Result<String> {
    let text = fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

/// Writes a file and the folders above it.
pub fn write(path: &Path, text: &str) -> Result<()> {
    path.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| fs::write(path, text))
        .with_context(|| format!("cannot write {}", path.display()))
}
