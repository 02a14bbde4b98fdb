//! The ISLE compilation units: upstream's files, and ours among them.

use anyhow::{Result, anyhow, bail};
use cranelift_isle::{ast::Def, error::Errors, files::Files, lexer::Lexer, parser};
use shiftfold_codegen_meta::isle::get_isle_compilations;
use shiftfold_overlay::{self as overlay, Source};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The units that take our rules, each from the folder of its name under `isle/`.
pub(crate) const EXTENDED: [&str; 2] = ["opt", "x64"];
/// The folder under `isle/` whose helpers go into each of those.
const PRELUDE: &str = "prelude";

pub(crate) struct Unit {
    pub name: String,
    pub files: Vec<File>,
    pub output: PathBuf,
}

/// Named `isle/…` if it is ours, `src/…` if upstream's, and with no folder if generated.
#[derive(Clone)]
pub(crate) struct File {
    pub name: String,
    pub text: String,
}

pub(crate) fn parse(files: &[File]) -> Result<(Arc<Files>, Vec<Def>)> {
    let texts = files.iter().map(|file| (file.name.clone(), file.text.clone()));
    let files = Arc::new(Files::from_names_and_contents(texts));
    let mut defs = Vec::new();
    for (index, text) in files.file_texts.iter().enumerate() {
        let parsed = Lexer::new(index, text).and_then(parser::parse);
        defs.extend(parsed.map_err(|error| anyhow!("{}", Errors::new(vec![error], files.clone())))?);
    }
    Ok((files, defs))
}

pub(crate) fn list(staged: &Path, generated: &Path, ours: &Source) -> Result<Vec<Unit>> {
    let mut units = Vec::new();
    for compilation in get_isle_compilations(staged, generated).items {
        let mut files = Vec::new();
        for path in compilation.paths()? {
            let name = path.strip_prefix(staged).or(path.strip_prefix(generated))?;
            files.push(File { name: name.to_string_lossy().replace('\\', "/"), text: overlay::read(&path)? });
        }
        files.extend(our_files(ours, &compilation.name)?);
        units.push(Unit { name: compilation.name, files, output: compilation.output });
    }
    Ok(units)
}

fn our_files(ours: &Source, unit: &str) -> Result<Vec<File>> {
    let mut files = Vec::new();
    for (name, text) in &ours.files {
        let wanted = match name.split_once('/') {
            Some((PRELUDE, _)) => EXTENDED.contains(&unit),
            Some((folder, _)) if EXTENDED.contains(&folder) => folder == unit,
            _ => bail!("isle/{name}: an ISLE file belongs in isle/opt, isle/x64 or isle/{PRELUDE}"),
        };
        if wanted {
            files.push(File { name: format!("isle/{name}"), text: text.clone() });
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(files: &[&str], unit: &str) -> Result<Vec<String>> {
        let files = files.iter().map(|name| (name.to_string(), String::new())).collect();
        Ok(our_files(&Source { files }, unit)?.into_iter().map(|file| file.name).collect())
    }

    #[test]
    fn a_file_goes_to_the_unit_of_its_folder() {
        let files = ["opt/deep/a.isle", "prelude/b.isle", "x64/c.isle"];
        assert_eq!(names(&files, "opt").unwrap(), ["isle/opt/deep/a.isle", "isle/prelude/b.isle"]);
        assert_eq!(names(&files, "x64").unwrap(), ["isle/prelude/b.isle", "isle/x64/c.isle"]);
        assert!(names(&files, "s390x").unwrap().is_empty());
    }

    #[test]
    fn a_stray_file_is_not_ignored() {
        let error = names(&["stray.isle"], "opt").unwrap_err();
        assert!(error.to_string().starts_with("isle/stray.isle: "), "{error}");
    }
}
