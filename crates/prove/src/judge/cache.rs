//! Answers by the content of their queries, so that a changed rule or helper is never taken for
//! a proved one.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use sha2::{Digest, Sha256};
use shiftfold_semantics::{Answer, Term};

/// Past this size the file starts again, since most of it is about rules that have changed.
const MAX_BYTES: u64 = 64 << 20;

#[derive(Default)]
pub(crate) struct Cache {
    answers: Mutex<HashMap<u128, bool>>,
    /// One line an answer. Appends are whole, so several processes can share it.
    file: Option<File>,
}

impl Cache {
    /// The user's cache file.
    pub(crate) fn default_path() -> Option<PathBuf> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let folder = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")))?;
        Some(folder.join("shiftfold").join(concat!("proofs-", env!("CARGO_PKG_VERSION"))))
    }

    /// A cache that cannot be read or written only makes proofs slower.
    pub(crate) fn open(path: &Path) -> Self {
        let _ = path.parent().map(fs::create_dir_all);
        if fs::metadata(path).is_ok_and(|file| file.len() > MAX_BYTES) {
            let _ = fs::remove_file(path);
        }
        let bytes = fs::read(path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let entries = text.lines().filter_map(|line| {
            let (key, answer) =
                line.split_once(' ').filter(|(key, answer)| key.len() == 32 && matches!(*answer, "sat" | "unsat"))?;
            Some((u128::from_str_radix(key, 16).ok()?, answer == "sat"))
        });
        Self { answers: Mutex::new(entries.collect()), file: File::options().create(true).append(true).open(path).ok() }
    }

    pub(super) fn key(formula: Term) -> u128 {
        let digest = Sha256::digest(formula.to_smtlib());
        u128::from_be_bytes(digest[..16].try_into().expect("a digest has 32 bytes"))
    }

    pub(super) fn is_satisfiable(&self, key: u128) -> Option<bool> {
        self.answers.lock().expect("nothing panics under this lock").get(&key).copied()
    }

    pub(super) fn record(&self, key: u128, answer: &Answer) {
        let (is_sat, word) = match answer {
            Answer::Sat(_) => (true, "sat"),
            Answer::Unsat => (false, "unsat"),
            Answer::Unknown(_) => return,
        };
        let is_new = self.answers.lock().expect("nothing panics under this lock").insert(key, is_sat).is_none();
        if let Some(mut file) = self.file.as_ref().filter(|_| is_new) {
            let _ = file.write_all(format!("{key:032x} {word}\n").as_bytes());
        }
    }
}
