//! Stages cranelift-assembler-x64-meta with our instructions.

mod changes;

use shiftfold_overlay::{run, stage};
use std::process::ExitCode;

fn main() -> ExitCode {
    run(|| stage("cranelift-assembler-x64-meta", changes::ALL).map(drop))
}
