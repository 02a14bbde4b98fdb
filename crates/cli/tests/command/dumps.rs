//! CLIF as real front ends print it is read, and runs.

use crate::support::{ADD, Folder, SIGN};

const RUSTC: &str = include_str!("dumps/rustc.clif");
pub const WASMTIME: &str = include_str!("dumps/wasmtime_23.clif");
pub const OUTSIDE: &str = include_str!("dumps/outside.clif");

/// Every function must run to its end on many inputs, with the interpreter's answer.
#[track_caller]
pub fn all_run(text: &str, options: &str) {
    let json = Folder::with(text).run(&format!("compare a.clif --json --inputs 60 {options}")).expect(0, &[]).json();
    let functions = json["functions"].as_array().unwrap();
    assert_eq!(functions.len(), text.matches("\nfunction ").count());
    for function in functions {
        let count = |field: &str| function[field].as_u64().unwrap();
        let summary = format!("{} {options}: {} {}", function["name"], function["status"], function["reason"]);
        assert_eq!(function["status"], "agree", "{summary}");
        assert!(count("interpreted") >= count("trapped") + 5, "{summary}");
    }
}

#[test]
fn real_functions_run_to_their_end() {
    for text in [include_str!("dumps/jit_blocks.clif"), RUSTC, WASMTIME, OUTSIDE] {
        all_run(text, "");
    }
    all_run(
        &OUTSIDE
            .replace("symbol userext", "symbol tls userext")
            .replace("symbol_value.i64 gv1", "tls_value.i64 gv1")
            .replace("0+16", "0"),
        "",
    );
}

#[test]
fn what_is_run_or_switched_off_is_said() {
    let folder = Folder::with(RUSTC);
    folder.run("compare a.clif").expect(0, &["without `is_pic`", "a.clif sets opt_level=none", "--opt-level speed"]);
    for option in ["--opt-level speed", "--set opt_level=speed", "--opt-level none"] {
        assert!(!folder.run(&format!("compare a.clif {option}")).expect(0, &[]).stdout.contains("sets opt_level"));
    }
    // The listing is of the code that was asked for.
    let code =
        |options| folder.run(&format!("compare a.clif --json {options}")).json()["functions"][0]["stock"].clone();
    assert_ne!(code(""), code("--set is_pic=false"));
}

#[test]
fn settings_of_other_releases_are_read() {
    let old = "set enable_pcc=0 enable_float=1 enable_atomics=1 enable_safepoints=0 enable_jump_tables=1\n\
               set libcall_call_conv=cold separate_constant_pool=0 enable_licm=1\n\
               target x86_64 x86_64_v2 has_apx=0\ntarget s390x has_mie2\n";
    Folder::with(format!("{old}{ADD}")).run("compare a.clif --inputs 0").expect(0, &["x86-64-v2", "s390x has_mie3"]);
    if shiftfold::tooling::SERIES < 137 {
        let folder = Folder::with(format!("target x86_64 has_apx=1\n{ADD}"));
        folder.run("compare a.clif").expect(2, &["a.clif:1: `has_apx` came with Cranelift 0.137"]);
    }
}

#[test]
fn dumps_that_are_joined_may_repeat_their_header() {
    Folder::with(format!("{RUSTC}{}", RUSTC.replace("u0:4", "u0:5"))).run("compare -q a.clif").expect(0, &["\n2 ok\n"]);
}

#[test]
fn options_give_a_dump_its_header() {
    let folder = Folder::with(SIGN);
    let code = |options| folder.run(&format!("compare a.clif -v --inputs 0 {options}")).expect(0, &[]).stdout;
    assert!(code("--target aarch64-unknown-linux-gnu").contains("lsr"));
    assert!(code("--target riscv64,has_zbb").contains("(riscv64 has_zbb)"));
    assert!(code("--cpu haswell").contains("sarx") && !code("--cpu haswell --set has_bmi2=false").contains("sarx"));
    assert!(code("--set opt_level=none").contains("0 changed"));
    let walks = "function %f() {\nblock0:\nv0 = get_frame_pointer.i64\nreturn\n}";
    Folder::with(walks).run("compare a.clif").expect(0, &["1 function"]);
    for (option, message) in [
        ("--target z80", "unknown target `z80`"),
        ("--set speedy=1", "unknown setting `speedy`"),
        ("--set opt_level=3", "bad value"),
        ("--set has_zbb", "a.clif: unknown setting `has_zbb`"),
    ] {
        folder.run(&format!("compare a.clif {option}")).expect(2, &[message]);
    }
}

#[test]
fn one_function_that_cannot_be_read_does_not_stop_the_others() {
    let bad = ADD.replace("iadd", "frobnicate").replace("%add", "%bad");
    let folder = Folder::with(format!("{bad}{ADD}; run: %add(1, 2) == 3\n"));
    folder.write("b.clif", "nonsense");
    let error = "a.clif:3: Unknown opcode";
    folder.run("compare -q .").expect(2, &[error, "b.clif:1:", "%add: ok"]);
    folder.run("test a.clif").expect(2, &[error, "1 passed"]);
    folder.run("validate a.clif").expect(2, &[error, "1 proved"]);
    folder.run("run a.clif %add 20 22").expect(2, &[error, "42"]);
    assert_eq!(folder.run("compare --json a.clif").json()["errors"][0]["line"], 3);
}

#[test]
fn a_function_is_ok_only_if_it_ends() {
    let function = |body: &str| {
        let limit = "gv0 = vmctx\ngv1 = load.i64 notrap aligned gv0+8\nstack_limit = gv1\nfn0 = %tick()";
        Folder::with(format!("function %f(i64 vmctx) {{\n{limit}\nblock0(v0: i64):\n{}\n}}", body.replace("; ", "\n")))
    };
    let counts = "jump block1(v0); block1(v1: i64):; v2 = iadd_imm v1, 2; v3 = band_imm v2, 1; v4 = icmp_imm eq v3, 2; \
                  brif v4, block2, block1(v2); block2:; return";
    for (body, how) in [
        ("trap user1", "traps"),
        ("jump block1; block1:; jump block1", "never ends"),
        ("jump block1; block1:; call fn0(); jump block1", "never ends"),
        (counts, "never ends"),
    ] {
        let json = function(body).run("compare a.clif --json").expect(0, &[]).json();
        let function = &json["functions"][0];
        assert_eq!(function["status"], "not_run", "{body}");
        assert!(function["reason"].as_str().unwrap().contains(how), "{body}: {}", function["reason"]);
    }
}

#[test]
fn a_run_line_is_not_held_to_what_a_stand_in_makes_up() {
    let text =
        "function %f() -> i32 {\nfn0 = %answer() -> i32\nblock0:\nv0 = call fn0()\nreturn v0\n}\n; run: %f() == 42";
    let folder = Folder::with(text);
    assert_eq!(folder.run("compare a.clif --json").expect(0, &[]).json()["functions"][0]["run_lines"], 0);
    folder.run("test a.clif").expect(1, &["calls %answer, which is not defined"]);
}
