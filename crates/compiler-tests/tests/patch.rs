//! Builds the example as a user's project is built, with this crate patched in.

use std::path::Path;
use std::process::Command;

#[test]
fn a_jit_program_gets_our_code_from_the_patch_line() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/jit");
    let output = Command::new(env!("CARGO"))
        .args(["run", "--quiet", "--example", "jit", "--target-dir"])
        .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("example"))
        .current_dir(example)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{printed}{}", String::from_utf8_lossy(&output.stderr));
    assert!(printed.contains("+shiftfold."), "{printed}");
    assert!(printed.contains("ushr v0") && !printed.contains("sshr"), "{printed}");
    assert!(printed.contains("sign(-8, 2) = 1, sign(8, 2) = 0"), "{printed}");
}
