// The root of the crate `shiftfold-build`, which each series includes after its `RELEASE` and `SERIES`.

mod backends;
mod catalogue;
mod compile;
mod helper_calls;
mod tooling;
mod units;
mod version;

use anyhow::{Result, anyhow};
use shiftfold_codegen_changes as changes;
use shiftfold_codegen_meta as meta;
use shiftfold_overlay::{self as overlay, Source};
use std::{env, path::Path, process::ExitCode};

pub use catalogue::check_names;

/// The build script of `shiftfold`.
pub fn main() -> ExitCode {
    overlay::run(build)
}

fn build() -> Result<()> {
    let out = overlay::out_dir()?;
    shiftfold_source::announce();
    println!("cargo::rustc-env=SHIFTFOLD_VERSION={}", shiftfold_source::VERSION);
    println!("cargo::rustc-env=ISLE_DIR={}", out.display());

    let stock = Source::published("cranelift-codegen", RELEASE)?;
    let mut staged = stock.clone();
    staged.apply(changes::fixes::ALL, SERIES)?;
    staged.apply(changes::ALL, SERIES)?;
    if !has_feature("without-speedups") {
        staged.apply(changes::speedups::ALL, SERIES)?;
    }
    staged.apply(changes::plumbing::ALL, SERIES)?;
    let root = staged.stage()?;

    let isas = backends::selected()?;
    meta::generate(&isas, &out, &out).map_err(|error| anyhow!("cannot generate Cranelift: {error}"))?;

    let ours = read_ours("isle", "isle")?;
    let upstream_has = overlay::read(&Path::new(shiftfold_source::ROOT).join(catalogue::UPSTREAM_HAS))?;
    let rules = catalogue::read(&ours, &upstream_has)?;
    let units = units::list(&root, &out, &ours)?;
    let tooling = has_feature("tooling");
    for unit in units.iter().filter(|unit| backends::needs(&isas, &unit.name)) {
        compile::to_file(unit, &rules, tooling)?;
    }
    if tooling {
        tooling::write(&out, &rules, &units, &stock)?;
        helper_calls::add_to(&units)?;
    }
    version::write(&out, staged.texts().chain(ours.texts()).chain([&*upstream_has]))
}

/// The files in a folder of the shared source. A change to them runs the build script again.
fn read_ours(folder: &str, extension: &str) -> Result<Source> {
    let path = Path::new(shiftfold_source::ROOT).join(folder);
    println!("cargo::rerun-if-changed={}", path.display());
    Source::read(&path, &[extension])
}

fn has_feature(name: &str) -> bool {
    env::var_os(format!("CARGO_FEATURE_{}", name.to_uppercase().replace('-', "_"))).is_some()
}
