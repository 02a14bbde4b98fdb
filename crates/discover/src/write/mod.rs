//! The fifth stage: each rule as a file of ISLE, with a filetest beside it.

mod arithmetic;
pub(crate) mod filetest;
mod form;
mod identity;
pub(crate) mod isle;
mod names;

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use shiftfold_core::RULES;

use crate::rule::Rule;

/// The folder that the rules go to.
pub(crate) struct Folder {
    path: PathBuf,
    /// The names that compiled rules and this run's have.
    taken: HashSet<String>,
}

impl Folder {
    pub fn create(path: &Path) -> Result<Self> {
        let writable = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path));
        writable.with_context(|| format!("cannot write to {}", path.display()))?;
        Ok(Folder { path: path.to_owned(), taken: RULES.iter().map(|rule| rule.name.to_owned()).collect() })
    }

    /// Gives the rule's name and its two files. No file is ever replaced: a name serves if its files are missing, or
    /// hold this very rule already.
    pub fn add(&mut self, rule: &Rule, filetest: &str) -> Result<(String, [PathBuf; 2])> {
        let mut names = (1..).map(|number| if number == 1 { rule.name() } else { format!("{}_{number}", rule.name()) });
        let (name, files) = loop {
            let name = names.next().expect("they do not end");
            let texts = [("clif", filetest.replace(filetest::NAME, &name)), ("isle", isle::file(rule, &name))];
            let files = texts.map(|(extension, text)| (self.path.join(format!("{name}.{extension}")), text));
            let is_free = |(path, text): &(PathBuf, String)| {
                path.symlink_metadata().is_err()
                    || path.is_file() && fs::read(path).is_ok_and(|it| it == text.as_bytes())
            };
            if files.iter().all(is_free) && self.taken.insert(name.clone()) {
                break (name, files);
            }
        };
        for (path, text) in files.iter().filter(|it| !it.0.exists()) {
            shiftfold_core::uninterrupted(|| fs::File::create_new(path)?.write_all(text.as_bytes()))
                .with_context(|| format!("cannot write {}", path.display()))?;
        }
        let [(filetest, _), (isle, _)] = files;
        Ok((name, [isle, filetest]))
    }
}
