//! Reads CLIF: finds the files, parses them, and says where they are wrong.

mod file;
mod header;
mod hints;
mod lines;
mod run_line;

use std::fmt;
use std::path::{Path, PathBuf};

pub use file::{ClifFile, ClifFunction};
pub(crate) use header::TestLine;
pub(crate) use lines::Line;
pub(crate) use run_line::is_run_line;
pub use run_line::{Expected, RunLine, parse_arguments};

/// Input that cannot be read or understood.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct InputError {
    /// The file as the user named it, or `<stdin>`.
    pub file: String,
    /// Counted from 1. Absent when the fault is the whole file's.
    pub line: Option<usize>,
    /// The cause, and sometimes a hint on a second line.
    pub message: String,
}

impl InputError {
    #[doc(hidden)]
    pub fn new(file: &str, line: Option<usize>, message: impl fmt::Display) -> Self {
        Self { file: file.to_owned(), line, message: message.to_string() }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

impl std::error::Error for InputError {}

/// A line number and what is wrong there.
type LineError = (usize, String);

/// Reads CLIF files. A folder stands for the `.clif` files under it, and `-` for standard input.
pub fn load(paths: &[PathBuf]) -> Result<Vec<ClifFile>, InputError> {
    let files = find_files(paths)?;
    files.iter().map(|path| ClifFile::read(path)).collect()
}

/// Replaces each folder with the `.clif` files under it, sorted. `-` stands for standard input.
pub fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, InputError> {
    let error = |path: &Path, cause: &dyn fmt::Display| InputError::new(&path.display().to_string(), None, cause);
    let mut files = Vec::new();
    for path in paths {
        if is_stdin(path) || !path.metadata().map_err(|e| error(path, &e))?.is_dir() {
            files.push(path.clone());
            continue;
        }
        let before = files.len();
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let found = entry.map_err(|e| error(path, &e))?.into_path();
            if found.extension().is_some_and(|e| e == "clif") && found.is_file() {
                files.push(found);
            }
        }
        if files.len() == before {
            return Err(error(path, &"this folder holds no .clif file"));
        }
    }
    Ok(files)
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}
