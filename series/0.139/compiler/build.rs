// Written by `scripts/series generate`.

fn main() -> std::process::ExitCode {
    shiftfold_build::main()
}
