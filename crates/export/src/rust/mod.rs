//! The Rust behind the rules, cut into the pieces that patches take.

pub(crate) mod glue;
pub(crate) mod modules;
pub(crate) mod rustfmt;

use std::ops::Range;

use proc_macro2::{TokenStream, TokenTree};
use syn::spanned::Spanned;

/// Every token of `source`, with brackets as tokens. None if it does not lex.
pub(crate) fn tokens(source: &str) -> Vec<String> {
    fn flatten(stream: TokenStream, out: &mut Vec<String>) {
        for tree in stream {
            match tree {
                TokenTree::Group(group) => {
                    out.push("(".into());
                    flatten(group.stream(), out);
                    out.push(")".into());
                }
                token => out.push(token.to_string()),
            }
        }
    }
    let mut out = Vec::new();
    flatten(source.parse().unwrap_or_default(), &mut out);
    out
}

/// The names that come right after `PARENT::` in `tokens`, those of a `use` group included.
pub(crate) fn children<'a>(parent: &str, tokens: &'a [String]) -> Vec<&'a str> {
    let mut found = Vec::new();
    for at in (0..tokens.len().saturating_sub(3)).filter(|&at| tokens[at] == parent && tokens[at + 1] == ":") {
        let mut depth = 0;
        for pair in tokens[at + 2..].windows(2) {
            depth += i32::from(pair[1] == "(") - i32::from(pair[1] == ")");
            if depth == 0 || depth == 1 && ["(", ","].contains(&pair[0].as_str()) {
                found.push(pair[1].as_str());
            }
            if depth == 0 {
                break;
            }
        }
    }
    found
}

/// The bytes of `node` in `source`, with its indentation and the plain comments above it.
fn with_comments(source: &str, node: &impl Spanned) -> Range<usize> {
    let bytes = node.span().byte_range();
    let mut start = source[..bytes.start].trim_end_matches(' ').len();
    while let Some(line) = source[..start].split_inclusive('\n').next_back().filter(|line| is_plain_comment(line)) {
        start -= line.len();
    }
    start..bytes.end
}

fn is_plain_comment(line: &str) -> bool {
    line.trim_start().starts_with("// ")
}

#[cfg(test)]
mod tests {
    #[test]
    fn paths_and_groups_name_modules() {
        let tokens = super::tokens("use crate::{a::{x, y}, b}; fn f() { crate::c::g(d) }");
        let mut names = super::children("crate", &tokens);
        names.retain(|name| *name != ")");
        assert_eq!(names, ["a", "b", "c"]);
    }
}
