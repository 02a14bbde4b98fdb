// Written by `scripts/series generate`.

fn main() -> std::process::ExitCode {
    let changes = shiftfold_sibling_changes::assembler_meta::ALL;
    shiftfold_overlay::run(|| shiftfold_overlay::stage("cranelift-assembler-x64-meta", "0.139.1", changes, 139))
}
