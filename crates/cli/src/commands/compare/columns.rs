//! Two texts side by side, with their common lines level, and perhaps a third beside them.

use std::fmt::Write;
use std::time::{Duration, Instant};

use anstream::adapter::strip_str;
use anstyle::Style;
use similar::{Algorithm, DiffTag};

use crate::output::{BAD, DIM, GOOD};

/// The common lines that stay on each side of a fold.
const CONTEXT: usize = 3;
/// Lining up two huge functions is quadratic. Past this it settles for less.
const PATIENCE: Duration = Duration::from_secs(1);

pub struct Columns {
    /// The width of one column.
    width: usize,
    has_third: bool,
    pub text: String,
}

impl Columns {
    /// For `count` columns in lines of at most `page_width` characters.
    pub fn new(page_width: usize, count: usize) -> Self {
        Columns { width: (page_width + 1) / count - 3, has_third: count > 2, text: String::new() }
    }

    /// Draws rows of the first two columns, and puts the lines of `third` beside them if there is such a column.
    pub fn beside(&mut self, third: &str, style: Style, draw: impl FnOnce(&mut Self)) {
        let start = self.text.len();
        draw(self);
        if !self.has_third {
            return;
        }
        let drawn = self.text.split_off(start);
        let left: Vec<_> = drawn.lines().collect();
        let right: Vec<_> = third.lines().flat_map(|line| wrap(line, self.width)).collect();
        for index in 0..left.len().max(right.len()) {
            let left = left.get(index).unwrap_or(&"");
            self.text.push_str(left);
            if let Some(right) = right.get(index) {
                let padding = 2 * self.width + 8 - strip_str(left).to_string().chars().count();
                let _ = write!(self.text, "{:padding$}{style}{right}{style:#}", "");
            }
            self.text.push('\n');
        }
    }

    /// One row, over as many lines as its longer cell needs.
    pub fn row(&mut self, (left, left_style): (&str, Style), gutter: char, (right, right_style): (&str, Style)) {
        let (left, right) = (wrap(left, self.width), wrap(right, self.width));
        for index in 0..left.len().max(right.len()) {
            let [left, right] = [&left, &right].map(|lines| lines.get(index).map_or("", String::as_str));
            let _ = write!(self.text, "  {left_style}{left}{left_style:#}");
            if gutter != ' ' || !right.is_empty() {
                let _ = write!(self.text, "{:padding$} {gutter}", "", padding = self.width - left.chars().count());
            }
            if !right.is_empty() {
                let _ = write!(self.text, " {right_style}{right}{right_style:#}");
            }
            self.text.push('\n');
        }
    }

    pub fn rule(&mut self) {
        let dashes = "-".repeat(self.width);
        self.beside(&dashes, DIM, |columns| columns.row((&dashes, DIM), ' ', (&dashes, DIM)));
    }

    /// Marks rows as `sdiff` does. With `fold`, a long run of common lines is cut short.
    pub fn diff(&mut self, left: &[String], right: &[String], fold: bool) {
        let plain = Style::new();
        for op in similar::capture_diff_slices_deadline(Algorithm::Myers, left, right, Some(Instant::now() + PATIENCE))
        {
            let (tag, old, new) = op.as_tag_tuple();
            let (old, new) = (&left[old], &right[new]);
            let hidden = if fold && tag == DiffTag::Equal && old.len() > 4 * CONTEXT {
                CONTEXT..old.len() - CONTEXT
            } else {
                0..0
            };
            for index in 0..old.len().max(new.len()) {
                match (old.get(index), new.get(index)) {
                    _ if hidden.contains(&index) && index > hidden.start => {}
                    _ if hidden.contains(&index) => {
                        self.row((&format!("  ... {} lines are the same", hidden.len()), DIM), ' ', ("", plain));
                    }
                    (Some(old), Some(new)) if old == new => self.row((old, plain), ' ', (new, plain)),
                    (Some(old), Some(new)) => self.row((old, BAD), '|', (new, GOOD)),
                    (Some(old), None) => self.row((old, BAD), '<', ("", plain)),
                    (None, new) => self.row(("", plain), '>', (new.map_or("", String::as_str), GOOD)),
                }
            }
        }
    }
}

/// Breaks `text` at spaces, or anywhere in a word that is too long, and indents the lines after the first.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let indent = text.len() - text.trim_start().len() + 2;
    let mut rest: Vec<char> = text.chars().collect();
    let mut lines = Vec::new();
    while rest.len() > width {
        let space = (indent + 1..=width).rev().find(|&at| rest[at] == ' ');
        lines.push(rest[..space.unwrap_or(width)].iter().collect());
        rest.splice(..space.map_or(width, |at| at + 1), std::iter::repeat_n(' ', indent));
    }
    lines.push(rest.into_iter().collect());
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_marked_and_wrapped() {
        let lines = |text: &str| text.split('/').map(str::to_owned).collect::<Vec<_>>();
        let mut columns = Columns::new(29, 2);
        columns.diff(&lines("gone/same/old/end"), &lines("same/a longer line of 0x123456789abc/end/new"), true);
        let expected = [
            "  gone         <",
            "  same           same",
            "  old          | a longer",
            "               |   line of",
            "               |   0x12345678",
            "               |   9abc",
            "  end            end",
            "               > new",
        ];
        assert_eq!(strip_str(&columns.text).to_string(), expected.join("\n") + "\n");
    }
}
