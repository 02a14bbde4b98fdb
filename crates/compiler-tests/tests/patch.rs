//! Builds the example as a user's project is built, with this series patched in.

#![cfg(target_arch = "x86_64")]

use std::fs;
use std::path::Path;
use std::process::Command;

use shiftfold::tooling::SERIES;

#[test]
fn a_jit_program_gets_our_code_from_the_patch_line() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jit");
    let manifest = fs::read_to_string(root.join("examples/jit/Cargo.toml")).unwrap();
    let manifest = manifest.replace("0.135", &format!("0.{SERIES}")).replace("../..", root.to_str().unwrap());
    fs::create_dir_all(&project).unwrap();
    let source = root.join("examples/jit/src/main.rs");
    fs::write(project.join("Cargo.toml"), manifest.replace("src/main.rs", source.to_str().unwrap())).unwrap();

    let arguments = "run --quiet --ignore-rust-version --target-dir ../example --example jit";
    let has_bextr = is_x86_feature_detected!("bmi1");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(arguments.split(' ')).args(has_bextr.then_some("has_fast_bextr")).current_dir(project);
    let output = cargo.output().unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    assert!(printed.starts_with(&format!("Cranelift 0.{SERIES}.")) && printed.contains("+shiftfold."), "{printed}");
    assert!(printed.contains("shrl $0x1f") && !printed.contains("sar"), "{printed}");
    assert!(printed.contains("sign(-8, 2) = 1, sign(8, 2) = 0"), "{printed}");
    assert_eq!(printed.contains("bextrl"), has_bextr, "{printed}");
    assert!(printed.contains("field(0x12345678, 1) = 0x457"), "{printed}");
}
