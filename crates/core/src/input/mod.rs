//! Reads CLIF and WebAssembly: finds the files, parses them, and says where they are wrong.

mod dialect;
mod file;
mod function;
mod header;
mod lines;
mod run_line;
mod wasm;

use std::fmt;
use std::path::{Path, PathBuf};

pub use file::ClifFile;
pub use function::ClifFunction;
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
        // A function from WebAssembly has no line.
        Self { file: file.to_owned(), line: line.filter(|&line| line > 0), message: message.to_string() }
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

/// Reads CLIF and WebAssembly files. A folder stands for the `.clif` files under it, and `-` for standard input.
pub fn load(paths: &[PathBuf]) -> Result<Vec<ClifFile>, InputError> {
    let files = find_files(paths)?;
    files.iter().map(|path| ClifFile::read(path)).collect()
}

/// Like [`load`], but goes on past each file and function that cannot be read, and gives their faults too.
///
/// A folder with no CLIF stands for the WebAssembly under it.
pub fn load_all(paths: &[PathBuf]) -> Result<(Vec<ClifFile>, Vec<InputError>), InputError> {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        let modules = |error| find(path, wasm::has_extension).map_err(|_| error);
        for path in find(path, is_clif).or_else(modules)? {
            let (file, faults) = ClifFile::read_what_it_can(&path);
            files.extend(file);
            errors.extend(faults);
        }
    }
    Ok((files, errors))
}

/// Replaces each folder with the `.clif` files under it, sorted. `-` stands for standard input.
pub fn find_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>, InputError> {
    paths.iter().map(|path| find(path, is_clif)).collect::<Result<Vec<_>, _>>().map(|files| files.concat())
}

fn is_clif(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "clif")
}

fn find(path: &Path, is_wanted: fn(&Path) -> bool) -> Result<Vec<PathBuf>, InputError> {
    let error = |cause: &dyn fmt::Display| InputError::new(&path.display().to_string(), None, cause);
    if is_stdin(path) || !path.metadata().map_err(|e| error(&e))?.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
        files.extend(
            Some(entry.map_err(|e| error(&e))?.into_path()).filter(|found| is_wanted(found) && found.is_file()),
        );
    }
    if files.is_empty() { Err(error(&"this folder holds no .clif file")) } else { Ok(files) }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}
