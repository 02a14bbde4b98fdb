//! The source that patches apply to: the published crates, or a checkout.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use shiftfold::tooling::{RELEASE, SERIES};
use shiftfold_overlay::{Source, read, series_of};
use shiftfold_series::Served;

pub(crate) const CODEGEN: &str = "cranelift/codegen";
pub(crate) const CODEGEN_META: &str = "cranelift/codegen/meta";
pub(crate) const ASSEMBLER: &str = "cranelift/assembler-x64";
pub(crate) const ASSEMBLER_META: &str = "cranelift/assembler-x64/meta";
pub(crate) const NATIVE: &str = "cranelift/native";
pub(crate) const WASMTIME: &str = "crates/wasmtime";
pub(crate) const FILETESTS: &str = "cranelift/filetests/filetests";

const COMPILER: [&str; 4] = [CODEGEN, CODEGEN_META, ASSEMBLER, ASSEMBLER_META];

/// Each crate's folder in the repository and its name.
const CRATES: [(&str, &str); 6] = [
    (CODEGEN, "cranelift-codegen"),
    (CODEGEN_META, "cranelift-codegen-meta"),
    (ASSEMBLER, "cranelift-assembler-x64"),
    (ASSEMBLER_META, "cranelift-assembler-x64-meta"),
    (NATIVE, "cranelift-native"),
    (WASMTIME, "wasmtime"),
];

/// Texts by their path from the repository's root.
pub(crate) type Files = BTreeMap<String, String>;

pub(crate) struct Base {
    pub files: Files,
    checkout: Option<PathBuf>,
}

impl Base {
    /// Cranelift's own crates. The rest wait for [`Self::add_embedders`], since few patches need them.
    pub fn open(checkout: Option<&Path>) -> Result<Self> {
        if let Some(root) = checkout {
            let own = series_for(root)?;
            ensure!(own.series == SERIES, "{} takes patches for Cranelift {own}, and not 0.{SERIES}", root.display());
        }
        let mut base = Self { files: Files::new(), checkout: checkout.map(Path::to_owned) };
        for folder in COMPILER {
            let source = Source::read(&base.locate(folder)?.join("src"), &["rs", "isle"])?;
            base.files.extend(source.files.into_iter().map(|(name, text)| (format!("{folder}/src/{name}"), text)));
        }
        Ok(base)
    }

    /// Reads the files of other crates that a new setting touches.
    pub fn add_embedders(&mut self) -> Result<()> {
        for (folder, names) in [(NATIVE, &["src/lib.rs"][..]), (WASMTIME, &["src/config.rs", "src/engine.rs"])] {
            let root = self.locate(folder)?;
            for name in names.iter().filter(|name| root.join(name).is_file()) {
                self.files.insert(format!("{folder}/{name}"), read(&root.join(name))?);
            }
        }
        Ok(())
    }

    pub fn is_checkout(&self) -> bool {
        self.checkout.is_some()
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.contains_key(path) || self.checkout.as_ref().is_some_and(|root| root.join(path).exists())
    }

    /// Empty if there is no such file.
    pub fn text(&self, path: &str) -> &str {
        self.files.get(path).map_or("", String::as_str)
    }

    /// The text of a file once `changed`, which holds what differs from this base, is applied.
    pub fn text_in<'a>(&'a self, changed: &'a Files, path: &str) -> &'a str {
        changed.get(path).map_or(self.text(path), String::as_str)
    }

    /// The same, to edit.
    pub fn open_in<'a>(&self, changed: &'a mut Files, path: &str) -> &'a mut String {
        changed.entry(path.to_owned()).or_insert_with(|| self.text(path).to_owned())
    }

    fn locate(&self, folder: &str) -> Result<PathBuf> {
        self.checkout.as_ref().map_or_else(|| published(folder), |root| Ok(root.join(folder)))
    }
}

/// The series whose patches suit a checkout: its own, or our newest for a later one.
pub fn series_for(root: &Path) -> Result<Served> {
    ensure!(root.is_dir(), "{} is not a folder", root.display());
    for file in COMPILER.map(|folder| format!("{folder}/src/lib.rs")) {
        ensure!(
            root.join(&file).is_file(),
            "{} is not the root of a Wasmtime checkout: it has no {file}",
            root.display()
        );
    }
    let manifest = root.join(CODEGEN).join("Cargo.toml");
    let text = read(&manifest)?;
    let version = text.lines().find_map(|line| line.strip_prefix("version")?.split('"').nth(1));
    let series = version.context("it gives no version").and_then(series_of);
    let served = series.and_then(|series| Served::find(series.min(Served::newest().series)));
    served.with_context(|| manifest.display().to_string())
}

/// The path of a file under cranelift-codegen's `src/`.
pub(crate) fn in_codegen(name: &str) -> String {
    format!("{CODEGEN}/src/{name}")
}

fn published(folder: &str) -> Result<PathBuf> {
    let (_, name) = CRATES.iter().find(|known| known.0 == folder).expect("each folder is listed");
    let version = if folder == WASMTIME { &Served::find(SERIES)?.wasmtime } else { RELEASE };
    let scratch = tempfile::tempdir()?;
    // The error's advice names a manifest in that folder.
    shiftfold_overlay::find(name, version, scratch.path()).inspect_err(|_| drop(scratch.keep()))
}

/// Copies the published crates into `root`, laid out as Wasmtime's repository is. This is the default base.
pub fn write_published(root: &Path) -> Result<()> {
    for (folder, ..) in CRATES {
        let from = published(folder)?;
        for entry in walkdir::WalkDir::new(&from) {
            let entry = entry?;
            let to = root.join(folder).join(entry.path().strip_prefix(&from)?);
            let done = if entry.file_type().is_dir() {
                fs::create_dir_all(&to)
            } else {
                fs::copy(entry.path(), &to).map(drop)
            };
            done.with_context(|| format!("cannot write {}", to.display()))?;
        }
    }
    Ok(())
}
