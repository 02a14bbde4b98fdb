//! Names this build. Caches of compiled code key on the name, so it covers every source that decides the code.

use crate::{RELEASE, read_ours};
use anyhow::Result;
use shiftfold_overlay::{self as overlay, Source};
use std::path::{Path, PathBuf};

/// Writes `VERSION`, and the flag by which a target reports it. `inputs` are the texts that the build has read.
pub(crate) fn write<'a>(out: &Path, inputs: impl Iterator<Item = &'a str>) -> Result<()> {
    let (helpers, builders) = (read_ours("src", "rs")?, hash_of_code(&builders())?);
    let hash = overlay::hash(helpers.texts().chain([RELEASE, &builders, &overlay::hash(inputs)]));
    overlay::write(
        &out.join("version.rs"),
        &format!(
            "/// Cranelift's version, and a hash of shiftfold's source.\n\
             pub const VERSION: &str = \"{RELEASE}+shiftfold.{hash}\";\n\
             const BUILD_FLAG: &str = \"not_shiftfold_{hash}\";\n"
        ),
    )
}

/// The folders of the code that edits and generates Cranelift.
fn builders() -> [PathBuf; 4] {
    [
        Path::new(shiftfold_source::ROOT).join("build"),
        shiftfold_codegen_changes::FOLDER.into(),
        overlay::FOLDER.into(),
        shiftfold_sibling_changes::FOLDER.into(),
    ]
}

fn hash_of_code(folders: &[PathBuf]) -> Result<String> {
    let sources = folders.iter().map(|folder| Source::read(folder, &["rs"])).collect::<Result<Vec<_>>>()?;
    Ok(overlay::hash(sources.iter().flat_map(Source::texts)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn every_build_crate_is_hashed() {
        let crates = fs::read_dir(Path::new(shiftfold_source::ROOT).join("crates/build")).unwrap();
        let mut crates = Vec::from_iter(crates.map(|entry| entry.unwrap().path()));
        crates.sort();
        assert_eq!(crates, builders()[1..]);
    }

    #[test]
    fn an_edit_to_the_build_changes_the_hash_and_a_move_does_not() {
        let scratch = tempfile::tempdir().unwrap();
        let copies = builders().map(|folder| {
            let copy = scratch.path().join(folder.file_name().unwrap());
            for (name, text) in Source::read(&folder, &["rs"]).unwrap().files {
                overlay::write(&copy.join(name), &text).unwrap();
            }
            copy
        });
        let mut last = hash_of_code(&copies).unwrap();
        assert_eq!(last, hash_of_code(&builders()).unwrap());
        for file in [
            "build/compile.rs",
            "codegen/src/memory.rs",
            "overlay/src/embed.rs",
            "siblings/src/assembler/high_bytes.rs",
        ] {
            let path = scratch.path().join(file);
            overlay::write(&path, &(overlay::read(&path).unwrap() + "\n")).unwrap();
            let edited = hash_of_code(&copies).unwrap();
            assert_ne!(edited, last, "{file}");
            last = edited;
        }
    }
}
