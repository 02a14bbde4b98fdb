//! Stages cranelift-codegen and compiles every file under `isle/` into it.

fn main() -> std::process::ExitCode {
    shiftfold_build::main()
}
