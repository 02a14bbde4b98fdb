//! Finds the unpacked source of a published crate.

use anyhow::{Context, Result, bail};
use std::path::{Path, PathBuf};
use std::{env, process::Command};

const FOLDER_VARIABLE: &str = "SHIFTFOLD_UPSTREAM";

/// The crates that the build edits.
pub const STAGED: [&str; 4] =
    ["cranelift-assembler-x64", "cranelift-assembler-x64-meta", "cranelift-codegen", "cranelift-codegen-meta"];

/// [`find`], for a build script.
pub(crate) fn published(name: &str, version: &str) -> Result<PathBuf> {
    println!("cargo::rerun-if-env-changed={FOLDER_VARIABLE}");
    find(name, version, &crate::out_dir()?.join("locate"))
}

/// Looks in `SHIFTFOLD_UPSTREAM` or beside the crate being built, then asks Cargo.
///
/// An error may advise a command on a manifest in `scratch`, so keep that folder after one.
pub fn find(name: &str, version: &str, scratch: &Path) -> Result<PathBuf> {
    if let Some(folder) = env::var_os(FOLDER_VARIABLE).map(PathBuf::from) {
        return unpacked_in(&folder, name, version)
            .with_context(|| format!("{FOLDER_VARIABLE} is {}, which holds no {name} {version}", folder.display()));
    }
    // A registry and `cargo vendor` both unpack crates side by side.
    let beside = env::var_os("CARGO_MANIFEST_DIR").map(|here| Path::new(&here).join(".."));
    match beside.and_then(|folder| unpacked_in(&folder, name, version)) {
        Some(dir) => Ok(dir),
        None => resolve(name, &format!("={version}"), scratch).map(|(_, folder)| folder),
    }
}

fn unpacked_in(folder: &Path, name: &str, version: &str) -> Option<PathBuf> {
    let pinned = format!("name = \"{name}\"\nversion = \"{version}\"");
    [folder.join(format!("{name}-{version}")), folder.join(name)]
        .into_iter()
        .find(|dir| crate::read(&dir.join("Cargo.toml")).is_ok_and(|text| text.contains(&pinned)))
}

/// A patched crate is in nobody's lock file, so a manifest of our own has to depend on it.
/// The staged crates go together, so that one `cargo fetch` serves the whole build.
pub fn manifest_for(name: &str, requirement: &str) -> String {
    let names = if STAGED.contains(&name) { &STAGED[..] } else { &[name] };
    let pins =
        names.iter().map(|name| format!("{name} = {{ version = \"{requirement}\", default-features = false }}\n"));
    format!(
        "[package]\nname = \"shiftfold-upstream\"\nedition = \"2024\"\n\n[lib]\npath = \"unused.rs\"\n\n\
         [dependencies]\n{}\n[workspace]\n",
        String::from_iter(pins)
    )
}

/// Has Cargo get the crate `name` at a version that meets `requirement`. Gives that version and its folder.
pub fn resolve(name: &str, requirement: &str, scratch: &Path) -> Result<(String, PathBuf)> {
    let version = requirement.trim_start_matches('=');
    let manifest = scratch.join("Cargo.toml");
    crate::write(&manifest, &manifest_for(name, requirement))?;
    let metadata = |flags: &[&str]| {
        Command::new(env::var_os("CARGO").unwrap_or("cargo".into()))
            .args(["metadata", "--format-version=1"])
            .args(flags)
            .current_dir(scratch)
            .output()
            .with_context(|| format!("cannot run cargo to get {name} {version}; install it, or set {FOLDER_VARIABLE}"))
    };
    // Offline, a loose requirement would settle for the newest version that has been downloaded.
    let offline = requirement.starts_with('=').then(|| metadata(&["--offline"])).transpose()?;
    let output = offline.filter(|output| output.status.success()).map_or_else(|| metadata(&[]), Ok)?;
    if !output.status.success() {
        bail!(
            "shiftfold needs the source of {name} {version}, and Cargo could not get it:\n{}\n\n\
             With a network, run\n    cargo fetch --manifest-path \"{manifest}\"\n\
             or, in a project whose dependencies are vendored,\n    cargo vendor --sync \"{manifest}\"\n\
             Or set {FOLDER_VARIABLE} to a folder that holds the unpacked crates.",
            String::from_utf8_lossy(&output.stderr).trim(),
            manifest = manifest.display(),
        );
    }
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    let packages = metadata["packages"].as_array().into_iter().flatten();
    packages
        .filter(|package| package["name"] == name)
        .find_map(|package| {
            let folder = Path::new(package["manifest_path"].as_str()?).parent()?;
            Some((package["version"].as_str()?.to_owned(), folder.to_owned()))
        })
        .with_context(|| format!("Cargo's metadata does not list {name} {version}"))
}
