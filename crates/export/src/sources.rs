//! Everything that patches are derived from, as it was when this crate was built.

use shiftfold_codegen_changes as codegen;
use shiftfold_overlay::Change;
use shiftfold_sibling_changes::{assembler, assembler_meta, codegen_meta};

use crate::base::{ASSEMBLER, ASSEMBLER_META, CODEGEN, CODEGEN_META};

include!(concat!(env!("OUT_DIR"), "/sources.rs"));

/// The path and text of each file whose path starts with `prefix`.
pub(crate) fn files(prefix: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().copied().filter(move |(path, _)| path.starts_with(prefix))
}

pub(crate) fn isle() -> impl Iterator<Item = (&'static str, &'static str)> {
    files("isle/").filter(|(path, _)| path.ends_with(".isle"))
}

/// Each change, with the folder of its crate in Wasmtime's repository, in the order that they apply.
pub(crate) fn changes() -> impl Iterator<Item = (&'static str, &'static Change)> {
    let lists = [
        (CODEGEN, codegen::fixes::ALL),
        (CODEGEN, codegen::ALL),
        (CODEGEN, codegen::speedups::ALL),
        (CODEGEN_META, codegen_meta::ALL),
        (ASSEMBLER, assembler::ALL),
        (ASSEMBLER_META, assembler_meta::ALL),
    ];
    lists.into_iter().flat_map(|(folder, list)| list.iter().map(move |change| (folder, change)))
}
