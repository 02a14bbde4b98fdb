//! Makes the generated code report to `shiftfold::tooling` each call of a Rust helper of ours, and of `simplify`.

use crate::units::{EXTENDED, Unit, parse};
use anyhow::{Context, Result};
use cranelift_isle::ast::{Def, Extern};
use cranelift_isle::files::Files;
use shiftfold_overlay as overlay;
use std::collections::HashMap;

/// Edits the code of those `units` that hold our rules and have been compiled.
pub(crate) fn add_to(units: &[Unit]) -> Result<()> {
    for unit in units.iter().filter(|unit| EXTENDED.contains(&unit.name.as_str()) && unit.output.exists()) {
        let (files, defs) = parse(&unit.files)?;
        let mut code = noted(&overlay::read(&unit.output)?, &files, &defs);
        if let Some(simplify) = code.find("pub fn constructor_simplify<") {
            let body = simplify + code[simplify..].find('{').context("`simplify` has no body")? + 1;
            code.insert_str(body, "crate::tooling::pattern_types::note(ctx, arg0);");
        }
        overlay::write(&unit.output, &code)?;
    }
    Ok(())
}

/// ISLE writes each such call as `let RESULT = C::FUNCTION(ctx, ARGS);`.
fn noted(code: &str, files: &Files, defs: &[Def]) -> String {
    let terms: HashMap<&str, &str> = (defs.iter())
        .filter_map(|def| match def {
            Def::Extern(Extern::Constructor { term, func, pos } | Extern::Extractor { term, func, pos, .. }) => {
                files.file_names[pos.file].starts_with("isle/").then_some((&*func.0, &*term.0))
            }
            _ => None,
        })
        .collect();
    let note = |line: &str| {
        let (result, call) = line.trim_start().strip_prefix("let ")?.split_once(" = ")?;
        let (function, args) = call.trim_start_matches('&').strip_prefix("C::")?.split_once("(ctx, ")?;
        let (term, args) = (terms.get(function)?, args.strip_suffix(");")?);
        Some(format!("crate::tooling::helper_calls::note({term:?}, &({args},), &{result});"))
    };
    code.lines().map(|line| format!("{line}{}\n", note(line).unwrap_or_default())).collect()
}
