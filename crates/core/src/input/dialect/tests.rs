//! Each old spelling gives what today's does.

use crate::{ClifFile, Compiler, Target};

fn parse(params: &str, preamble: &str, body: &str) -> Result<ClifFile, crate::InputError> {
    let types =
        params.split(", ").enumerate().map(|(index, ty)| format!("v{index}: {}", ty.split(' ').next().unwrap()));
    let (entry, result) = (Vec::from_iter(types).join(", "), params.split([',', ' ']).next().unwrap());
    let text = format!("function %f({params}) -> {result} {{\n{preamble}\nblock0({entry}):\n{body}\n}}");
    ClifFile::parse("old.clif", &text.replace("; ", "\n"))
}

#[track_caller]
fn same(params: &str, old: (&str, &str), new: (&str, &str)) {
    let target = Target::parse("x86_64", "opt_level=none").unwrap();
    let [old, new] = [old, new].map(|(preamble, body)| {
        let compiled =
            Compiler::Stock.compile(&parse(params, preamble, body).unwrap().functions[0].ir, &target).unwrap();
        (compiled.disassembly().unwrap(), compiled.code().buffer.traps().to_vec())
    });
    assert_eq!(old, new);
}

#[test]
fn an_immediate_becomes_a_constant_of_the_operands_type() {
    let names =
        ["iadd", "imul", "udiv", "sdiv", "urem", "srem", "band", "bor", "bxor", "ishl", "ushr", "sshr", "rotl", "rotr"];
    for (ty, opcode) in ["i8", "i32", "i64"].into_iter().flat_map(|ty| names.map(|name| (ty, name))) {
        let new = format!("v1 = iconst.{ty} -3; v2 = {opcode} v0, v1; return v2");
        same(ty, ("", &format!("v2 = {opcode}_imm v0, -3; return v2")), ("", &new));
    }
    same(
        "i16",
        ("", "@00a1 v1 = irsub_imm.i16 v0, 0x10; return v1"),
        ("", "v1 = iconst.i16 16; v2 = isub v1, v0; return v2"),
    );
    same(
        "i8",
        ("", "v1 = icmp_imm slt v0, 255; return v1"),
        ("", "v1 = iconst.i8 -1; v2 = icmp slt v0, v1; return v2"),
    );
    same("i32x4", ("", "v1 = sshr_imm v0, 3; return v1"), ("", "v1 = iconst.i32 3; v2 = sshr v0, v1; return v2"));
    for (opcode, extend) in [("iadd", "sextend"), ("band", "uextend")] {
        let new = format!("v1 = iconst.i64 -2; v2 = {extend}.i128 v1; v3 = {opcode} v0, v2; return v3");
        same("i128", ("", &format!("v1 = {opcode}_imm v0, -2; return v1")), ("", &new));
    }
}

#[test]
fn instructions_that_were_expanded_still_are() {
    for opcode in ["band", "bor", "bxor"] {
        let new = format!("v2 = bnot v1; v3 = {opcode} v0, v2; return v3");
        same("i32, i32", ("", &format!("v2 = {opcode}_not v0, v1; return v2")), ("", &new));
    }
    let slot = "ss0 = explicit_slot 16";
    let new =
        "v1 = stack_addr.i64 ss0+8; store notrap v0, v1; v2 = stack_addr.i64 ss0+4; v3 = load.i32 notrap v2; return v3";
    same("i32", (slot, "stack_store v0, ss0+8; v1 = stack_load.i32 ss0+4; return v1"), (slot, new));

    let globals = "gv0 = vmctx; gv1 = load.i64 notrap aligned readonly checked gv0+96; gv2 = iadd_imm.i64 gv1, 8";
    let new = "v1 = load.i64 notrap aligned readonly v0+96; v2 = iconst.i64 8; v3 = iadd v1, v2; return v3";
    same("i64 vmctx", (globals, "v1 = global_value.i64 gv2; return v1"), ("", new));
    let error = parse("i64", "gv0 = iadd_imm.i64 gv0, 1", "v1 = global_value.i64 gv0; return v1").unwrap_err();
    assert!(error.message.contains("gv0 is defined by itself"), "{error}");
}

#[test]
fn references_and_facts_are_gone() {
    let new = "v1 = iconst.i64 0; v2 = icmp eq v0, v1; v3 = iconst.i64 0; v4 = select v2, v3, v0; return v4";
    same(
        "i64",
        ("", "v1 = bitcast.r64 v0; v2 = is_null v1; v3 = null.r64; v4 = select v2, v3, v0; return v4"),
        ("", new),
    );
    let old = ("mt0 = memory 0x1000; gv0 ! mem(mt0, 0, 0) = vmctx", "v1 ! range(64, 0, 0xff) = ineg v0; return v1");
    same("i64 vmctx", old, ("", "v1 = ineg v0; return v1"));
}

#[test]
fn regions_and_trap_codes_stay_apart() {
    let body = "v1 = load.i64 little heap v0; v2 = load.i64 table_oob table v0; v3 = load.i64 notrap vmctx v0; \
                store heap v1, v0; trapz v1, user6; trapz v2, user0; trapz v3, user65535; trapz v0, unreachable; return v1";
    let text = parse("i64 vmctx", "gv0 = vmctx", body).unwrap().functions[0].ir.to_string();
    let lines = [
        "little region0 v0",
        "user250 region1 v0",
        "notrap region2 v0",
        "store region0 v1",
        "v1, user6",
        "v2, user249",
    ];
    for line in lines.into_iter().chain(["v3, user248", "v0, user12", "gv0 = vmctx", "i64 vmctx"]) {
        assert!(text.contains(line), "no `{line}` in\n{text}");
    }
}

#[test]
fn conventions_names_and_tags_are_read() {
    let text = "function %core::fmt.write$1(i64) cold {
            gv0 = symbol colocated userextname0
            sig0 = (i64) wasmtime_system_v
            fn0 = u0:7 sig0
            fn1 = %core::fmt.write$1(i64) cold
            fn2 = %heap(i64) patchable
        block0(v0: i64):
            jump block1
        block1 cold:
        @0010 <ss0, 1> call fn0(v0)
            return
        }";
    let file = ClifFile::parse("old.clif", &text.replace("gv0 =", "ss0 = explicit_slot 8\ngv0 =")).unwrap();
    assert_eq!(file.functions[0].name(), "%core::fmt.write$1");
    let text = file.functions[0].ir.to_string();
    for part in
        ["(i64) fast {", "(i64) system_v", "(i64) preserve_all", "fn1 = %core::fmt.write$1", "%heap", "block1 cold"]
    {
        assert!(text.contains(part), "no `{part}` in\n{text}");
    }
    // The symbol is not the function `u0:7`.
    assert_eq!(file.functions[0].ir.params.user_named_funcs().len(), 2);
}

#[test]
fn what_cannot_be_kept_is_named_with_its_release() {
    let error = parse("i32, i8", "", "v2 = iadd_imm v0, 1; v3, v4 = iadd_carry v0, v2, v1; return v3").unwrap_err();
    assert!(
        error.line == Some(5) && error.message.contains("`iadd_carry` is from an older Cranelift, before 0.113"),
        "{error}"
    );
    let refusal = parse("i64", "", "v1 = load.i64 notrap volatile v0; return v1").err();
    let is_named = refusal.map(|error| error.message.contains("`volatile` came with Cranelift 0.138"));
    assert_eq!(is_named, (shiftfold::tooling::SERIES < 138).then_some(true));
}
