// Written by `scripts/series generate`.

fn main() -> std::process::ExitCode {
    shiftfold_assembler_meta::generate_rust_assembler(std::env::var("OUT_DIR").unwrap(), "assembler.rs");
    let changes = shiftfold_sibling_changes::assembler::ALL;
    shiftfold_overlay::run(|| shiftfold_overlay::stage("cranelift-assembler-x64", "0.139.1", changes, 139))
}
