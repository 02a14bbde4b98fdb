use std::path::Path;

use cranelift_codegen::data_value::DataValue;

use super::body::{Body, Operand, Ty};
use super::cost::cost;
use super::tools::{Llvm, cpu_options, module, run};
use super::translate::Definition;
use crate::{ClifFile, Expected, Target, load};

fn translate(clif: &str) -> Result<String, String> {
    Definition::new(&ClifFile::parse("test", clif).unwrap().functions[0].ir, "f".into()).map(|it| it.text)
}

#[test]
fn an_amount_is_resized_and_wrapped() {
    let text = translate("function %f(i16, i64) -> i16 {\nblock0(v0: i16, v1: i64):\nv2 = sshr v0, v1\nreturn v2\n}");
    let expected = [
        "entry:",
        "  %t1 = trunc i64 %v1 to i16",
        "  %t2 = and i16 %t1, 15",
        "  %t3 = ashr i16 %v0, %t2",
        "  %v2 = bitcast i16 %t3 to i16",
        "  ret i16 %v2",
        "}",
    ];
    assert_eq!(text.unwrap().lines().skip(1).collect::<Vec<_>>(), expected);
}

#[test]
fn what_has_no_translation_is_named() {
    let with = |inst| translate(&format!("function %f(i64) -> i64 {{\nblock0(v0: i64):\nv1 = {inst}\nreturn v1\n}}"));
    assert_eq!(with("atomic_load.i64 v0").unwrap_err(), "no translation for `v1 = atomic_load.i64 v0`");
    assert!(with("ireduce.i32 v0").unwrap_err().starts_with("invalid CLIF"));
}

#[test]
fn frames_and_copies_are_free_and_divisions_and_pooled_constants_are_not() {
    let costs: [(usize, &[&str]); 4] = [
        (0, &["pushq %rbp", "movq %rsp, %rbp", "subq $0x10, %rsp", "movl %edi, %eax", "vmovdqa %xmm1, %xmm0", "retq"]),
        (1, &["pushq %rbx", "movl $1, %eax", "movq (%rdi), %rax", "movq %rdi, %xmm0", "movzbl %dil, %eax"]),
        (2, &["andq 0x10(%rip), %rax", "vpand constant0(%rip), %xmm0, %xmm0"]),
        (10, &["divl %esi", "idivq %rsi"]),
    ];
    for (expected, instructions) in costs {
        for instruction in instructions {
            assert_eq!(cost(&format!("L1:\n  {instruction}\n")), expected, "{instruction}");
        }
    }
}

#[test]
fn llvm_gets_the_features_that_cranelift_has() {
    let [cpu, features] = cpu_options(&Target::parse("x86_64 znver3 has_bmi2=false", "").unwrap());
    assert_eq!(cpu, "-mcpu=znver3");
    assert!(features.contains("+bmi,") && features.contains("-bmi2"), "{features}");
    assert_eq!(cpu_options(&Target::parse("x86_64 baseline has_bmi1", "").unwrap())[0], "-mcpu=x86-64");
}

fn bits(value: &DataValue) -> Operand {
    let mut bytes = [0; 16];
    value.write_to_slice_le(&mut bytes);
    Ty::int(value.ty().bits()).constant(i128::from_le_bytes(bytes))
}

/// LLVM's JIT runs the translations, on the run lines of the filetests and of what they leave out.
#[test]
#[ignore = "needs LLVM"]
fn with_llvm_translations_meet_their_run_lines() {
    let llvm = Llvm::find().unwrap();
    let mut files = load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests")]).unwrap();
    files.push(ClifFile::parse("tests.clif", include_str!("tests.clif")).unwrap());

    let (mut definitions, mut main, mut places) = (Vec::new(), Body::default(), Vec::new());
    for (file, function) in files.iter().flat_map(|file| file.functions.iter().map(move |it| (file, it))) {
        if function.runs.is_empty() || !function.ir.dfg.ext_funcs.is_empty() {
            continue;
        }
        let definition = Definition::new(&function.ir, format!("f{}", definitions.len()));
        let Ok(definition) = definition.inspect_err(|error| assert_ne!(file.name, "tests.clif", "{error}")) else {
            continue;
        };
        let signature = &function.ir.signature;
        for run in &function.runs {
            let Expected::Equal(expected) = &run.expected else { continue };
            let args = run.args.iter().zip(&signature.params);
            let args = args.map(|(arg, param)| main.cast("bitcast", &bits(arg), param.value_type.into()));
            let args: Vec<_> = args.collect();
            let results = main.call_for(&signature.returns, &format!("@{}", definition.name), &args);
            for (result, expected) in results.iter().zip(expected.iter().map(bits)) {
                let result = main.cast("bitcast", result, expected.ty);
                let equal = main.compare("icmp eq", &result, &expected);
                let mark = main.select(&equal, &Ty::int(32).constant(b'y'.into()), &Ty::int(32).constant(b'n'.into()));
                main.call("i32", "putchar", &[mark]);
                places.push(format!("{}:{}", file.name, run.line));
            }
        }
        definitions.push(definition);
    }
    let text = format!("define i32 @main() {{\n{}  ret i32 0\n}}\n", main.text);
    definitions.push(Definition { name: "main".into(), text, declarations: main.declarations });

    // LLVM 22's x86 back end crashes on some bitcasts of constants, which `opt` always removes.
    let simplified = run(&llvm.tool("opt"), &["-S".into(), "-passes=instsimplify".into()], &module(&definitions));
    let marks = run(&llvm.tool("lli"), &["-O0".into()], &simplified.unwrap()).unwrap();
    assert!(places.len() > 1000 && marks.len() == places.len());
    let wrong: Vec<_> = places.iter().zip(marks.chars()).filter(|(_, mark)| *mark != 'y').collect();
    assert!(wrong.is_empty(), "{wrong:?}");
}
