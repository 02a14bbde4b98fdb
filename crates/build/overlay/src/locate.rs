//! Finds the unpacked source of a published Cranelift crate.

use crate::UPSTREAM;
use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use std::{env, process::Command};

const FOLDER_VARIABLE: &str = "SHIFTFOLD_UPSTREAM";

/// Looks in `SHIFTFOLD_UPSTREAM` or beside the crate being built, then asks Cargo.
pub(crate) fn published(name: &str) -> Result<PathBuf> {
    println!("cargo::rerun-if-env-changed={FOLDER_VARIABLE}");
    if let Some(folder) = env::var_os(FOLDER_VARIABLE).map(PathBuf::from) {
        return unpacked_in(&folder, name)
            .with_context(|| format!("{FOLDER_VARIABLE} is {}, which holds no {name} {UPSTREAM}", folder.display()));
    }
    // A registry and `cargo vendor` both unpack crates side by side.
    let beside = env::var_os("CARGO_MANIFEST_DIR").map(|here| Path::new(&here).join(".."));
    match beside.and_then(|folder| unpacked_in(&folder, name)) {
        Some(dir) => Ok(dir),
        None => ask_cargo(name),
    }
}

fn unpacked_in(folder: &Path, name: &str) -> Option<PathBuf> {
    let pinned = format!("name = \"{name}\"\nversion = \"{UPSTREAM}\"");
    [folder.join(format!("{name}-{UPSTREAM}")), folder.join(name)]
        .into_iter()
        .find(|dir| crate::read(&dir.join("Cargo.toml")).is_ok_and(|text| text.contains(&pinned)))
}

/// A patched crate is in nobody's lock file, so a manifest of our own has to depend on it.
fn ask_cargo(name: &str) -> Result<PathBuf> {
    let manifest = crate::out_dir()?.join("locate/Cargo.toml");
    crate::write(&manifest.with_file_name("lib.rs"), "")?;
    crate::write(
        &manifest,
        &format!(
            "[package]\nname = 'locate'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n[workspace]\n\
             [dependencies]\n{name} = {{ version = '={UPSTREAM}', default-features = false }}\n"
        ),
    )?;
    let metadata = |flags: &[&str]| {
        Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(["metadata", "--format-version=1", "--manifest-path"])
            .arg(&manifest)
            .args(flags)
            .current_dir(crate::out_dir()?)
            .output()
            .context("cannot run cargo")
    };
    let mut output = metadata(&["--offline"])?;
    if !output.status.success() {
        output = metadata(&[])?;
    }
    if !output.status.success() {
        bail!(
            "shiftfold needs the source of {name} {UPSTREAM}, and Cargo could not get it:\n{}\n\
             With a network, run\n    cargo fetch --manifest-path {}\n\
             or set {FOLDER_VARIABLE} to a folder that holds the unpacked crate.",
            String::from_utf8_lossy(&output.stderr).trim(),
            manifest.display(),
        );
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    packages
        .filter(|package| package["name"] == name && package["version"] == UPSTREAM)
        .find_map(|package| Path::new(package["manifest_path"].as_str()?).parent())
        .map(PathBuf::from)
        .with_context(|| format!("Cargo's metadata does not list {name} {UPSTREAM}"))
}
