//! CLIF text as lines, each split into code and comment.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Line<'a> {
    pub number: usize,
    /// Where the line lies in the file, its line ending included.
    pub bytes: Range<usize>,
    /// What comes before the comment, trimmed.
    pub code: &'a str,
    /// From the `;` on, trimmed. Empty when there is none.
    pub comment: &'a str,
}

impl Line<'_> {
    /// The identifier that the line starts with, if any.
    pub fn keyword(&self) -> &str {
        self.code.split(is_separator).next().unwrap_or("")
    }
}

pub(super) fn is_separator(c: char) -> bool {
    !c.is_ascii_alphanumeric() && c != '_'
}

/// The lines of `text[bytes]`, the first of which has the number `first`.
pub(crate) fn lines(text: &str, bytes: Range<usize>, first: usize) -> impl Iterator<Item = Line<'_>> {
    let mut end = bytes.start;
    let numbered = text[bytes].split_inclusive('\n').zip(first..);
    numbered.map(move |(line, number)| {
        let start = end;
        end += line.len();
        let (code, comment) = line.split_at(comment_start(line));
        Line { number, bytes: start..end, code: code.trim(), comment: comment.trim() }
    })
}

fn comment_start(line: &str) -> usize {
    let mut quoted = false;
    let starts_comment = |byte| {
        quoted ^= byte == b'"';
        byte == b';' && !quoted
    };
    line.bytes().position(starts_comment).unwrap_or(line.len())
}
