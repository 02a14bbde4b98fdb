use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use shiftfold_export::{Options, Patch, Series, export, write_published};
use tempfile::TempDir;

/// An export in a folder of its own.
pub struct Exported {
    pub series: Series,
    folder: TempDir,
}

impl Exported {
    pub fn of(names: &[&str], checkout: Option<&Path>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (out, wasmtime) = (folder.path().to_owned(), checkout.map(Path::to_owned));
        let names = names.iter().map(|name| name.to_string()).collect();
        Self { series: export(&Options { out, wasmtime, names, prove: false }).unwrap(), folder }
    }

    pub fn path(&self, patch: &Patch) -> PathBuf {
        self.folder.path().join(&patch.file)
    }

    pub fn text(&self, patch: &Patch) -> String {
        fs::read_to_string(self.path(patch)).unwrap()
    }

    pub fn sheet(&self, patch: &Patch) -> String {
        fs::read_to_string(self.path(patch).with_extension("md")).unwrap()
    }

    /// The lines that the series adds.
    pub fn added(&self) -> String {
        let text = String::from_iter(self.series.patches.iter().map(|patch| self.text(patch)));
        text.split_inclusive('\n').filter_map(|line| line.strip_prefix('+')).collect()
    }

    pub fn rules(&self) -> Vec<&str> {
        self.series.patches.iter().flat_map(|patch| &patch.rules).map(String::as_str).collect()
    }

    pub fn apply_to(&self, root: &Path) {
        self.series.patches.iter().for_each(|patch| git_apply(root, &[], &self.path(patch)));
    }
}

/// The published crates, laid out as the repository is.
pub fn published() -> TempDir {
    let root = tempfile::tempdir().unwrap();
    write_published(root.path()).unwrap();
    root
}

pub fn git_apply(root: &Path, flags: &[&str], patch: &Path) {
    let mut git = Command::new("git");
    git.args(["apply", "--whitespace=error"]).args(flags).arg(patch).current_dir(root);
    // Within another repository, git would pass over every path in silence.
    let output = git.env("GIT_CEILING_DIRECTORIES", root.parent().unwrap()).output().unwrap();
    assert!(output.status.success(), "{}: {}", patch.display(), String::from_utf8_lossy(&output.stderr));
}

/// Sorted.
pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
}
