// Written by `scripts/series generate`.

fn main() -> std::process::ExitCode {
    let changes = shiftfold_sibling_changes::borrowed::INTERPRETER;
    shiftfold_overlay::run(|| shiftfold_overlay::stage("cranelift-interpreter", "0.137.1", changes, 138))
}
