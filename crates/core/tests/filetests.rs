//! Runs each file under `filetests/` as a test of its own.
//!
//! The expectations are the oldest series'. On a later one a listing need only compile, unless it shows a fix.

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use shiftfold::tooling::SERIES;
use shiftfold_core::filetest::{self, Finding, Options};
use shiftfold_core::{ClifFile, find_files};

/// Functions under `fixes/` that a series treats otherwise: from when, the start of their names, and what they now get.
const OUTDATED: &[(u16, &str, &str)] = &[
    (136, "%any_type_plus_not", "iadd v0, v3"),
    (136, "%any_type_", "const0 = 0x00000000"),
    (138, "%preserving_", "functions with the `preserve_all` ABI cannot"),
    (138, "%probed_preserving", "+  sw zero, 0(sp)"),
    (138, "%swap_structs", "`tail` ABI cannot have struct arguments"),
    (139, "%far_limit_riscv64", "+  ld t6, 0(t5)"),
    (139, "%guarded_tail_call", "+  mov x16, x9"),
    (139, "%probed_in_order", "+  sb zero, 0(t5)"),
    (139, "%wide_access_at_the_last_offset", "unsupported"),
];

fn main() -> ExitCode {
    // Failures then name files as `shiftfold test` does from the root.
    std::env::set_current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")).unwrap();
    let paths = find_files(&["filetests".into()]).unwrap();
    let trials = paths.into_iter().map(|path| Trial::test(path.display().to_string(), move || run(&path)));
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}

fn run(path: &Path) -> Result<(), Failed> {
    let ignore_expectations = cfg!(since = "136") && !path.starts_with("filetests/fixes");
    let report = filetest::run(&ClifFile::read(path)?, &Options { ignore_expectations, ..Options::default() })?;
    let failures = report.failed.iter().filter(|failure| !is_outdated(failure));
    let failures: Vec<_> = failures.map(|f| format!("{}: {}", report.locate(f), f.message)).collect();
    if !failures.is_empty() {
        return Err(failures.join("\n").into());
    }
    if report.passed + report.failed.len() == 0 {
        return Err(format!("nothing was checked; skipped: {:?}", report.skipped).into());
    }
    Ok(())
}

fn is_outdated(failure: &Finding) -> bool {
    OUTDATED.iter().any(|&(from, name, outcome)| {
        SERIES >= from && failure.function.starts_with(name) && failure.message.contains(outcome)
    })
}
