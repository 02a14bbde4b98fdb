// Written by `scripts/series generate`.

fn main() -> std::process::ExitCode {
    shiftfold_source::announce();
    std::process::ExitCode::SUCCESS
}
