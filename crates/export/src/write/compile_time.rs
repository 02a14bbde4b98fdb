//! What the analyses and passes of a patch cost, as the benchmark last measured it.

use crate::library::{Library, Piece};
use crate::plan::Planned;
use crate::rust::modules::Module;

/// `bench/run --write-docs` writes it for the newest series: the input, then each module and its percentage.
const MEASURED: &str = include_str!("../../compile_time.txt");

/// Empty for a patch that brings no such module.
pub(crate) fn of(patch: &Planned, library: &Library) -> String {
    let rows = String::from_iter(modules(patch, library).map(|module| {
        let share = share(module).map_or("not measured".to_owned(), |share| format!("{share}%"));
        format!("| `{}` | {share} |\n", module.name)
    }));
    if rows.is_empty() {
        return rows;
    }
    format!(
        "| Module | Instructions, as a share of all that stock executes to compile |\n|---|--:|\n{rows}\n\
         Callgrind counted the module's own code and what is inlined into that, while Wasmtime compiled {}. Every rule \
         of the series was on, so this is the most that they ask of it. Matching the rules is not in it.",
        MEASURED.lines().next().unwrap_or_default()
    )
}

/// The names of its modules that have no figure.
pub(crate) fn unmeasured<'a>(patch: &'a Planned, library: &'a Library) -> impl Iterator<Item = &'a str> {
    modules(patch, library).filter(|module| share(module).is_none()).map(|module| module.name.as_str())
}

fn modules<'a>(patch: &'a Planned, library: &'a Library) -> impl Iterator<Item = &'a Module> {
    let modules = patch.pieces.iter().filter_map(|piece| match piece {
        Piece::Module(module) => Some(&library.modules[*module]),
        _ => None,
    });
    modules.filter(|module| module.folder != "speedups" && !module.declaration.contains("cfg(test)"))
}

fn share(module: &Module) -> Option<&'static str> {
    MEASURED.lines().skip(1).find_map(|row| row.strip_prefix(&module.name)?.strip_prefix(' '))
}
