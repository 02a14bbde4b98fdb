//! The build script of `shiftfold`: stages cranelift-codegen and compiles `isle/` into it.
//!
//! Not a stable interface.

mod backends;
mod catalogue;
mod changes;
mod compile;
mod helper_calls;
mod plumbing;
mod tooling;
mod units;
mod version;

use anyhow::{Result, anyhow};
use shiftfold_codegen_meta as meta;
use shiftfold_overlay::{self as overlay, Source};
use std::{env, path::Path, process::ExitCode};

pub use catalogue::check_names;

/// Builds the crate in the current folder.
pub fn main() -> ExitCode {
    overlay::run(build)
}

fn build() -> Result<()> {
    println!("cargo::rerun-if-changed=isle");
    // The Rust behind the rules is part of the version's hash.
    println!("cargo::rerun-if-changed=src");
    let out = overlay::out_dir()?;
    println!("cargo::rustc-env=ISLE_DIR={}", out.display());
    announce_sources()?;

    let stock = Source::published("cranelift-codegen")?;
    let mut staged = stock.clone();
    staged.apply(changes::fixes::ALL)?;
    staged.apply(changes::ALL)?;
    if !has_feature("without-speedups") {
        staged.apply(changes::speedups::ALL)?;
    }
    staged.apply(plumbing::ALL)?;
    let root = staged.stage()?;

    let isas = backends::selected()?;
    meta::generate(&isas, &out, &out).map_err(|error| anyhow!("cannot generate Cranelift: {error}"))?;

    let ours = Source::read(Path::new("isle"), &["isle"])?;
    let rules = catalogue::read(&ours)?;
    let units = units::list(&root, &out, &ours)?;
    let tooling = has_feature("tooling");
    for unit in units.iter().filter(|unit| backends::needs(&isas, &unit.name)) {
        compile::to_file(unit, &rules, tooling)?;
    }
    if tooling {
        tooling::write(&out, &rules, &units, &stock)?;
        helper_calls::add_to(&units)?;
    }
    version::write(&out, &staged, &ours)
}

/// Tells the exporter's build script where our files are, which in a registry is anywhere.
fn announce_sources() -> Result<()> {
    println!("cargo::metadata=root={}", env::current_dir()?.display());
    for (name, module) in [
        ("codegen", concat!(env!("CARGO_MANIFEST_DIR"), "/src/changes/mod.rs")),
        ("codegen_meta", meta::CHANGES_MODULE),
        ("assembler", &env::var("DEP_SHIFTFOLD_ASSEMBLER_CHANGES")?),
        ("assembler_meta", &env::var("DEP_SHIFTFOLD_ASSEMBLER_META_CHANGES")?),
    ] {
        println!("cargo::metadata={name}_changes={module}");
    }
    Ok(())
}

fn has_feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{}", name.to_uppercase().replace('-', "_"))).is_some()
}
