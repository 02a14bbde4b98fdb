//! Lists our named rules, with the identity and the origin that their comments give.

use crate::units::{File, parse};
use anyhow::{Context, Result, bail};
use cranelift_isle::ast::{Def, Pattern};
use shiftfold_overlay::{Source, series_of};
use std::collections::{HashMap, HashSet};

const ORIGIN: &str = ";; LLVM:";

/// The table of the rules that a later Cranelift has.
pub(crate) const UPSTREAM_HAS: &str = "isle/upstream_has.txt";

#[derive(Debug, Default)]
pub(crate) struct Rule {
    pub name: String,
    pub file: String,
    pub line: usize,
    pub identity: String,
    pub origin: String,
    /// The first series that has this fold itself.
    pub upstream_from: Option<u16>,
}

impl Rule {
    pub fn is_upstreams(&self) -> bool {
        self.upstream_from.is_some_and(|first| first <= crate::SERIES)
    }
}

/// Fails on a fold with no name, a name used twice, or a name with no identity.
pub(crate) fn read(ours: &Source, upstream_has: &str) -> Result<Vec<Rule>> {
    let files = ours.files.iter().map(|(name, text)| File { name: format!("isle/{name}"), text: text.clone() });
    let mut rules = read_files(&files.collect::<Vec<_>>())?;
    for (row, line) in upstream_has.lines().zip(1..) {
        mark_as_upstreams(row, &mut rules).with_context(|| format!("{UPSTREAM_HAS}:{line}"))?;
    }
    Ok(rules)
}

fn mark_as_upstreams(row: &str, rules: &mut [Rule]) -> Result<()> {
    match Vec::from_iter(row.split_whitespace().take_while(|word| !word.starts_with('#')))[..] {
        [] => {}
        [series, name] => {
            let rule = rules.iter_mut().find(|rule| rule.name == name);
            rule.with_context(|| format!("no rule is named `{name}`"))?.upstream_from = Some(series_of(series)?);
        }
        _ => bail!("a row is a series and a rule's name"),
    }
    Ok(())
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
        let (name, file, origin) = (name.clone(), file.clone(), origin(&above));
        rules.push(Rule { name, file, line, identity, origin, upstream_from: None });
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
        read_with_table(text, "")
    }

    fn read_with_table(text: &str, table: &str) -> Result<Vec<Rule>> {
        read(&Source { files: [("opt/a.isle".to_string(), text.to_string())].into() }, table)
    }

    #[test]
    fn a_rule_is_upstreams_from_the_series_in_the_table() {
        let with_row = |row: &str| read_with_table(";; x\n(rule a (f x) x)", &format!("# From  Rule\n{row}"));
        let from = |series: u16| with_row(&format!("0.{series} a")).unwrap()[0].is_upstreams();
        assert_eq!([crate::SERIES, crate::SERIES + 1].map(from), [true, false]);
        for (row, cause) in [("0.139 b", "no rule is named `b`"), ("a", "a row is"), ("52 a", "`52` is not a version")]
        {
            let error = format!("{:#}", with_row(row).unwrap_err());
            assert!(error.starts_with(&format!("{UPSTREAM_HAS}:2: {cause}")), "{error}");
        }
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
