//! The speed-ups of Cranelift's own hot paths must change no byte of the code.

use std::path::Path;
use std::process::Command;

use shiftfold_core::{Compiler, Target, load, parallel_map};

const GENERATED: usize = 1000;
const TARGETS: [&str; 5] = ["x86_64 haswell", "aarch64", "riscv64 has_v", "s390x", "pulley64"];
/// Set for the run of this test in the other build, which only prints its code.
const PRINT: &str = "PRINT_CODE";
const MARK: &str = "code:";

/// A line for each function of the filetests and of the fuzzer, on each target.
fn code() -> Vec<String> {
    let mut files = load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests")]).unwrap();
    files.extend(shiftfold_fuzz::functions(1).take(GENERATED));
    let targets = TARGETS.map(|words| Target::parse(words, "").unwrap());
    let functions = files.iter().flat_map(|file| file.functions.iter().map(move |function| (&file.name, function)));
    let lines = parallel_map(&Vec::from_iter(functions.zip(0..)), |((file, function), index)| {
        [0, 1 + index % (TARGETS.len() - 1)].map(|target| {
            let bytes = Compiler::ours().compile(&function.ir, &targets[target]).map(|compiled| compiled.bytes).ok();
            format!("{MARK} {index} {file}:{} {} {bytes:02x?}", function.line, TARGETS[target])
        })
    });
    lines.into_flattened()
}

#[test]
#[ignore = "builds Cranelift again"]
fn the_bytes_are_equal_without_speedups() {
    if std::env::var_os(PRINT).is_some() {
        return println!("{}\n{}", shiftfold::VERSION, code().join("\n"));
    }
    let arguments = "test --ignore-rust-version --workspace --test speedups --features shiftfold/without-speedups \
                     -- --ignored --nocapture";
    let output = Command::new(env!("CARGO")).args(arguments.split(' ')).env(PRINT, "").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(printed.contains("+shiftfold.") && !printed.contains(shiftfold::VERSION), "it is the same build");

    let (ours, plain) = (code(), Vec::from_iter(printed.lines().filter(|line| line.starts_with(MARK))));
    assert_eq!(ours.len(), plain.len());
    assert!(ours.iter().filter(|line| line.ends_with("None")).count() < ours.len() / 10);
    ours.iter().zip(plain).for_each(|(ours, plain)| assert_eq!(ours, plain));
}
