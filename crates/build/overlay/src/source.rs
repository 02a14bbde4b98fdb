//! A folder of source files, held in memory while it is edited.

use crate::{Change, Edit, embed, locate};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// Text files by their path, with forward slashes, from one folder.
#[derive(Clone, Default)]
pub struct Source {
    pub files: BTreeMap<String, String>,
}

impl Source {
    /// The `src/` of the published crate `name`.
    pub fn published(name: &str, version: &str) -> Result<Self> {
        Self::read(&locate::published(name, version)?.join("src"), &["rs", "isle", "md"])
    }

    /// The files at any depth under `folder` that have one of `extensions`.
    pub fn read(folder: &Path, extensions: &[&str]) -> Result<Self> {
        let mut source = Self::default();
        let mut pending = vec![String::new()];
        while let Some(prefix) = pending.pop() {
            let dir = folder.join(&prefix);
            for entry in fs::read_dir(&dir).with_context(|| format!("cannot list {}", dir.display()))? {
                let entry = entry?;
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
                if name.starts_with('.') {
                    // An editor's lock or swap file.
                } else if path.is_dir() {
                    pending.push(format!("{prefix}{name}/"));
                } else if path.extension().is_some_and(|found| extensions.iter().any(|e| found == *e)) {
                    source.files.insert(prefix.clone() + &name, crate::read(&path)?);
                }
            }
        }
        Ok(source)
    }

    /// Makes those of `changes` that are for `series`.
    pub fn apply(&mut self, changes: &[Change], series: u16) -> Result<()> {
        for change in changes {
            for edit in change.edits_for(series) {
                self.edit(edit).with_context(|| format!("Cranelift 0.{series} ({})", change.reason))?;
            }
        }
        Ok(())
    }

    pub fn edit(&mut self, edit: &Edit) -> Result<()> {
        let text = self.files.entry(edit.file.to_string()).or_default();
        *text = edit.apply(text).with_context(|| format!("cannot edit src/{}", edit.file))?;
        Ok(())
    }

    /// Writes the files to `OUT_DIR`, fit for `include!`, and returns the staged crate's root.
    pub fn stage(&self) -> Result<PathBuf> {
        let root = crate::out_dir()?.join("upstream");
        for (name, text) in &self.files {
            crate::write(&root.join("src").join(name), &embed::prepare(name, text))?;
        }
        Ok(root)
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.files.values().map(String::as_str)
    }
}
