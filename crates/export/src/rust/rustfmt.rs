//! Formats Rust at upstream's width, which is rustfmt's default.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::io::Seek;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use shiftfold_core::parallel_map;

use crate::base::{Base, Files};

/// Formats the Rust in each of `trees`, and returns the paths that it could not.
///
/// A file that this rustfmt would change before our edits is left alone, so that no patch touches other lines.
pub(crate) fn format(trees: &mut [Files], base: &Base) -> Result<BTreeSet<String>> {
    let scratch = tempfile::tempdir()?;
    fs::write(scratch.path().join("rustfmt.toml"), "edition = \"2024\"\n")?;
    let files = trees.iter().flatten().filter(|(path, _)| path.ends_with(".rs"));
    let texts: BTreeSet<&str> = files.flat_map(|(path, text)| [base.text(path), text]).collect();
    let texts = Vec::from_iter(texts.into_iter().map(String::from));
    let results = parallel_map(&texts, |text| rustfmt(text, scratch.path()));
    let formatted: HashMap<&str, Option<String>> = texts.iter().map(String::as_str).zip(results).collect();

    let mut failed = BTreeSet::new();
    for (path, text) in trees.iter_mut().flatten().filter(|(path, _)| path.ends_with(".rs")) {
        let old = base.text(path);
        match &formatted[text.as_str()] {
            Some(new) if old.is_empty() || formatted[old].as_deref() == Some(old) => text.clone_from(new),
            _ => drop(failed.insert(path.clone())),
        }
    }
    Ok(failed)
}

fn rustfmt(text: &str, scratch: &Path) -> Option<String> {
    // From standard input, it does not look for the file's modules.
    let mut input = tempfile::tempfile_in(scratch).ok()?;
    std::io::Write::write_all(&mut input, text.as_bytes()).and_then(|()| input.rewind()).ok()?;
    let output = Command::new("rustfmt").current_dir(scratch).stdin(input).output().ok()?;
    output.status.success().then(|| String::from_utf8(output.stdout).ok())?
}
