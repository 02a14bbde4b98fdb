//! Edits to upstream's source, each tied to an anchor so that a changed upstream fails loudly.

use crate::series::{EVERY, Span};
use anyhow::{Context, Result, ensure};

/// Edits that belong together.
pub struct Change {
    /// Why upstream's source does not do as it is.
    pub reason: &'static str,
    /// A fix ends with the last series that has its bug.
    pub series: Span,
    pub role: Role,
    pub edits: &'static [Edit],
}

impl Change {
    /// None if the change is not for `series`.
    pub fn edits_for(&self, series: u16) -> impl Iterator<Item = &'static Edit> + use<> {
        let edits = if self.series.contains(&series) { self.edits } else { &[] };
        edits.iter().filter(move |edit| edit.series.contains(&series))
    }
}

/// How `shiftfold export` sends a change upstream.
///
/// A name is a word that exported code mentions: an ISLE term or variant, a module under `src/`, or a Rust method or
/// field. One that ends in `*` stands for every name that starts so.
pub enum Role {
    /// It serves only our build, and is not exported.
    Plumbing,
    /// It goes into the first patch that mentions one of these names.
    Supports(&'static [&'static str]),
    /// It is a patch of its own.
    Alone {
        /// The patch's subject. Changes with one title share a patch.
        title: &'static str,
        /// The functions under `filetests/` that show it, by name. Empty if it changes no generated code.
        tests: &'static [&'static str],
        /// A patch that mentions one of these names needs it.
        needed_by: &'static [&'static str],
    },
}

/// One edit to a file, which is named from the crate's `src/`.
pub struct Edit {
    pub file: &'static str,
    pub anchor: &'static str,
    place: Place,
    pub text: &'static str,
    series: Span,
}

enum Place {
    Before,
    After,
    Instead,
    InsteadThrough(&'static str),
    End,
    RemoveItem,
    WholeFile,
}

impl Edit {
    /// Inserts `text` before `anchor`.
    pub const fn before(file: &'static str, anchor: &'static str, text: &'static str) -> Self {
        Self { file, anchor, place: Place::Before, text, series: EVERY }
    }

    /// Inserts `text` after `anchor`.
    pub const fn after(file: &'static str, anchor: &'static str, text: &'static str) -> Self {
        Self { file, anchor, place: Place::After, text, series: EVERY }
    }

    /// Puts `text` in the place of `anchor`.
    pub const fn replace(file: &'static str, anchor: &'static str, text: &'static str) -> Self {
        Self { file, anchor, place: Place::Instead, text, series: EVERY }
    }

    /// Puts `text` in the place of all from `anchor` to the end of the next `last`.
    pub const fn replace_through(
        file: &'static str,
        anchor: &'static str,
        last: &'static str,
        text: &'static str,
    ) -> Self {
        Self { file, anchor, place: Place::InsteadThrough(last), text, series: EVERY }
    }

    /// Removes the Rust item that starts with `anchor`, and the comments above it.
    pub const fn remove(file: &'static str, anchor: &'static str) -> Self {
        Self { file, anchor, place: Place::RemoveItem, text: "", series: EVERY }
    }

    /// Adds `text` at the end of a file.
    pub const fn append(file: &'static str, text: &'static str) -> Self {
        Self { file, anchor: "", place: Place::End, text, series: EVERY }
    }

    /// Adds a file that upstream lacks.
    pub const fn create(file: &'static str, text: &'static str) -> Self {
        Self { file, anchor: "", place: Place::WholeFile, text, series: EVERY }
    }

    /// Keeps it to some of its change's series.
    pub const fn only(self, series: Span) -> Self {
        Self { series, ..self }
    }

    /// The file's new text. `old` is empty where there is no such file.
    pub fn apply(&self, old: &str) -> Result<String> {
        let Self { anchor, text, .. } = self;
        let new = match self.place {
            Place::Before => format!("{text}{anchor}"),
            Place::After => format!("{anchor}{text}"),
            Place::Instead | Place::InsteadThrough(_) | Place::RemoveItem => text.to_string(),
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
        match self.place {
            Place::RemoveItem => without_item(old, anchor).context("the item at this anchor has no end"),
            Place::InsteadThrough(last) => {
                let parts = old.split_once(anchor).and_then(|(head, rest)| Some((head, rest.split_once(last)?.1)));
                let (head, tail) = parts.with_context(|| format!("this must follow the anchor:\n{last}"))?;
                Ok([head, text, tail].concat())
            }
            _ => Ok(old.replacen(anchor, &new, 1)),
        }
    }
}

/// rustfmt puts an item's closing brace at its indentation, and a blank line between items.
fn without_item(old: &str, anchor: &str) -> Option<String> {
    let at = old.find(anchor)?;
    let line = old[..at].rsplit('\n').next()?;
    let closing = format!("\n{}}}\n", &line[..line.len() - line.trim_start().len()]);
    let (start, end) = (old[..at].rfind("\n\n")? + 1, at + old[at..].find(&closing)? + closing.len());
    Some([&old[..start], &old[end..]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{since, until};

    #[test]
    fn a_series_gets_only_its_own_edits() {
        const EDITS: &[Edit] = &[Edit::append("f", "old").only(until(2)), Edit::append("f", "new").only(since(3))];
        let change = Change { reason: "", series: until(3), role: Role::Plumbing, edits: EDITS };
        let texts = |series| Vec::from_iter(change.edits_for(series).map(|edit| edit.text));
        assert_eq!([2, 3, 4].map(texts), [vec!["old"], vec!["new"], vec![]]);
    }

    #[test]
    fn text_lands_at_the_anchor() {
        let apply = |edit: Edit| edit.apply("a b c").unwrap();
        assert_eq!(apply(Edit::before("f", "b", "!")), "a !b c");
        assert_eq!(apply(Edit::after("f", "b", "!")), "a b! c");
        assert_eq!(apply(Edit::replace("f", "b", "!")), "a ! c");
        assert_eq!(apply(Edit::replace_through("f", "a", "b", "!")), "! c");
        assert!(Edit::replace_through("f", "b", "a", "!").apply("a b c").is_err());
    }

    #[test]
    fn an_anchor_that_is_missing_or_repeated_fails() {
        for (old, count) in [("a c", "0 times"), ("b b", "2 times")] {
            let error = Edit::after("f", "b", "!").apply(old).unwrap_err();
            assert!(error.to_string().contains(count), "{error}");
        }
    }

    #[test]
    fn an_item_goes_with_its_comments() {
        let old = "use a;\n\n/// Docs.\nfn f() {\n    {\n    }\n}\n\nfn g() {}\n";
        assert_eq!(Edit::remove("f", "fn f(").apply(old).unwrap(), "use a;\n\nfn g() {}\n");
    }

    #[test]
    fn a_new_file_overwrites_nothing() {
        assert_eq!(Edit::create("f", "new").apply("").unwrap(), "new");
        assert!(Edit::create("f", "new").apply("old").is_err());
    }
}
