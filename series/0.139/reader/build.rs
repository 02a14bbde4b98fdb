// Written by `scripts/series generate`.

fn main() -> std::process::ExitCode {
    let changes = shiftfold_sibling_changes::borrowed::READER;
    shiftfold_overlay::run(|| shiftfold_overlay::stage("cranelift-reader", "0.137.1", changes, 139))
}
