//! WebAssembly as input.

use crate::support::{Folder, Ran};

const MODULE: &str = r#"(module
  (import "env" "log" (func $log (param i32) (result i32)))
  (memory 1)
  (table 2 funcref)
  (func $sign (export "exported") (param i32 i32) (result i32)
    (i32.shr_u (i32.shr_s (local.get 0) (local.get 1)) (i32.const 31)))
  (func (export "by_export") (param i32) (result i32)
    (i32.store (local.get 0) (call $log (i32.load offset=4 (local.get 0))))
    (call $sign (local.get 0) (i32.const 3)))
  (func (param i32) (result i32)
    (call_indirect (param i32) (result i32) (local.get 0) (i32.and (local.get 0) (i32.const 1))))
  (func $"../a b\1b[2J" (param f64) (result f64) (f64.ceil (local.get 0))))"#;

/// One function, which returns its argument.
const BINARY: &[u8] = b"\0asm\x01\0\0\0\x01\x06\x01\x60\x01\x7f\x01\x7f\x03\x02\x01\0\x0a\x06\x01\x04\0\x20\0\x0b";

fn compare(name: &str, content: impl AsRef<[u8]>) -> Ran {
    let folder = Folder::with("");
    folder.write(name, content);
    folder.run(&format!("compare -q --inputs 60 {name}"))
}

#[test]
fn a_modules_own_functions_are_compared_by_name() {
    let folder = Folder::with("");
    folder.write("modules/m.wat", MODULE);
    let json = folder.run("compare --json --inputs 60 modules").expect(0, &[]).json();
    let functions = json["functions"].as_array().unwrap();
    let names = Vec::from_iter(functions.iter().map(|function| function["name"].as_str().unwrap()));
    assert_eq!(names, ["%sign", "%by_export", "%function[3]", "%../a b\\u{1b}[2J"]);
    assert_eq!(json["summary"]["statuses"], serde_json::json!({ "agree": 4 }));
    let clif = |index: usize, side: &str| functions[index][side]["clif"].as_str().unwrap();
    assert!(clif(0, "stock").contains("sshr") && !clif(0, "shiftfold").contains("sshr"));
    assert!(functions[1]["stock"]["disassembly"].as_str().unwrap().contains("%sign"));
    folder.run("compare -q --inputs 60 --target pulley64 modules").expect(0, &["Pulley lacks", "\n4 ok\n"]);
    folder.run("validate modules/m.wat").expect(0, &["1 proved, 0 refuted"]);
}

#[test]
fn a_module_is_known_however_it_comes() {
    compare("m.wasm", BINARY).expect(0, &["%function[0]: ok"]);
    compare("module", BINARY).expect(0, &["\n1 ok\n"]);
    compare("M.WAT", format!("\u{feff};; Saved on Windows.\n{MODULE}").replace('\n', "\r\n")).expect(0, &["\n4 ok\n"]);
    Folder::with("").run_with_input("compare -q --inputs 0 -", MODULE).expect(0, &["4 functions"]);
}

#[test]
fn a_broken_module_is_refused_with_the_cause() {
    compare("m.wasm", &BINARY[..BINARY.len() - 2]).expect(2, &["m.wasm: this WebAssembly is broken", "offset"]);
    compare("m.wasm", b"\x7fELF\xff").expect(2, &["m.wasm: this is not WebAssembly"]);
    compare("m.wasm", b"\0asm\x0d\0\x01\0").expect(2, &["m.wasm: this is a component"]);
    compare("m.wat", "(module\n(func\n(i32.frob)))").expect(2, &["m.wat:3: unknown operator"]);
    compare("m.wat", "(module (func (result i32) (i64.const 1)))")
        .expect(2, &["m.wat: Wasmtime refuses", "type mismatch"]);
    compare("m.wat", "(module)").expect(2, &["m.wat: this module defines no function"]);
}

#[test]
fn a_module_past_a_limit_is_refused() {
    // A code section of 17 MiB.
    let mut module = [&BINARY[..20], b"\x0a\x80\x80\xc0\x08\x01"].concat();
    module.resize(module.len() + (17 << 20), 0);
    compare("m.wasm", module).expect(2, &["m.wasm: its code is larger than the limit of 16 MiB"]);
    let folder = Folder::with("");
    std::fs::File::create(folder.path("m.wasm")).unwrap().set_len(257 << 20).unwrap();
    folder.run("compare m.wasm").expect(2, &["m.wasm: larger than the limit of 256 MiB"]);
}
