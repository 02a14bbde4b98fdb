//! Edits to upstream's source, each tied to an anchor so that a changed upstream fails loudly.

use anyhow::{Result, ensure};

/// Edits that belong together.
pub struct Change {
    /// Why upstream's source does not do as it is.
    pub reason: &'static str,
    pub edits: &'static [Edit],
}

/// One edit to a file, which is named from the crate's `src/`.
pub struct Edit {
    pub(crate) file: &'static str,
    anchor: &'static str,
    place: Place,
    text: &'static str,
}

enum Place {
    Before,
    After,
    Instead,
    End,
    WholeFile,
}

impl Edit {
    /// Inserts `text` before `anchor`.
    pub const fn before(file: &'static str, anchor: &'static str, text: &'static str) -> Self {
        Self { file, anchor, place: Place::Before, text }
    }

    /// Inserts `text` after `anchor`.
    pub const fn after(file: &'static str, anchor: &'static str, text: &'static str) -> Self {
        Self { file, anchor, place: Place::After, text }
    }

    /// Puts `text` in the place of `anchor`.
    pub const fn replace(file: &'static str, anchor: &'static str, text: &'static str) -> Self {
        Self { file, anchor, place: Place::Instead, text }
    }

    /// Adds `text` at the end of a file.
    pub const fn append(file: &'static str, text: &'static str) -> Self {
        Self { file, anchor: "", place: Place::End, text }
    }

    /// Adds a file that upstream lacks.
    pub const fn create(file: &'static str, text: &'static str) -> Self {
        Self { file, anchor: "", place: Place::WholeFile, text }
    }

    /// The file's new text. `old` is empty where there is no such file.
    pub(crate) fn apply(&self, old: &str) -> Result<String> {
        let Self { anchor, text, .. } = self;
        let new = match self.place {
            Place::Before => format!("{text}{anchor}"),
            Place::After => format!("{anchor}{text}"),
            Place::Instead => text.to_string(),
            Place::End => {
                ensure!(!old.is_empty(), "upstream has no such file");
                return Ok(format!("{old}\n{text}\n"));
            }
            Place::WholeFile => {
                ensure!(old.is_empty(), "upstream has this file already");
                return Ok(text.to_string());
            }
        };
        let count = old.matches(anchor).count();
        ensure!(count == 1, "this anchor must occur once, and occurs {count} times:\n{anchor}");
        Ok(old.replacen(anchor, &new, 1))
    }
}

#[cfg(test)]
mod tests {
    use super::Edit;

    #[test]
    fn text_lands_at_the_anchor() {
        let apply = |edit: Edit| edit.apply("a b c").unwrap();
        assert_eq!(apply(Edit::before("f", "b", "!")), "a !b c");
        assert_eq!(apply(Edit::after("f", "b", "!")), "a b! c");
        assert_eq!(apply(Edit::replace("f", "b", "!")), "a ! c");
    }

    #[test]
    fn an_anchor_that_is_missing_or_repeated_fails() {
        for (old, count) in [("a c", "0 times"), ("b b", "2 times")] {
            let error = Edit::after("f", "b", "!").apply(old).unwrap_err();
            assert!(error.to_string().contains(count), "{error}");
        }
    }

    #[test]
    fn a_new_file_overwrites_nothing() {
        assert_eq!(Edit::create("f", "new").apply("").unwrap(), "new");
        assert!(Edit::create("f", "new").apply("old").is_err());
    }
}
