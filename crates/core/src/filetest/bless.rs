//! Writes new expectations into a file, all at once or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use super::check::{Check, Verdict};
use super::expectation::Edit;
use crate::interrupt::uninterrupted;
use crate::{ClifFile, InputError};

/// Makes the edits that `checks` call for, if any.
pub(super) fn write(file: &ClifFile, checks: &[Check]) -> Result<(), InputError> {
    let mut edits: Vec<&Edit> = Vec::new();
    for check in checks {
        if let Verdict::Blessed(own) = &check.verdict {
            edits.extend(own);
        }
    }
    if edits.is_empty() {
        return Ok(());
    }
    edits.sort_by_key(|edit| (edit.bytes.start, edit.bytes.end));
    // A `test` line that stands twice asks for its edits twice.
    edits.dedup_by(|a, b| a.bytes == b.bytes && a.text == b.text);

    let mut text = String::new();
    let mut copied = 0;
    for edit in edits {
        text += &file.text[copied..edit.bytes.start];
        text += &edit.text;
        copied = edit.bytes.end;
    }
    text += &file.text[copied..];

    let path = file.path.as_deref().ok_or_else(|| io::Error::other("it is not a file"));
    path.and_then(|path| uninterrupted(|| replace(path, &file.text, &text)))
        .map_err(|error| InputError::new(&file.name, None, format!("cannot bless: {error}")))
}

fn replace(path: &Path, old: &str, new: &str) -> io::Result<()> {
    // A symbolic link stays one.
    let path = path.canonicalize()?;
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    if metadata.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().expect("a file is in a folder"))?;
    draft.write_all(new.as_bytes())?;
    draft.as_file().set_permissions(metadata.permissions())?;
    draft.as_file().sync_all()?;
    let current = fs::read(&path)?;
    if current != old.as_bytes() && current != new.as_bytes() {
        return Err(io::Error::other("it changed while its tests ran"));
    }
    draft.persist(path)?;
    Ok(())
}
