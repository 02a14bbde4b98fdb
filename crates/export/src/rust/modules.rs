//! The modules in the folders of `src/`, which go upstream as they stand.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use syn::spanned::Spanned;

use super::{children, tokens};
use crate::sources;

/// The folders whose modules are exported. Upstream gets a folder with the first of its modules.
const FOLDERS: [&str; 3] = ["analysis", "passes", "speedups"];

pub(crate) struct Module {
    pub folder: &'static str,
    pub name: String,
    /// Its lines in the folder's `mod.rs`.
    pub declaration: String,
    /// By their path under `src/`.
    pub files: Vec<(&'static str, &'static str)>,
    pub tokens: Vec<String>,
}

pub(crate) fn read() -> Result<Vec<Module>> {
    let mut modules = Vec::new();
    for folder in FOLDERS {
        let root = root_of(folder);
        for item in syn::parse_file(root).with_context(|| format!("cannot parse src/{folder}/mod.rs"))?.items {
            let syn::Item::Mod(item) = item else { continue };
            let name = item.ident.to_string();
            let gates = item.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            let gates = String::from_iter(gates.map(|gate| format!("{}\n", &root[gate.span().byte_range()])));
            let files = sources::files("src/").map(|(path, text)| (&path["src/".len()..], text));
            let files = Vec::from_iter(files.filter(|(path, _)| path.split(['/', '.']).take(2).eq([folder, &name])));
            let tokens = files.iter().flat_map(|(_, text)| tokens(text)).collect();
            modules.push(Module { folder, declaration: format!("{gates}pub(crate) mod {name};"), name, files, tokens });
        }
    }
    Ok(modules)
}

/// The modules that `tokens` name by a path.
pub(crate) fn named_in(tokens: &[String]) -> BTreeSet<&str> {
    FOLDERS.iter().flat_map(|folder| children(folder, tokens)).collect()
}

/// The opening comment of a folder's `mod.rs`.
pub(crate) fn heading_of(folder: &str) -> &'static str {
    root_of(folder).split_inclusive("\n\n").next().unwrap_or_default()
}

fn root_of(folder: &str) -> &'static str {
    sources::files(&format!("src/{folder}/mod.rs")).next().map_or("", |(_, text)| text)
}

impl Module {
    /// Its root file's path under `src/`, and text.
    pub fn root(&self) -> (&'static str, &'static str) {
        let is_root = |path: &str| path.ends_with("/mod.rs") || path.matches('/').count() == 1;
        *self.files.iter().find(|(path, _)| is_root(path)).expect("a module that compiles has a root")
    }

    /// The lines of its opening comment.
    pub fn summary(&self) -> Vec<String> {
        self.root().1.lines().map_while(|line| line.strip_prefix("//!")).map(|line| line.trim().to_owned()).collect()
    }

    /// Whether it is a pass that applies the fold of this name.
    pub fn applies(&self, fold: &str) -> bool {
        self.folder == "passes" && self.tokens.contains(&format!("{fold:?}"))
    }
}
