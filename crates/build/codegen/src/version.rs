//! Names this build. Caches of compiled code key on the name, so it covers every source that decides the code.

use anyhow::{Context, Result};
use shiftfold_codegen_meta as meta;
use shiftfold_overlay::{self as overlay, Source, UPSTREAM};
use std::env;
use std::path::{Path, PathBuf};

/// Writes `VERSION`, and the flag by which a target reports it.
pub(crate) fn write(out: &Path, staged: &Source, rules: &Source) -> Result<()> {
    let helpers = Source::read(Path::new("src"), &["rs"])?;
    let [assembler, assembler_changes, assembler_meta_changes] =
        ["HASH", "CHANGES", "META_CHANGES"].map(|name| env::var(format!("DEP_SHIFTFOLD_ASSEMBLER_{name}")));
    let builders = hash_of_code(&build_crates(&assembler_changes?, &assembler_meta_changes?)?)?;
    let texts = staged.texts().chain(rules.texts()).chain(helpers.texts());
    let hash = overlay::hash(texts.chain([assembler?.as_str(), &builders]));
    overlay::write(
        &out.join("version.rs"),
        &format!(
            "/// Cranelift's version, and a hash of shiftfold's source.\n\
             pub const VERSION: &str = \"{UPSTREAM}+shiftfold.{hash}\";\n\
             const BUILD_FLAG: &str = \"not_shiftfold_{hash}\";\n"
        ),
    )
}

/// The folders of the crates that edit and generate Cranelift. The assembler's two are found by their lists of changes.
fn build_crates(assembler_changes: &str, assembler_meta_changes: &str) -> Result<[PathBuf; 5]> {
    let crate_of = |file: &str| {
        let folder = Path::new(file).ancestors().find(|folder| folder.join("Cargo.toml").is_file());
        folder.map(Path::to_owned).with_context(|| format!("{file} is in no crate"))
    };
    Ok([
        crate_of(assembler_changes)?,
        crate_of(assembler_meta_changes)?,
        env!("CARGO_MANIFEST_DIR").into(),
        crate_of(meta::CHANGES_MODULE)?,
        overlay::FOLDER.into(),
    ])
}

fn hash_of_code(crates: &[PathBuf]) -> Result<String> {
    let sources = crates.iter().map(|folder| Source::read(folder, &["rs"])).collect::<Result<Vec<_>>>()?;
    let files = sources.iter().flat_map(|source| &source.files);
    Ok(overlay::hash(files.filter(|(name, _)| !name.starts_with("tests/")).map(|(_, text)| text.as_str())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    fn ours() -> [PathBuf; 5] {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().display();
        build_crates(&format!("{root}/assembler/changes/mod.rs"), &format!("{root}/assembler-meta/changes.rs")).unwrap()
    }

    #[test]
    fn every_build_crate_is_hashed() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let folders = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path());
        let mut crates = Vec::from_iter(folders.filter(|folder| folder.join("src").is_dir()));
        crates.sort();
        assert_eq!(crates, ours());
    }

    #[test]
    fn an_edit_to_the_build_changes_the_hash_and_a_move_does_not() {
        let scratch = tempfile::tempdir().unwrap();
        let copies = ours().map(|folder| {
            let copy = scratch.path().join(folder.file_name().unwrap());
            for (name, text) in Source::read(&folder, &["rs"]).unwrap().files {
                overlay::write(&copy.join(name), &text).unwrap();
            }
            copy
        });
        let mut last = hash_of_code(&copies).unwrap();
        assert_eq!(last, hash_of_code(&ours()).unwrap());
        for file in [
            "assembler/changes/high_bytes.rs",
            "assembler-meta/changes.rs",
            "codegen/src/compile.rs",
            "codegen-meta/changes.rs",
            "overlay/src/embed.rs",
        ] {
            let path = scratch.path().join(file);
            overlay::write(&path, &(overlay::read(&path).unwrap() + "\n")).unwrap();
            let edited = hash_of_code(&copies).unwrap();
            assert_ne!(edited, last, "{file}");
            last = edited;
        }
    }
}
