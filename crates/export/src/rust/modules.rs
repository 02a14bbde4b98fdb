//! The modules under `src/`, without what only our build has.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Context, Result};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

use super::{children, tokens, with_comments, with_upstream_comments};
use crate::sources;

/// cranelift-codegen does not depend on `rand`, so the tests of an exported module get this in its place.
const TEST_RNG: &str = "test_rng";
const TOOLING: &str = "#[cfg(feature = \"tooling\")]";
const NO_TOOLING: &str = "#[cfg(not(feature = \"tooling\"))]";

pub(crate) struct Module {
    pub name: String,
    /// Its lines in `lib.rs`.
    pub declaration: String,
    /// By their path under `src/`.
    pub files: Vec<(String, String)>,
    /// The lines of its opening comment.
    pub summary: Vec<String>,
    /// What it names under `crate::`.
    pub siblings: BTreeSet<String>,
    pub tokens: Vec<String>,
    /// Its string literals, among which are the names of any folds that it matches.
    pub strings: BTreeSet<String>,
}

pub(crate) fn read() -> Result<Vec<Module>> {
    let (_, root) = sources::files("src/lib.rs").next().context("src/lib.rs is missing")?;
    let rng = vec![(format!("{TEST_RNG}.rs"), include_str!("../../assets/test_rng.rs"))];
    let mut modules = vec![module(TEST_RNG, format!("#[cfg(test)]\nmod {TEST_RNG};"), rng)?];
    for item in syn::parse_file(root)?.items {
        let (declaration, syn::Item::Mod(item)) = (&root[item.span().byte_range()], item) else { continue };
        let name = item.ident.to_string();
        if name != "glue" && !declaration.contains(TOOLING) {
            let files = sources::files("src/").map(|(path, text)| (path["src/".len()..].to_owned(), text));
            let own = files.filter(|(path, _)| path.split(['/', '.']).next() == Some(&name));
            modules.push(module(&name, declaration.to_owned(), own.collect())?);
        }
    }
    Ok(modules)
}

fn module(name: &str, declaration: String, originals: Vec<(String, &str)>) -> Result<Module> {
    let mut parts = Vec::new();
    for (path, text) in &originals {
        let mut found = Parts { source: text, ..Parts::default() };
        found.visit_file(&syn::parse_file(text).with_context(|| format!("cannot parse src/{path}"))?);
        parts.push(found);
    }
    let switches = Vec::from_iter(parts.iter().flat_map(|parts| &parts.switches).map(|(name, _)| name.clone()));
    let paths = originals.iter().map(|(path, _)| path.clone());
    let files = Vec::from_iter(paths.zip(parts.iter().map(|parts| with_upstream_comments(&parts.exported(&switches)))));

    let all_tokens = Vec::from_iter(files.iter().flat_map(|(_, text)| tokens(text)));
    let is_root = |path: &str| [format!("{name}.rs"), format!("{name}/mod.rs")].iter().any(|root| root == path);
    let root = files.iter().find(|(path, _)| is_root(path)).map_or("", |(_, text)| text);
    Ok(Module {
        name: name.to_owned(),
        declaration,
        summary: root.lines().map_while(|line| line.strip_prefix("//!")).map(|line| line.trim().to_owned()).collect(),
        siblings: children("crate", &all_tokens).into_iter().map(String::from).collect(),
        strings: (originals.iter().flat_map(|(_, text)| tokens(text)))
            .filter_map(|token| Some(token.strip_prefix('"')?.strip_suffix('"')?.to_owned()))
            .collect(),
        files,
        tokens: all_tokens,
    })
}

/// `source`, which is one item or several, without the code of our tools.
pub(super) fn without_tooling(source: &str) -> Result<String> {
    let mut parts = Parts { source, ..Parts::default() };
    parts.visit_file(&syn::parse_file(source)?);
    Ok(parts.exported(&[]))
}

/// Where things are in one file.
#[derive(Default)]
struct Parts<'a> {
    source: &'a str,
    /// Items, fields and statements.
    wholes: Vec<Range<usize>>,
    attributes: Vec<Range<usize>>,
    imports: Vec<Range<usize>>,
    /// Each call of a function by its bare name, with its arguments.
    calls: Vec<(String, Range<usize>, Range<usize>)>,
    /// The functions that ask our tools whether a fold is on.
    switches: Vec<(String, Range<usize>)>,
}

impl Parts<'_> {
    fn exported(&self, switches: &[String]) -> String {
        let text = |bytes: &Range<usize>| &self.source[bytes.clone()];
        let around = |inner: &Range<usize>| {
            let wholes = self.wholes.iter().filter(|whole| whole.start <= inner.start && inner.end <= whole.end);
            wholes.min_by_key(|whole| whole.len()).unwrap_or(inner).clone()
        };
        let mut edits = Vec::from_iter(self.switches.iter().map(|(_, bytes)| (bytes.clone(), String::new())));
        for bytes in &self.attributes {
            match text(bytes) {
                TOOLING => edits.push((around(bytes), String::new())),
                NO_TOOLING => edits.push((bytes.clone(), String::new())),
                _ => {}
            }
        }
        let mut previous_end = None;
        for bytes in &self.imports {
            if text(bytes).starts_with("use rand::") {
                let follows = previous_end.is_some_and(|end| self.source[end..bytes.start].trim().is_empty());
                edits.push((bytes.clone(), if follows { String::new() } else { format!("use crate::{TEST_RNG}::*;") }));
                previous_end = Some(bytes.end);
            } else if let Some(name) = switches.iter().find(|name| tokens(text(bytes)).contains(name)) {
                let is_alone = text(bytes).ends_with(&format!("::{name};"));
                let rest = text(bytes).replace(&format!("{name}, "), "").replace(&format!(", {name}"), "");
                edits.push((bytes.clone(), if is_alone { String::new() } else { rest }));
            }
        }
        for (_, call, argument) in self.calls.iter().filter(|(name, ..)| switches.contains(name)) {
            let log = match text(argument).strip_prefix('"') {
                Some(name) => format!("crate::trace!(\"applying {name})"),
                None if text(argument).chars().all(|c| c.is_alphanumeric() || c == '_') => {
                    format!("crate::trace!(\"applying {{{}}}\")", text(argument))
                }
                None => format!("crate::trace!(\"applying {{}}\", {})", text(argument)),
            };
            let guard = ".then_some(())?";
            edits.push(match self.source[call.end..].starts_with(guard) {
                true => (call.start..call.end + guard.len(), log),
                false => (call.clone(), format!("{{ {log}; true }}")),
            });
        }
        spliced(self.source, edits)
    }
}

/// An edit within another is dropped, and so is a line that an edit leaves empty.
fn spliced(source: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(bytes, _)| (bytes.start, usize::MAX - bytes.end));
    let (mut out, mut copied) = (String::new(), 0);
    for (bytes, new) in edits {
        if bytes.end > copied {
            out += &source[copied..bytes.start.max(copied)];
            copied = bytes.end;
            if new.is_empty() && source[copied..].starts_with('\n') && out.trim_end_matches(' ').ends_with('\n') {
                out.truncate(out.trim_end_matches(' ').len());
                copied += 1;
            }
            out += &new;
        }
    }
    (out + &source[copied..]).trim_end().to_owned() + "\n"
}

impl<'ast> Visit<'ast> for Parts<'_> {
    fn visit_attribute(&mut self, node: &'ast syn::Attribute) {
        self.attributes.push(node.span().byte_range());
    }

    fn visit_item(&mut self, node: &'ast syn::Item) {
        let bytes = with_comments(self.source, node);
        match node {
            syn::Item::Use(_) => self.imports.push(node.span().byte_range()),
            syn::Item::Fn(function) if self.source[bytes.clone()].contains("tooling::fire") => {
                self.switches.push((function.sig.ident.to_string(), bytes.clone()));
            }
            _ => {}
        }
        self.wholes.push(bytes);
        visit::visit_item(self, node);
    }

    fn visit_impl_item(&mut self, node: &'ast syn::ImplItem) {
        self.wholes.push(with_comments(self.source, node));
        visit::visit_impl_item(self, node);
    }

    fn visit_stmt(&mut self, node: &'ast syn::Stmt) {
        self.wholes.push(with_comments(self.source, node));
        visit::visit_stmt(self, node);
    }

    fn visit_expr_call(&mut self, node: &'ast syn::ExprCall) {
        let name = &self.source[node.func.span().byte_range()];
        let name = name.rsplit("::").next().unwrap_or(name).to_owned();
        self.calls.push((name, node.span().byte_range(), node.args.span().byte_range()));
        visit::visit_expr_call(self, node);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_only_our_build_has_goes() {
        let root = "//! Folds.\nuse rand::Rng;\n\nfn on(_rule: &str) -> bool {\n    crate::tooling::fire(_rule)\n}\n";
        let part = "use super::on;\nfn f() {\n    #[cfg(feature = \"tooling\")]\n    count();\n    \
                    on(\"fold\").then_some(())?;\n}\n";
        let module = module("m", String::new(), vec![("m/mod.rs".into(), root), ("m/part.rs".into(), part)]).unwrap();
        assert_eq!(module.files[0].1, "//! Folds.\nuse crate::test_rng::*;\n");
        assert_eq!(module.files[1].1.trim_start(), "fn f() {\n    crate::trace!(\"applying fold\");\n}\n");
        assert!(module.strings.contains("fold") && module.siblings.contains(TEST_RNG));
    }
}
