//! The slow tests. They build the patched source with Cranelift's own build script, and run the exported filetests.
//!
//!     scripts/series cargo 0.139 test --workspace --test export -- --ignored --nocapture
//!
//! `SHIFTFOLD_FAMILIES="opt/shifts/shift_pairs x64/address/lea"` limits the second to some families.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{env, fs};

use shiftfold::tooling::{RULES, SERIES};
use shiftfold_export::{Patch, write_published};
use shiftfold_series::Served;

use crate::support::{Exported, files_under, git_apply};

const MANIFEST: &str = r#"
[package]
name = "run_filetests"
edition = "2024"

[features]
all-arch = ["cranelift-codegen/all-arch"]

[dependencies]
anyhow = "1"
cranelift-codegen = { version = "SERIES", features = ["disas"] }
cranelift-native = "SERIES"
cranelift-reader = READER
filecheck = "0.5"
libc = "0.2"

[patch.crates-io]
cranelift-assembler-x64.path = "wasmtime/cranelift/assembler-x64"
cranelift-assembler-x64-meta.path = "wasmtime/cranelift/assembler-x64/meta"
cranelift-codegen.path = "wasmtime/cranelift/codegen"
cranelift-codegen-meta.path = "wasmtime/cranelift/codegen/meta"
cranelift-native.path = "wasmtime/cranelift/native"

[profile.dev]
debug = false
package.cranelift-isle.opt-level = 2

[workspace]
exclude = ["wasmtime"]
"#;

/// The tests share a build folder.
static PROJECT: Mutex<()> = Mutex::new(());

#[test]
#[ignore = "builds Cranelift with every back end"]
fn the_whole_series_builds_and_passes() {
    let _lock = PROJECT.lock();
    let (project, exported) = (Project::new(), Exported::of(&[], None));
    exported.apply_to(&project.source());
    let warnings = project.build(&["--features=all-arch"]).unwrap_or_else(|log| panic!("{log}"));
    println!(
        "{} patches: {}",
        exported.series.patches.len(),
        project.run_filetests().unwrap_or_else(|log| panic!("{warnings:#?}\n{log}"))
    );
    assert_eq!(warnings, BTreeSet::new());
}

#[test]
#[ignore = "builds Cranelift once for each family"]
fn the_first_patch_of_each_family_builds_and_passes_with_only_its_prerequisites() {
    let _lock = PROJECT.lock();
    let project = Project::new();
    // With one back end Cranelift allows dead code. Here it shows, and only that of the patches counts.
    let root = project.source().join("cranelift/codegen/src/lib.rs");
    fs::write(&root, fs::read_to_string(&root).unwrap().replace("not(feature = \"all-arch\"),", "any(),")).unwrap();

    let families = match env::var("SHIFTFOLD_FAMILIES") {
        Ok(names) => names.split_whitespace().map(String::from).collect(),
        Err(_) => BTreeSet::from_iter(RULES.iter().map(|rule| rule.family.to_owned())),
    };
    let mut failed = Vec::new();
    for family in families {
        let whole = Exported::of(&[&family], None);
        let is_own = |name: &String| RULES.iter().any(|rule| rule.name == name && rule.family == family);
        let first = whole.series.patches.iter().find(|patch| patch.rules.first().is_some_and(is_own)).unwrap();
        let is_whole = whole.series.patches.last().unwrap().file == first.file;
        let exported =
            if is_whole { whole } else { Exported::of(&Vec::from_iter(first.rules.iter().map(String::as_str)), None) };
        exported.apply_to(&project.source());
        let result = project.build(&[]).and_then(|warnings| {
            let (added, summary) = (exported.added(), project.run_filetests()?);
            let ours = Vec::from_iter(warnings.into_iter().filter(|warning| is_about(warning, &added)));
            if ours.is_empty() { Ok(summary) } else { Err(ours.join("\n")) }
        });
        let patches: &[Patch] = &exported.series.patches;
        println!("{family}, {} patches: {}", patches.len(), result.as_ref().unwrap_or_else(|error| error));
        failed.extend(result.is_err().then_some(family));
        patches.iter().rev().for_each(|patch| git_apply(&project.source(), &["--reverse"], &exported.path(patch)));
    }
    assert!(failed.is_empty(), "{failed:?}");
}

/// Code of Cranelift's that only its other back ends use is dead here, through no fault of the `added` lines.
fn is_about(warning: &str, added: &str) -> bool {
    let (file, text) = warning.trim_start_matches("wasmtime/").split_once(": ").unwrap();
    let defines = |name| {
        ["fn", "struct", "enum", "const", "pub(crate)"].iter().any(|kind| added.contains(&format!("{kind} {name}")))
    };
    !text.contains(" never ") || added.contains(file) && text.split('`').skip(1).step_by(2).any(defines)
}

/// The example `run_filetests`, on a copy of the published source.
struct Project(PathBuf);

impl Project {
    fn new() -> Self {
        let project = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("upstream"));
        if project.source().exists() {
            fs::remove_dir_all(project.source()).unwrap();
        }
        write_published(&project.source()).unwrap();
        let served = Served::find(SERIES).unwrap();
        let reader = match served.borrows {
            Some(_) => format!(
                "{{ package = 'shiftfold-reader', path = '{}/../../series/{served}/reader' }}",
                env!("CARGO_MANIFEST_DIR")
            ),
            None => format!("'{served}'"),
        };
        let manifest = MANIFEST.replace("SERIES", &served.to_string()).replace("READER", &reader);
        shiftfold_overlay::write(&project.0.join("Cargo.toml"), &manifest).unwrap();
        shiftfold_overlay::write(&project.0.join("src/main.rs"), include_str!("../../examples/run_filetests.rs"))
            .unwrap();
        project
    }

    fn source(&self) -> PathBuf {
        self.0.join("wasmtime")
    }

    /// The warnings, each with its file and not its line.
    fn build(&self, flags: &[&str]) -> Result<BTreeSet<String>, String> {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(["build", "--ignore-rust-version", "--message-format=short", "--target-dir=target"])
            .args(flags)
            .current_dir(&self.0);
        let output = cargo.env("CARGO_INCREMENTAL", "1").output().unwrap();
        let log = String::from_utf8_lossy(&output.stderr);
        assert!(!log.contains("was not used in the crate graph"), "{log}");
        let warnings = log.lines().filter_map(|line| line.split_once(": warning: "));
        let warnings = warnings.map(|(place, text)| format!("{}: {text}", place.split(':').next().unwrap()));
        if output.status.success() { Ok(warnings.collect()) } else { Err(log.into_owned()) }
    }

    fn run_filetests(&self) -> Result<String, String> {
        let tests = files_under(&self.source().join("cranelift/filetests"));
        let output = Command::new(self.0.join("target/debug/run_filetests")).args(tests).output().unwrap();
        let log = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).trim().to_owned();
        if output.status.success() { Ok(log) } else { Err(format!("{}\n{log}", output.status)) }
    }
}
