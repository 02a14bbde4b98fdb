//! Embeds the source of the tools, so that an installed command can build them for another series.

use shiftfold_overlay::{Result, Source, out_dir, run, write};
use std::{path::Path, process::ExitCode};

const FILES: [&str; 6] = [
    "Cargo.lock",
    "Cargo.toml",
    "README.md",
    "examples/jit/Cargo.toml",
    "examples/jit/src/main.rs",
    "examples/lookup.clif",
];
const FOLDERS: [&str; 7] = ["build", "crates", "docs", "filetests", "isle", "series", "src"];

fn main() -> ExitCode {
    run(|| write(&out_dir()?.join("tree.rs"), &format!("&[{}]", rows()?)))
}

fn rows() -> Result<String> {
    let root = Path::new(shiftfold_source::ROOT);
    let mut rows = String::new();
    // A package from a registry has only some of these.
    for part in FILES.into_iter().chain(FOLDERS).filter(|part| root.join(part).exists()) {
        println!("cargo::rerun-if-changed={}", root.join(part).display());
        let mut names = vec![part.to_owned()];
        if FOLDERS.contains(&part) {
            let files =
                Source::read(&root.join(part), &["clif", "css", "html", "isle", "js", "md", "rs", "toml", "txt"])?
                    .files;
            names = files.into_keys().map(|name| format!("{part}/{name}")).collect();
        }
        rows.extend(names.iter().map(|name| format!("({name:?}, include_str!({:?})),\n", root.join(name))));
    }
    Ok(rows)
}
