//! Hands the command over to the build of it for another series of Cranelift.

use std::convert::Infallible;
use std::process::{self, Command};

use anyhow::{Context, Result};
use shiftfold_semantics::end_with_parent;
use shiftfold_series::{Served, Tools};

use crate::output;

/// Ends this process with that one's exit status.
pub fn hand_over(series: &Served) -> Result<Infallible> {
    let tools = Tools::of(series)?;
    if !tools.were_built() {
        let folder = tools.folder().display();
        output::note(format_args!(
            "building shiftfold for Cranelift {series} in {folder}, which takes a few minutes once"
        ));
    }
    let binary = tools.build()?;
    let started = end_with_parent(Command::new(&binary).args(std::env::args_os().skip(1))).spawn();
    drop(tools);
    let status =
        started.and_then(|mut child| child.wait()).with_context(|| format!("cannot run {}", binary.display()))?;
    process::exit(status.code().with_context(|| format!("{} ended with {status}", binary.display()))?)
}
