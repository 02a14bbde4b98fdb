//! Generates the tables of `shiftfold::tooling`: the rules, and the ISLE that was compiled.

use crate::catalogue::Rule;
use crate::units::{EXTENDED, File, Unit};
use crate::{RELEASE, SERIES};
use anyhow::Result;
use shiftfold_overlay::{self as overlay, Source};
use std::fmt::Write;
use std::path::Path;

pub(crate) fn write(out: &Path, rules: &[Rule], units: &[Unit], stock: &Source) -> Result<()> {
    println!("cargo::rustc-env=SHIFTFOLD_RELEASE={RELEASE}");
    overlay::write(&out.join("series.rs"), &SERIES.to_string())?;

    let mut table = String::from("&[\n");
    for Rule { name, file, line, identity, origin, upstream_from } in rules {
        let family = file.trim_start_matches("isle/").trim_end_matches(".isle");
        writeln!(
            table,
            "Rule {{ name: {name:?}, family: {family:?}, file: {file:?}, line: {line}, \
             identity: {identity:?}, origin: {origin:?}, upstream_from: {upstream_from:?} }},"
        )?;
    }
    overlay::write(&out.join("rules.rs"), &(table + "]"))?;

    let mut table = String::from("&[\n");
    for unit in units.iter().filter(|unit| EXTENDED.contains(&unit.name.as_str())) {
        writeln!(
            table,
            "IsleUnit {{ name: {:?}, compiled: {}, stock: {}, specs: {} }},",
            unit.name,
            literal(unit.files.iter().cloned()),
            literal(unit.files.iter().filter_map(|file| unpatched(file, stock))),
            literal(specs(&unit.name, stock)),
        )?;
    }
    overlay::write(&out.join("isle_units.rs"), &(table + "]"))
}

fn unpatched(file: &File, stock: &Source) -> Option<File> {
    match file.name.split_once('/') {
        Some(("src", name)) => Some(File { name: file.name.clone(), text: stock.files.get(name)?.clone() }),
        Some(_) => None,
        None => Some(file.clone()),
    }
}

fn specs(unit: &str, stock: &Source) -> impl Iterator<Item = File> {
    let of_the_other_unit: &[&str] = match unit {
        "opt" => &["spec/prelude_lower_spec.isle", "spec/state.isle"],
        _ => &["spec/opt.isle"],
    };
    let wanted = |name: &str| name.starts_with("spec/") && !of_the_other_unit.contains(&name);
    let files = stock.files.iter().filter(move |(name, _)| wanted(name));
    files.map(|(name, text)| File { name: format!("src/{name}"), text: text.clone() })
}

fn literal(files: impl Iterator<Item = File>) -> String {
    let files = files.map(|File { name, text }| format!("IsleFile {{ name: {name:?}, text: {text:?} }},\n"));
    format!("&[{}]", files.collect::<String>())
}
