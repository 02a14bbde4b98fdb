//! Runs each file under `filetests/` as a test of its own.

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use shiftfold_core::filetest::{self, Options};
use shiftfold_core::{ClifFile, find_files};

fn main() -> ExitCode {
    // Failures then name files as `shiftfold test` does from the root.
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap();
    let paths = find_files(&["filetests".into()]).unwrap();
    let trials = paths.into_iter().map(|path| Trial::test(path.display().to_string(), move || run(&path)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn run(path: &Path) -> Result<(), Failed> {
    let report = filetest::run(&ClifFile::read(path)?, &Options::default())?;
    let failures: Vec<_> = report.failed.iter().map(|f| format!("{}: {}", report.locate(f), f.message)).collect();
    if !failures.is_empty() {
        return Err(failures.join("\n").into());
    }
    if report.passed == 0 {
        return Err(format!("nothing was checked; skipped: {:?}", report.skipped).into());
    }
    Ok(())
}
