//! The comments below a function that hold its `precise-output` expectations.
//!
//! Cranelift takes every `;` comment for the expectation. Here one is known by its shape, so that
//! it can share the space with run lines, filecheck lines, prose and other expectations.

use std::ops::Range;

use crate::input::{Line, is_run_line};
use crate::{ClifFile, ClifFunction, Target};

/// Starts the line that names the target, above each of several expectations.
const LABEL: &str = "On target ";

pub(super) const DIRECTIVES: [&str; 6] = ["check:", "sameln:", "nextln:", "unordered:", "not:", "regex:"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Listing {
    /// The optimized CLIF.
    Clif,
    /// The VCode, and for `precise-output` the disassembly too.
    Code,
}

/// New text for a stretch of the file.
pub(super) struct Edit {
    pub bytes: Range<usize>,
    pub text: String,
}

/// One function's expectations for one kind of listing: a single one, or one for each target.
pub(super) struct Expectations<'a> {
    file: &'a ClifFile,
    blocks: Vec<Block>,
    /// Where a first expectation would go.
    free: usize,
}

struct Block {
    bytes: Range<usize>,
    /// Without the label and the comment marks.
    text: String,
}

impl<'a> Expectations<'a> {
    pub fn find(file: &'a ClifFile, function: &ClifFunction, listing: Listing) -> Self {
        let lines: Vec<Line> = file.lines_of(function).collect();
        let brace = lines.iter().rposition(|line| !line.code.is_empty()).unwrap_or(0);
        let mut found = Self { file, blocks: Vec::new(), free: lines[brace].bytes.end };

        let mut rest = &lines[brace + 1..];
        while let Some(first) = rest.first() {
            let mut length = 1;
            if let Some((kind, body)) = block_at(rest) {
                length = body.end;
                found.free = rest[length - 1].bytes.end;
                if kind == listing {
                    let text = rest[body].iter().map(|line| format!("{}\n", content(line).unwrap_or(""))).collect();
                    found.blocks.push(Block { bytes: first.bytes.start..found.free, text });
                }
            } else if is_run_line(first.comment) || is_directive(first.comment) {
                found.free = first.bytes.end;
            }
            rest = &rest[length..];
        }
        found
    }

    pub fn for_target(&self, index: usize, targets: usize) -> Option<&str> {
        match &self.blocks[..] {
            [shared] => Some(&shared.text),
            blocks if blocks.len() == targets => Some(&blocks[index].text),
            _ => None,
        }
    }

    /// The edits that make `outputs`, one for each target, the expectations.
    pub fn rewrite(&self, outputs: &[&str], targets: &[Target]) -> Vec<Edit> {
        let source = &self.file.text;
        let is_crlf = source.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r'));
        let newline = if is_crlf { "\r\n" } else { "\n" };
        let comment = |text: &str| -> String {
            text.lines().map(|line| format!("; {line}").trim_end().to_owned() + newline).collect()
        };
        let mut new: Vec<String> = if outputs.iter().all(|output| *output == outputs[0]) {
            vec![comment(outputs[0])]
        } else {
            outputs.iter().zip(targets).map(|(text, target)| comment(&format!("{LABEL}{target}:\n{text}"))).collect()
        };

        if self.blocks.is_empty() {
            let unfinished = if source[..self.free].ends_with('\n') { "" } else { newline };
            let crowded = source[self.free..].lines().next().is_some_and(|next| !next.trim().is_empty());
            let gap = if crowded { newline } else { "" };
            let text = format!("{unfinished}{newline}{}{gap}", new.join(newline));
            return vec![Edit { bytes: self.free..self.free, text }];
        }
        if new.len() != self.blocks.len() {
            new = vec![new.join(newline)];
        }
        let mut new = new.into_iter();
        let replace = |block: &Block| {
            let mut bytes = block.bytes.clone();
            let Some(mut text) = new.next() else {
                // A block that goes takes the blank line above it along.
                if source[..bytes.start].ends_with(&newline.repeat(2)) {
                    bytes.start -= newline.len();
                }
                return Edit { bytes, text: String::new() };
            };
            if !source[..bytes.end].ends_with('\n') {
                text.truncate(text.len() - newline.len());
            }
            Edit { bytes, text }
        };
        self.blocks.iter().map(replace).collect()
    }
}

/// Equality that ignores the amount and kind of white space, which editors change.
pub(super) fn same_text(a: &str, b: &str) -> bool {
    fn words(text: &str) -> Vec<Vec<&str>> {
        text.trim_end().lines().map(|line| line.split_whitespace().collect()).collect()
    }
    words(a) == words(b)
}

fn is_directive(comment: &str) -> bool {
    let text = comment.trim_start_matches([';', ' ', '\t']);
    DIRECTIVES.iter().any(|directive| text.starts_with(directive))
}

/// The text of a line that could be part of an expectation.
fn content<'a>(line: &Line<'a>) -> Option<&'a str> {
    let text = line.comment.strip_prefix(';')?;
    let is_other = text.starts_with(';') || is_run_line(line.comment) || is_directive(line.comment);
    (!is_other).then(|| text.strip_prefix(' ').unwrap_or(text))
}

fn kind_started_by(text: &str) -> Option<Listing> {
    let mut words = text.split_whitespace();
    match (words.next()?, words.next_back()) {
        ("function", Some("{")) => Some(Listing::Clif),
        ("VCode:", None) => Some(Listing::Code),
        _ => None,
    }
}

/// The expectation that starts at `lines[0]`, if one does, and which lines hold its text.
fn block_at(lines: &[Line]) -> Option<(Listing, Range<usize>)> {
    let start = usize::from(content(&lines[0])?.starts_with(LABEL));
    let kind = kind_started_by(content(lines.get(start)?)?)?;
    let in_this_block = |text: &&str| kind_started_by(text).is_none() && !text.starts_with(LABEL);
    let body: Vec<&str> = lines[start + 1..].iter().map_while(content).take_while(in_this_block).collect();

    // Prose may follow with no blank line between.
    let closing_brace = body.iter().position(|text| kind == Listing::Clif && text.trim() == "}");
    let is_listing = |text: &&str| text.starts_with([' ', '\t']) || text.starts_with("block") && text.contains(':');
    let last = closing_brace.or_else(|| body.iter().rposition(is_listing));
    Some((kind, start..start + 1 + last.map_or(0, |last| last + 1)))
}
