//! `shiftfold export`. What is in the patches is tested in `crates/export`.

use shiftfold::tooling::SERIES;

use crate::support::Folder;

#[test]
fn it_replaces_an_earlier_export_unless_that_was_edited() {
    let folder = Folder::with("");
    let export = |rest: &str| folder.run(&format!("export --series 0.{SERIES} --out out {rest}"));
    export("fixes").expect(0, &["0001-", "miscompile", "0002-"]);
    export("--prove sign_ignores_sshr").expect(0, &["1 patch with 1 rule in out"]);
    let names = folder.path("out").read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    assert_eq!(Vec::from_iter(names.filter(|name| name.ends_with(".patch"))), ["0001-opt-shift-pairs.patch"]);
    assert!(folder.read("out/0001-opt-shift-pairs.md").contains("proved for all inputs and constants at i8 i16"));

    folder.write("out/0001-opt-shift-pairs.patch", "my edit");
    export("fixes").expect(2, &["0001-opt-shift-pairs.patch was edited"]);
    assert_eq!(folder.read("out/0001-opt-shift-pairs.patch"), "my edit");
}

#[test]
fn bad_input_writes_nothing() {
    let folder = Folder::with("mine");
    folder.run("export --out out shift_pears").expect(2, &["did you mean `shift_pairs`"]);
    folder.run("export --out out --wasmtime .").expect(2, &["not the root of a Wasmtime checkout"]);
    folder.run("export --out out --wasmtime missing").expect(2, &["missing is not a folder"]);
    folder.run("export --out .").expect(2, &["a.clif is not from an export"]);
    folder.run("export --out a.clif").expect(2, &["cannot use a.clif as the output folder"]);
    folder.run("export --out out --series 0.134").expect(2, &["serves Cranelift 0.135 to ", "and not 0.134"]);
    folder.run("export").expect(2, &["--out"]);
    assert_eq!((folder.path(".").read_dir().unwrap().count(), folder.read("a.clif")), (1, "mine".into()));
}
