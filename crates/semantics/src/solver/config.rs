//! Finds the solver's program.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::SolverError;

/// The solvers whose options we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Z3,
    Cvc5,
    Bitwuzla,
    /// Anything else that reads SMT-LIB on its standard input.
    Plain,
}

/// A solver that is installed.
#[derive(Clone, Debug)]
pub struct SolverConfig {
    pub(super) program: PathBuf,
    pub(super) dialect: Dialect,
    version: String,
}

impl SolverConfig {
    /// Finds the solver named by `choice`, or by `SHIFTFOLD_SOLVER`, or else z3.
    ///
    /// A name without a slash is looked up in `shiftfold/bin` under the user's cache folder, and
    /// then on `PATH`.
    pub fn find(choice: Option<&str>) -> Result<Self, SolverError> {
        let from_env = env::var("SHIFTFOLD_SOLVER").ok().filter(|s| !s.is_empty());
        let name = choice.or(from_env.as_deref()).unwrap_or("z3");
        let program = cache_folder()
            .map(|folder| folder.join(name))
            .filter(|cached| !name.contains('/') && cached.is_file())
            .unwrap_or_else(|| name.into());
        let output = Command::new(&program).arg("--version").stdin(Stdio::null()).output().map_err(|error| {
            SolverError(format!(
                "cannot run the SMT solver `{name}`: {error}\n\
                 Put z3 on PATH with `pipx install z3-solver`, `apt install z3` or `brew install z3`, \
                 or name a solver with --solver or SHIFTFOLD_SOLVER."
            ))
        })?;
        let banner = String::from_utf8_lossy(&output.stdout);
        let banner = banner.lines().next().unwrap_or_default().trim();
        Ok(Self {
            dialect: Dialect::of(&program, banner),
            version: (banner.split_whitespace())
                .find(|word| word.starts_with(|c: char| c.is_ascii_digit()))
                .unwrap_or_default()
                .to_owned(),
            program,
        })
    }

    /// The program, as a path or as a name that is on `PATH`.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// The solver's name and version, such as `z3 4.8.12`.
    pub fn describe(&self) -> String {
        let name = self.program.file_name().unwrap_or_default().display();
        format!("{name} {}", self.version).trim_end().to_owned()
    }
}

fn cache_folder() -> Option<PathBuf> {
    let set = |name| env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
    let cache = set("XDG_CACHE_HOME").or_else(|| Some(set("HOME")?.join(".cache")))?;
    Some(cache.join("shiftfold/bin"))
}

impl Dialect {
    fn of(program: &Path, banner: &str) -> Self {
        let name = program.file_name().unwrap_or_default().display();
        let clues = format!("{name} {banner}").to_lowercase();
        [("z3", Self::Z3), ("cvc5", Self::Cvc5), ("bitwuzla", Self::Bitwuzla)]
            .into_iter()
            .find_map(|(clue, dialect)| clues.contains(clue).then_some(dialect))
            .unwrap_or(Self::Plain)
    }

    pub(super) fn has_integers(self) -> bool {
        matches!(self, Self::Z3 | Self::Cvc5)
    }

    pub(super) fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Z3 => &["-smt2", "-in"],
            Self::Cvc5 => &["--lang=smt2"],
            Self::Bitwuzla | Self::Plain => &[],
        }
    }
}
