//! Embeds the rules, their Rust and their filetests, and our changes to Cranelift.

use shiftfold_overlay::{Result, Source, out_dir, run, write};
use std::{env, path::Path, process::ExitCode};

fn main() -> ExitCode {
    run(|| write(&out_dir()?.join("sources.rs"), &(files()? + &changes()?)))
}

fn files() -> Result<String> {
    let root = env::var("DEP_SHIFTFOLD_ROOT")?;
    let mut rows = String::new();
    for (folder, extension) in [("isle", "isle"), ("src", "rs"), ("filetests", "clif")] {
        let path = Path::new(&root).join(folder);
        println!("cargo::rerun-if-changed={}", path.display());
        for (name, text) in Source::read(&path, &[extension])?.files {
            rows += &format!("(\"{folder}/{name}\", {text:?}),\n");
        }
    }
    Ok(format!("static FILES: &[(&str, &str)] = &[{rows}];\n"))
}

fn changes() -> Result<String> {
    let mut modules = String::new();
    for name in ["assembler", "assembler_meta", "codegen", "codegen_meta"] {
        let path = env::var(format!("DEP_SHIFTFOLD_{}_CHANGES", name.to_uppercase()))?;
        modules += &format!("#[path = {path:?}] mod {name};\n");
    }
    Ok(modules)
}
