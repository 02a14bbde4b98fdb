//! The output folder. It may replace an earlier export, and nothing else.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use shiftfold_overlay::hash;

use crate::base::Files;

/// Lists what an export wrote, each file with its hash.
const RECORD: &str = ".shiftfold-export";

/// The files that an export into `folder` may remove. Fails if it holds any other.
pub(crate) fn replaceable(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries.with_context(|| format!("cannot use {} as the output folder", folder.display()))?,
    };
    let record = fs::read_to_string(folder.join(RECORD)).unwrap_or_default();
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    for path in &paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_intact = |text: String| record.lines().any(|recorded| recorded == line(&name, &text));
        if name != RECORD && !fs::read_to_string(path).is_ok_and(is_intact) {
            let is_known = record.lines().any(|recorded| recorded.ends_with(&format!(" {name}")));
            let cause = if is_known { "was edited after it was exported" } else { "is not from an export" };
            bail!("{} {cause}, so nothing was written; choose a new or empty folder", path.display());
        }
    }
    Ok(paths)
}

pub(crate) fn write(folder: &Path, files: &Files) -> Result<()> {
    for path in replaceable(folder)?.iter().filter(|path| !path.ends_with(RECORD)) {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    // First, so that an export that is cut short can be replaced too.
    let record = String::from_iter(files.iter().map(|(name, text)| line(name, text) + "\n"));
    shiftfold_overlay::write(&folder.join(RECORD), &record)?;
    files.iter().try_for_each(|(name, text)| shiftfold_overlay::write(&folder.join(name), text))
}

fn line(name: &str, text: &str) -> String {
    format!("{} {name}", hash([text]))
}
