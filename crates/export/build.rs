//! Embeds the Rust behind the rules, and their filetests.

use shiftfold_overlay::{Result, Source, out_dir, run, write};
use std::{path::Path, process::ExitCode};

fn main() -> ExitCode {
    run(|| write(&out_dir()?.join("sources.rs"), &files()?))
}

fn files() -> Result<String> {
    let mut rows = String::new();
    for (folder, extension) in [("isle", "isle"), ("isle", "md"), ("src", "rs"), ("filetests", "clif")] {
        let path = Path::new(shiftfold_source::ROOT).join(folder);
        println!("cargo::rerun-if-changed={}", path.display());
        for (name, text) in Source::read(&path, &[extension])?.files {
            rows += &format!("(\"{folder}/{name}\", {text:?}),\n");
        }
    }
    Ok(format!("static FILES: &[(&str, &str)] = &[{rows}];\n"))
}
