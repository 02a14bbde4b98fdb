//! Lists our named rules, with the identity and the origin that their comments give.

use crate::units::{File, parse};
use anyhow::{Result, bail};
use cranelift_isle::ast::{Def, Pattern};
use shiftfold_overlay::Source;
use std::collections::{HashMap, HashSet};

const ORIGIN: &str = ";; LLVM:";

#[derive(Debug)]
pub(crate) struct Rule {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub identity: String,
    pub origin: String,
}

/// Fails on a fold with no name, a name used twice, or a name with no identity.
pub(crate) fn read(ours: &Source) -> Result<Vec<Rule>> {
    let files = ours.files.iter().map(|(name, text)| File { name: format!("isle/{name}"), text: text.clone() });
    read_files(&files.collect::<Vec<_>>())
}

/// Fails as the build would on these files of rules, each a name and a text.
pub fn check_names<'a>(files: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let files = files.map(|(name, text)| File { name: name.into(), text: text.into() });
    read_files(&files.collect::<Vec<_>>()).map(drop)
}

fn read_files(files: &[File]) -> Result<Vec<Rule>> {
    let (files, defs) = parse(files)?;
    let our_terms: HashSet<&str> = defs
        .iter()
        .filter_map(|def| match def {
            Def::Decl(decl) => Some(decl.term.0.as_str()),
            _ => None,
        })
        .collect();

    let mut rules = Vec::new();
    let mut places = HashMap::new();
    for def in &defs {
        let Def::Rule(rule) = def else { continue };
        let file = &files.file_names[rule.pos.file];
        let line = files.file_line_maps[rule.pos.file].line(rule.pos.offset) + 1;
        let Some(name) = rule.name.as_ref().map(|name| &name.0) else {
            if let Pattern::Term { sym, .. } = &rule.pattern
                && !our_terms.contains(sym.0.as_str())
            {
                bail!("{file}:{line}: a rule on `{}` needs a name: (rule NAME ...)", sym.0);
            }
            continue;
        };
        if let Some(first) = places.insert(name, format!("{file}:{line}")) {
            bail!("{file}:{line}: the name `{name}` is taken by the rule at {first}");
        }
        let above: Vec<&str> = files.file_texts[rule.pos.file].lines().take(line - 1).collect();
        let Some(identity) = identity(&above) else {
            bail!("{file}:{line}: `{name}` needs a comment right above it that starts with its identity");
        };
        rules.push(Rule { name: name.clone(), file: file.clone(), line, identity, origin: origin(&above) });
    }
    Ok(rules)
}

/// The first line of the comment that ends `above`, banners and origins aside.
fn identity(above: &[&str]) -> Option<String> {
    let comment = above.iter().rev().take_while(|line| line.starts_with(";;"));
    let lines = comment.filter(|line| !line.starts_with(ORIGIN));
    lines.filter_map(|line| line.strip_prefix(";; ")).last().map(|line| line.trim().to_string())
}

/// An origin holds until the next one.
fn origin(above: &[&str]) -> String {
    let latest = above.iter().rev().find_map(|line| line.strip_prefix(ORIGIN));
    latest.unwrap_or_default().trim().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_text(text: &str) -> Result<Vec<Rule>> {
        read(&Source { files: [("opt/a.isle".to_string(), text.to_string())].into() })
    }

    #[test]
    fn comments_give_identity_and_origin() {
        let text = ";; LLVM: visitShl\n;; x == x\n;; A remark.\n(rule same (simplify x) x)\n\
                    (decl helper (Value) Value)\n(rule (helper x) x)";
        let rules = read_text(text).unwrap();
        let [rule] = &rules[..] else { panic!("{rules:?}") };
        assert_eq!((&*rule.name, rule.line, &*rule.identity, &*rule.origin), ("same", 4, "x == x", "visitShl"));
    }

    #[test]
    fn mistakes_name_their_line() {
        for (text, message) in [
            ("\n(rule (simplify x) x)", "isle/opt/a.isle:2: a rule on `simplify` needs a name"),
            (";; x\n\n(rule a (simplify x) x)", "isle/opt/a.isle:3: `a` needs a comment"),
            (";; x\n(rule a (f x) x)\n;; x\n(rule a (f x) x)", "isle/opt/a.isle:4: the name `a` is taken"),
            ("\n\n(rule a (f x) x))", "isle/opt/a.isle:3"),
        ] {
            let error = read_text(text).unwrap_err().to_string();
            assert!(error.contains(message), "{error}");
        }
    }
}
