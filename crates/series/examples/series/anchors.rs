//! Tries each of our changes on a series. The build would stop at the first that fails.

use anyhow::{Result, ensure};
use shiftfold_codegen_changes as codegen;
use shiftfold_overlay::{Change, Source, find};
use shiftfold_series::Served;
use shiftfold_sibling_changes::{assembler, assembler_meta, borrowed, codegen_meta};

pub fn check(all: &[Served]) -> Result<()> {
    let mut failures = 0;
    for served in all {
        for (name, version, lists) in changes(served) {
            let folder = find(name, version, tempfile::tempdir()?.path())?;
            let mut source = Source::read(&folder.join("src"), &["rs", "isle"])?;
            for change in lists.iter().copied().flatten() {
                let errors = change.edits_for(served.series).filter_map(|edit| source.edit(edit).err());
                for error in errors {
                    println!("{name} {version} ({}): {error:#}\n", change.reason);
                    failures += 1;
                }
            }
        }
    }
    ensure!(failures == 0, "{failures} of our edits do not apply");
    Ok(())
}

/// Each crate that is staged for `served`: its name, its version, and the lists of changes to it.
fn changes(served: &Served) -> Vec<(&'static str, &str, &'static [&'static [Change]])> {
    let release = served.cranelift.as_str();
    let mut crates: Vec<(_, _, &[_])> = vec![
        (
            "cranelift-codegen",
            release,
            &[codegen::fixes::ALL, codegen::ALL, codegen::speedups::ALL, codegen::plumbing::ALL],
        ),
        ("cranelift-codegen-meta", release, &[codegen_meta::ALL]),
        ("cranelift-assembler-x64", release, &[assembler::ALL]),
        ("cranelift-assembler-x64-meta", release, &[assembler_meta::ALL]),
    ];
    if let Some(older) = &served.borrows {
        crates.push(("cranelift-reader", older, &[borrowed::READER]));
        crates.push(("cranelift-interpreter", older, &[borrowed::INTERPRETER]));
    }
    crates
}
