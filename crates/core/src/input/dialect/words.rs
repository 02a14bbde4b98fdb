//! The words of a line of CLIF.

use std::borrow::Cow;
use std::ops::Range;

use super::super::lines::is_separator;

/// Where each word lies. Strings and `%names` are the user's own, and so are no words.
pub(super) fn words(code: &str) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at + code[at..].find(|c| !is_separator(c) || c == '"' || c == '%')?;
            let (first, rest) = (code.as_bytes()[start], &code[start + 1..]);
            let length = if first == b'"' { rest.find('"').map(|quote| quote + 1) } else { rest.find(is_separator) };
            at = start + 1 + length.unwrap_or(rest.len());
            if !matches!(first, b'"' | b'%') {
                return Some(start..at);
            }
        }
    })
}

/// `code` with each word for which `new` has a replacement replaced.
pub(super) fn replace(code: &str, mut new: impl FnMut(&str) -> Option<String>) -> Cow<'_, str> {
    let (mut text, mut copied) = (String::new(), 0);
    for word in words(code) {
        if let Some(new) = new(&code[word.clone()]) {
            text.extend([&code[copied..word.start], &new]);
            copied = word.end;
        }
    }
    if copied == 0 { code.into() } else { (text + &code[copied..]).into() }
}

/// The number in a word such as `v12`.
pub(super) fn numbered(word: &str, prefix: &str) -> Option<u32> {
    word.strip_prefix(prefix)?.parse().ok()
}

/// An instruction's line: `@0012 v3 = iadd.i32 v1, v2`.
pub(super) struct Instruction<'a> {
    /// The source location, if it has one.
    pub place: &'a str,
    /// With the `=`, if it has any.
    pub results: &'a str,
    pub opcode: &'a str,
    /// With the `.`, if it has one.
    pub ty: &'a str,
    pub operands: &'a str,
}

impl<'a> Instruction<'a> {
    pub fn split(code: &'a str) -> Self {
        let (place, rest) = code.split_at(if code.starts_with('@') { code.find([' ', '\t']).unwrap_or(0) } else { 0 });
        let rest = rest.trim_start();
        let has_results = rest.split(is_separator).next().is_some_and(|word| numbered(word, "v").is_some());
        let (results, rest) = rest.split_at(rest.find('=').filter(|_| has_results).map_or(0, |equals| equals + 1));
        let rest = rest.trim_start();
        let (head, operands) = rest.split_at(rest.find([' ', '\t']).unwrap_or(rest.len()));
        let (opcode, ty) = head.split_at(head.find('.').unwrap_or(head.len()));
        Instruction { place, results, opcode, ty, operands: operands.trim() }
    }
}
