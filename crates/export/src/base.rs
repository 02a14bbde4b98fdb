//! The source that patches apply to: the published crates, or a checkout.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use shiftfold_overlay::{Source, UPSTREAM, read};

pub(crate) const CODEGEN: &str = "cranelift/codegen";
pub(crate) const CODEGEN_META: &str = "cranelift/codegen/meta";
pub(crate) const ASSEMBLER: &str = "cranelift/assembler-x64";
pub(crate) const ASSEMBLER_META: &str = "cranelift/assembler-x64/meta";
pub(crate) const NATIVE: &str = "cranelift/native";
pub(crate) const WASMTIME: &str = "crates/wasmtime";
pub(crate) const FILETESTS: &str = "cranelift/filetests/filetests";

/// Each crate's folder in the repository, its name and its published version.
const CRATES: [(&str, &str, &str); 6] = [
    (CODEGEN, "cranelift-codegen", UPSTREAM),
    (CODEGEN_META, "cranelift-codegen-meta", UPSTREAM),
    (ASSEMBLER, "cranelift-assembler-x64", UPSTREAM),
    (ASSEMBLER_META, "cranelift-assembler-x64-meta", UPSTREAM),
    (NATIVE, "cranelift-native", UPSTREAM),
    (WASMTIME, "wasmtime", "48.0.11"),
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
        let mut base = Self { files: Files::new(), checkout: checkout.map(Path::to_owned) };
        for folder in [CODEGEN, CODEGEN_META, ASSEMBLER, ASSEMBLER_META] {
            if let Some(root) = checkout {
                ensure!(root.is_dir(), "{} is not a folder", root.display());
                ensure!(
                    root.join(folder).join("src/lib.rs").is_file(),
                    "{} is not the root of a Wasmtime checkout: it has no {folder}/src/lib.rs",
                    root.display()
                );
            }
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

/// The path of a file under cranelift-codegen's `src/`.
pub(crate) fn in_codegen(name: &str) -> String {
    format!("{CODEGEN}/src/{name}")
}

fn published(folder: &str) -> Result<PathBuf> {
    let (_, name, version) = CRATES.iter().find(|known| known.0 == folder).expect("each folder is listed");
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
