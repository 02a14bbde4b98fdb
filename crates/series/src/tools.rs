//! Builds the tools for another series, in a copy of the workspace.
//!
//! One binary cannot hold them all: each series is two more Cranelifts, and asks for a newer Rust than we do.

use std::collections::HashSet;
use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use shiftfold_overlay::{read, write};

use crate::{Served, TREE, file};

/// The copy is built as this program was.
const PROFILE: (&str, &str) = if cfg!(debug_assertions) { ("dev", "debug") } else { ("release", "release") };

/// Lists the files that were copied.
const RECORD: &str = "copied.txt";

/// A copy of the workspace whose Cranelift is another series. No other process changes it while this lives.
pub struct Tools {
    served: Served,
    folder: PathBuf,
    _lock: File,
}

impl Tools {
    /// Brings the copy in the user's cache up to date.
    pub fn of(served: &Served) -> Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let cache = cache.context("there is no folder to build in: set XDG_CACHE_HOME")?;
        Self::at(&std::path::absolute(cache)?.join(format!("shiftfold/tools-{served}-{}", PROFILE.0)), served)
    }

    fn at(folder: &Path, served: &Served) -> Result<Self> {
        ensure!(
            file("crates/cli/Cargo.toml").is_some(),
            "this command came without the source that it needs for Cranelift {served}: install it from its repository"
        );
        fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
        let lock = File::create(folder.join("lock")).and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.with_context(|| format!("cannot lock {}", folder.display()))?;
        let tools = Self { served: served.clone(), folder: folder.to_owned(), _lock: lock };
        tools.copy()?;
        Ok(tools)
    }

    /// Writes only what differs, so that Cargo builds only that again.
    fn copy(&self) -> Result<()> {
        let names: HashSet<&str> = TREE.iter().map(|(name, _)| *name).collect();
        for stale in read(&self.folder.join(RECORD)).unwrap_or_default().lines().filter(|name| !names.contains(name)) {
            let _ = fs::remove_file(self.folder.join(stale));
        }
        write(&self.folder.join(RECORD), &String::from_iter(TREE.iter().map(|(name, _)| format!("{name}\n"))))?;
        for &(name, text) in TREE {
            match name {
                "Cargo.toml" => drop(self.update(name, &manifest(text, &self.served)?)?),
                // Cargo changes Cranelift's entries and keeps the rest, and that work must last.
                "Cargo.lock" if !self.update("Cargo.lock.original", text)? => {}
                _ => drop(self.update(name, text)?),
            }
        }
        Ok(())
    }

    /// Returns whether the file had to be written.
    fn update(&self, name: &str, text: &str) -> Result<bool> {
        let path = self.folder.join(name);
        let differs = !fs::read(&path).is_ok_and(|old| old == text.as_bytes());
        differs.then(|| write(&path, text)).transpose().map(|_| differs)
    }

    /// Cargo's `command` in the copy. It must be one that compiles.
    pub fn cargo(&self, command: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args([command, "--ignore-rust-version", "--profile", PROFILE.0, "--target-dir", "target"]);
        cargo.current_dir(&self.folder);
        cargo
    }

    /// Whether the command was built before, if from other source.
    pub fn were_built(&self) -> bool {
        self.binary().exists()
    }

    /// Builds the command `shiftfold`, and gives its path. Cargo's progress shows only the first time.
    pub fn build(&self) -> Result<PathBuf> {
        let status = self.cargo("build").args(self.were_built().then_some("--quiet")).status();
        let status = status.with_context(|| format!("cannot run cargo to build for Cranelift {}", self.served))?;
        ensure!(status.success(), "cannot build for Cranelift {} in {}", self.served, self.folder.display());
        Ok(self.binary())
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    fn binary(&self) -> PathBuf {
        self.folder.join("target").join(PROFILE.1).join("shiftfold").with_extension(env::consts::EXE_EXTENSION)
    }
}

/// The workspace's manifest, with `to` in the place of the series that it names.
fn manifest(text: &str, to: &Served) -> Result<String> {
    let from = Served::of_workspace()?;
    let line = |line: &str| match line.split_once(" = ") {
        Some((name @ ("cranelift-reader" | "cranelift-interpreter"), _)) if to.borrows.is_some() => {
            let short = name.trim_start_matches("cranelift-");
            format!("{name} = {{ package = \"shiftfold-{short}\", path = \"series/{to}/{short}\" }}")
        }
        Some(("pulley-interpreter" | "wasmtime", _)) => line.replace(from.wasmtime_series(), to.wasmtime_series()),
        // Stock must be the release that we edit, and no lock file says so.
        Some(("cranelift-codegen", _)) => line.replace(&from.to_string(), &format!("={}", to.cranelift)),
        _ => line.replace(&from.to_string(), &to.to_string()),
    };
    Ok(text.lines().map(|old| line(old) + "\n").collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_names_only_its_own_series() {
        let all = Served::all();
        // A copy of a copy is never made.
        let (home, is_original) = (file("Cargo.toml").unwrap(), Served::of_workspace().unwrap() == all[0]);
        for to in all[1..].iter().filter(|_| is_original) {
            let text = manifest(home, to).unwrap();
            assert!(
                text.contains(&format!("\"={}\"", to.cranelift)) && text.contains(&format!("series/{to}/compiler"))
            );
            for other in all.iter().filter(|other| *other != to) {
                let names = [other.to_string(), format!("\"{}\"", other.wasmtime_series())];
                assert!(names.iter().all(|name| !text.contains(name)), "{other} is in:\n{text}");
            }
        }
    }

    #[test]
    fn a_second_copy_mends_what_differs_and_touches_nothing_else() {
        let (scratch, served) = (tempfile::tempdir().unwrap(), Served::newest());
        let path = |name| scratch.path().join(name);
        drop(Tools::at(scratch.path(), &served).unwrap());
        let modified = || path("src/lib.rs").metadata().unwrap().modified().unwrap();
        let before = modified();
        for name in ["Cargo.lock", "build/lib.rs", "isle/opt/gone.isle"] {
            write(&path(name), "changed").unwrap();
        }
        write(&path(RECORD), "isle/opt/gone.isle\n").unwrap();

        drop(Tools::at(scratch.path(), &served).unwrap());
        assert_eq!(read(&path("Cargo.lock")).unwrap(), "changed");
        assert_eq!(read(&path("build/lib.rs")).unwrap(), file("build/lib.rs").unwrap());
        assert!(!path("isle/opt/gone.isle").exists() && modified() == before);
    }
}
