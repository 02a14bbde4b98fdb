// Written by `scripts/series generate`.

fn main() -> std::process::ExitCode {
    let changes = shiftfold_sibling_changes::codegen_meta::ALL;
    shiftfold_overlay::run(|| shiftfold_overlay::stage("cranelift-codegen-meta", "0.135.12", changes, 135))
}
