//! The items under `src/glue/`, one by one.

use anyhow::{Context, Result};
use proc_macro2::TokenTree;
use syn::parse::{ParseStream, Parser};
use syn::{ImplItem, Item, UseTree};

use super::{tokens, with_comments};
use crate::isle::Unit;
use crate::sources;

/// The module of upstream's that gets what is no method.
pub(crate) const MODULE: &str = "glue";

pub(crate) struct Glue {
    /// An `impl` goes by the name of its trait, or else of its type.
    pub name: String,
    /// For a member of an ISLE context, the units whose context has it.
    pub context: Option<Unit>,
    pub text: String,
    /// The `use` lines that it needs, unless it is in a context.
    pub imports: Vec<String>,
    /// Those of its text and its imports.
    pub tokens: Vec<String>,
}

pub(crate) fn read() -> Result<Vec<Glue>> {
    let mut found = Vec::new();
    for (path, text) in sources::files("src/glue/") {
        read_file(text, path.contains("x64"), &mut found).with_context(|| format!("cannot read {path}"))?;
    }
    Ok(found)
}

fn read_file(source: &str, needs_x86: bool, found: &mut Vec<Glue>) -> Result<()> {
    let items = syn::parse_file(source)?.items;
    let mut imports = Vec::new();
    for item in &items {
        if let Item::Use(import) = item {
            flatten(&import.tree, String::new(), &mut imports);
        }
    }
    imports.retain(|(_, line): &(String, String)| !line.starts_with("use super::"));
    let last = |path: &syn::Path| path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();

    for item in &items {
        let name = match item {
            Item::Macro(definition) => {
                found.extend(methods(source, definition)?);
                continue;
            }
            Item::Trait(item) => item.ident.to_string(),
            Item::Fn(item) => item.sig.ident.to_string(),
            Item::Const(item) => item.ident.to_string(),
            Item::Struct(item) => item.ident.to_string(),
            Item::Enum(item) => item.ident.to_string(),
            Item::Type(item) => item.ident.to_string(),
            Item::Impl(item) => match (&item.trait_, &*item.self_ty) {
                (Some((_, path, _)), _) if source.contains(&format!("trait {}", last(path))) => last(path),
                (_, syn::Type::Path(ty)) => last(&ty.path),
                _ => continue,
            },
            _ => continue,
        };
        let gate = if needs_x86 { "#[cfg(feature = \"x86\")]\n" } else { "" };
        let text = format!("{gate}{}\n", &source[with_comments(source, item)]);
        let mut all_tokens = tokens(&text);
        let used = imports.iter().filter(|(name, _)| all_tokens.contains(name));
        let imports = Vec::from_iter(used.map(|(_, line)| line.clone()));
        all_tokens.extend(imports.iter().flat_map(|line| tokens(line)));
        found.push(Glue { name, context: None, text, imports, tokens: all_tokens });
    }
    Ok(())
}

/// The members in `macro_rules! UNIT_methods { () => { … }; }`.
fn methods(source: &str, definition: &syn::ItemMacro) -> Result<Vec<Glue>> {
    let unit = match definition.ident.as_ref().map(ToString::to_string).as_deref() {
        Some("opt_methods") => Unit::Opt,
        Some("x64_methods") => Unit::X64,
        Some("shared_methods") => Unit::All,
        _ => return Ok(Vec::new()),
    };
    let bodies = definition.mac.tokens.clone().into_iter().filter_map(|tree| match tree {
        TokenTree::Group(group) => Some(group.stream()),
        _ => None,
    });
    let members = |input: ParseStream| -> syn::Result<Vec<ImplItem>> {
        std::iter::from_fn(|| (!input.is_empty()).then(|| input.parse())).collect()
    };
    let mut found = Vec::new();
    for member in members.parse2(bodies.last().unwrap_or_default())? {
        let name = match &member {
            ImplItem::Fn(method) => method.sig.ident.to_string(),
            ImplItem::Type(ty) => ty.ident.to_string(),
            _ => continue,
        };
        let lines = source[with_comments(source, &member)].lines();
        let text = String::from_iter(lines.map(|line| format!("{}\n", line.strip_prefix("    ").unwrap_or(line))));
        found.push(Glue { name, context: Some(unit), tokens: tokens(&text), text, imports: Vec::new() });
    }
    Ok(found)
}

/// Each name that `tree` brings in, with a line that brings in only that.
fn flatten(tree: &UseTree, prefix: String, out: &mut Vec<(String, String)>) {
    match tree {
        UseTree::Path(path) => flatten(&path.tree, format!("{prefix}{}::", path.ident), out),
        UseTree::Group(group) => group.items.iter().for_each(|item| flatten(item, prefix.clone(), out)),
        UseTree::Name(leaf) => out.push((leaf.ident.to_string(), format!("use {prefix}{};", leaf.ident))),
        UseTree::Rename(leaf) => {
            out.push((leaf.rename.to_string(), format!("use {prefix}{} as {};", leaf.ident, leaf.rename)));
        }
        UseTree::Glob(_) => {}
    }
}
