//! The fifth stage: each rule as a file of ISLE, with a filetest beside it.

mod arithmetic;
pub(crate) mod filetest;
mod form;
mod identity;
pub(crate) mod isle;
mod names;

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use shiftfold_core::RULES;

use crate::rule::Rule;
use filetest::Filetest;

/// The folder that the rules go to.
pub(crate) struct Folder {
    path: PathBuf,
    /// The names that compiled rules and this run's have.
    taken: HashSet<String>,
    written: Vec<Written>,
}

struct Written {
    rule: Rule,
    name: String,
    /// If this run made the file.
    filetest: Option<Filetest>,
}

impl Folder {
    pub fn create(path: &Path) -> Result<Self> {
        let writable = fs::create_dir_all(path).and_then(|()| tempfile::tempfile_in(path));
        writable.with_context(|| format!("cannot write to {}", path.display()))?;
        let taken = RULES.iter().map(|rule| rule.name.to_owned()).collect();
        Ok(Folder { path: path.to_owned(), taken, written: Vec::new() })
    }

    fn files(&self, name: &str) -> [PathBuf; 2] {
        ["isle", "clif"].map(|extension| self.path.join(format!("{name}.{extension}")))
    }

    /// Gives the rule's name and its two files. A name serves if its files are missing, or hold this very rule already.
    pub fn add(&mut self, rule: Rule, mut filetest: Filetest) -> Result<(String, [PathBuf; 2])> {
        let is_missing = |path: &PathBuf| path.symlink_metadata().is_err();
        let is_free = |name: &String| {
            let files = self.files(name);
            let is_there =
                || files[0].is_file() && fs::read(&files[0]).is_ok_and(|it| it == isle::file(&rule, name).as_bytes());
            !self.taken.contains(name) && (files.iter().all(is_missing) || is_there())
        };
        let numbered = (2..).map(|number| format!("{}_{number}", rule.name()));
        let name = [rule.name()].into_iter().chain(numbered).find(is_free).expect("they do not end");

        // The rules will be compiled in together.
        for index in 0..self.written.len() {
            let [_, path] = self.files(&self.written[index].name);
            let earlier = &mut self.written[index];
            filetest.make_room_for(&earlier.rule);
            if let Some(own) = earlier.filetest.as_mut().and_then(|it| it.make_room_for(&rule).then_some(it)) {
                save(&path, &own.text(&earlier.name), fs::File::create)?;
            }
        }
        let files = self.files(&name);
        let is_own = is_missing(&files[1]);
        for (path, text) in
            files.iter().zip([isle::file(&rule, &name), filetest.text(&name)]).filter(|it| is_missing(it.0))
        {
            save(path, &text, fs::File::create_new)?;
        }
        self.taken.insert(name.clone());
        self.written.push(Written { rule, name: name.clone(), filetest: is_own.then_some(filetest) });
        Ok((name, files))
    }
}

fn save<'a>(path: &'a Path, text: &str, open: fn(&'a Path) -> io::Result<fs::File>) -> Result<()> {
    let written = shiftfold_core::uninterrupted(|| open(path)?.write_all(text.as_bytes()));
    written.with_context(|| format!("cannot write {}", path.display()))
}
