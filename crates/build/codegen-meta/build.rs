//! Stages cranelift-codegen-meta with our x86 settings.

mod changes;

use shiftfold_overlay::{run, stage};
use std::process::ExitCode;

fn main() -> ExitCode {
    run(|| stage("cranelift-codegen-meta", changes::ALL).map(drop))
}
