//! Stages cranelift-assembler-x64 and generates it from our instruction list.

mod changes;

use shiftfold_overlay::{hash, out_dir, read, run, stage, without_comments};
use std::process::ExitCode;

fn main() -> ExitCode {
    run(|| {
        let source = stage("cranelift-assembler-x64", changes::ALL)?;
        let generated = shiftfold_assembler_meta::generate_rust_assembler(out_dir()?, "assembler.rs");
        let generated = read(&generated)?;
        println!("cargo::metadata=hash={}", hash(source.texts().chain(without_comments(&generated))));
        println!("cargo::metadata=changes={}/changes/mod.rs", env!("CARGO_MANIFEST_DIR"));
        println!("cargo::metadata=meta_changes={}", shiftfold_assembler_meta::CHANGES_MODULE);
        Ok(())
    })
}
