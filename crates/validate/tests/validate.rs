//! Right code is proved, and wrong code is refuted.

use std::time::Duration;

use cranelift_codegen::ir::Function;
use shiftfold_core::{ClifFile, Compiled, Compiler, OptLevel, Target, TargetOptions};
use shiftfold_semantics::{Solver, SolverConfig};
use shiftfold_validate::{Verdict, validate};

const PATIENCE: Duration = Duration::from_secs(600);
/// `push rbp; mov rbp, rsp`
const PROLOGUE: &[u8] = &[0x55, 0x48, 0x89, 0xe5];
/// `pop rbp; ret`
const EPILOGUE: &[u8] = &[0x5d, 0xc3];

struct Subject {
    function: Function,
    target: Target,
    compiled: Compiled,
    solver: Solver,
}

impl Subject {
    /// A function of one block, whose instructions are separated by semicolons.
    fn new(params: &str, returns: &str, body: &str) -> Self {
        let named: Vec<_> = params.split(", ").enumerate().map(|(n, ty)| format!("v{n}: {ty}")).collect();
        let (named, body) = (named.join(", "), body.replace(';', "\n"));
        let text = format!("function %f({params}) {returns} {{\nblock0({named}):\n{body}\n}}\n");
        let function = ClifFile::parse("f.clif", &text).unwrap().functions.remove(0).ir;
        let target = Target::parse("x86_64", "opt_level=none").unwrap();
        let compiled = Compiler::Stock.compile(&function, &target).unwrap();
        Self { function, target, compiled, solver: Solver::new(&SolverConfig::find(None).unwrap()) }
    }

    fn verdict(&mut self) -> Verdict {
        validate(&self.function, &self.compiled, &self.target, &mut self.solver, PATIENCE).unwrap()
    }

    /// Only the first instruction of `body` can have a trap code, which is the original's.
    fn verdict_on(&mut self, body: &[u8]) -> Verdict {
        self.compiled.bytes = [PROLOGUE, body, EPILOGUE].concat();
        self.verdict()
    }

    #[track_caller]
    fn proves(&mut self, body: &[u8]) -> &mut Self {
        let verdict = self.verdict_on(body);
        assert!(matches!(verdict, Verdict::Proved), "{verdict:?}");
        self
    }

    #[track_caller]
    fn refutes(&mut self, body: &[u8], phrase: &str) -> &mut Self {
        match self.verdict_on(body) {
            Verdict::Refuted { counterexample } => {
                assert!(counterexample.to_string().contains(phrase), "{counterexample}")
            }
            verdict => panic!("{verdict:?}"),
        }
        self
    }
}

#[test]
fn right_code_is_proved() {
    let file = ClifFile::parse("right.clif", include_str!("right.clif")).unwrap();
    let mut solver = Solver::new(&SolverConfig::find(None).unwrap());
    for level in [OptLevel::None, OptLevel::Speed] {
        let mut options = TargetOptions::default();
        options.opt_level = Some(level);
        for target in file.targets(&options).unwrap() {
            for function in &file.functions {
                let compiled = Compiler::ours().compile(&function.ir, &target).unwrap();
                let verdict = validate(&function.ir, &compiled, &target, &mut solver, PATIENCE).unwrap();
                assert!(matches!(verdict, Verdict::Proved), "{} for {target} at {level}: {verdict:?}", function.name());
            }
        }
    }
}

#[test]
fn bits_above_a_narrow_argument_are_junk() {
    Subject::new("i8", "-> i32", "v1 = uextend.i32 v0; return v1")
        .proves(&[0x40, 0x0f, 0xb6, 0xc7]) // movzx eax, dil
        .refutes(&[0x89, 0xf8], "passed as"); // mov eax, edi
}

#[test]
fn a_narrow_amount_wraps() {
    Subject::new("i8, i8", "-> i8", "v2 = ishl v0, v1; return v2")
        .proves(&[0x89, 0xf8, 0x89, 0xf1, 0x83, 0xe1, 7, 0xd2, 0xe0]) // mov eax, edi; mov ecx, esi; and ecx, 7; shl al, cl
        .refutes(&[0x89, 0xf8, 0x89, 0xf1, 0xd2, 0xe0], "the CLIF returns"); // without the mask
}

#[test]
fn one_wrong_input_in_billions_is_found() {
    // cmp edi, 0x12345678; cmove edi, esi; mov eax, edi
    let body = [0x81, 0xff, 0x78, 0x56, 0x34, 0x12, 0x0f, 0x44, 0xfe, 0x89, 0xf8];
    Subject::new("i32", "-> i32", "return v0").refutes(&body, "argument 0: i32 = 0x12345678");
}

#[test]
fn an_undefined_flag_proves_nothing() {
    Subject::new("i32, i32", "-> i8", "v2 = imul v0, v1; v3 = iconst.i32 0; v4 = icmp eq v2, v3; return v4")
        .proves(&[0x0f, 0xaf, 0xfe, 0x85, 0xff, 0x0f, 0x94, 0xc0]) // imul edi, esi; test edi, edi; sete al
        .refutes(&[0x0f, 0xaf, 0xfe, 0x0f, 0x94, 0xc0], "the CLIF returns"); // without the test
}

#[test]
fn only_a_load_that_cannot_trap_may_be_narrowed() {
    let (word, byte, wider) = ([0x8b, 0x07], [0x8a, 0x07], [0x48, 0x8b, 0x07]); // mov eax, al or rax from [rdi]
    Subject::new("i64", "-> i8", "v1 = load.i32 notrap v0; v2 = ireduce.i8 v1; return v2")
        .proves(&word)
        .proves(&byte)
        .refutes(&wider, "reads memory that may be unmapped");
    Subject::new("i64", "-> i8", "v1 = load.i32 v0; v2 = ireduce.i8 v1; return v2")
        .proves(&word)
        .refutes(&byte, "the CLIF traps with heap_oob, but the code returns")
        .refutes(&wider, "but the code traps with heap_oob")
        .refutes(&[0x90, 0x8b, 0x07], "has no trap code");
}

#[test]
fn loads_join_only_with_one_trap_code() {
    let pair = |flags| format!("v1 = load.i8 v0; v2 = load.i8 {flags} v0+1; return v1, v2");
    let body = [0x0f, 0xb7, 0x07, 0x0f, 0xb6, 0xd4]; // movzx eax, word [rdi]; movzx edx, ah
    Subject::new("i64", "-> i8, i8", &pair("")).proves(&body);
    Subject::new("i64", "-> i8, i8", &pair("user1"))
        .refutes(&body, "traps with user1, but the code traps with heap_oob");
}

#[test]
fn stores_join_only_if_they_cannot_trap() {
    let pair = |flags| {
        format!("istore8 {flags} v1, v0; v2 = iconst.i32 8; v3 = ushr v1, v2; istore8 {flags} v3, v0+1; return")
    };
    let word = [0x66, 0x89, 0x37]; // mov [rdi], si
    Subject::new("i64, i32", "", &pair("notrap"))
        .proves(&word)
        .refutes(&[0x40, 0x88, 0x37], "in the byte at") // mov [rdi], sil
        .refutes(&[0x89, 0x37], "writes memory"); // mov [rdi], esi
    Subject::new("i64, i32", "", &pair("")).refutes(&word, "the CLIF traps with heap_oob with");
}

#[test]
fn memory_that_is_only_read_may_be_read_only() {
    // mov eax, [rdi]; mov [rdi], eax
    Subject::new("i64", "-> i32", "v1 = load.i32 notrap v0; return v1").refutes(&[0x8b, 0x07, 0x89, 0x07], "read-only");
}

#[test]
fn a_load_does_not_pass_a_store() {
    let (store, load) = ([0x89, 0x17], [0x8b, 0x06]); // mov [rdi], edx; mov eax, [rsi]
    let subject = |flags| {
        Subject::new(
            "i64, i64, i32",
            "-> i32",
            &format!("store notrap v2, v0; v3 = load.i32 notrap {flags} v1; return v3"),
        )
    };
    subject("").proves(&[store, load].concat()).refutes(&[load, store].concat(), "the CLIF returns");
    subject("readonly").proves(&[load, store].concat());
}

#[test]
fn an_index_wraps_before_it_is_extended() {
    let body =
        "v2 = iconst.i32 2; v3 = ishl v1, v2; v4 = uextend.i64 v3; v5 = iadd v0, v4; v6 = load.i8 notrap v5; return v6";
    Subject::new("i64, i32", "-> i8", body)
        .proves(&[0xc1, 0xe6, 2, 0x8a, 0x04, 0x37]) // shl esi, 2; mov al, [rdi + rsi]
        .refutes(&[0x89, 0xf6, 0x8a, 0x04, 0xb7], "unmapped"); // mov esi, esi; mov al, [rdi + rsi*4]
}

#[test]
fn sse_operands_must_be_aligned() {
    let movdqa = [0x66, 0x0f, 0x6f, 0x07];
    Subject::new("i64", "-> i32x4", "v1 = load.i32x4 notrap aligned v0; return v1").proves(&movdqa);
    Subject::new("i64", "-> i32x4", "v1 = load.i32x4 notrap v0; return v1").refutes(&movdqa, "aligned address");
}

#[test]
fn a_division_keeps_its_trap() {
    Subject::new("i32, i32", "", "v2 = udiv v0, v1; return").refutes(&[], "the CLIF traps with int_divz");
}

#[test]
fn the_caller_gets_its_state_back() {
    Subject::new("i64", "", "return")
        .proves(&[0x53, 0x31, 0xdb, 0x5b]) // push rbx; xor ebx, ebx; pop rbx
        .refutes(&[0x31, 0xdb], "does not restore rbx")
        .refutes(&[0x48, 0x89, 0x7d, 8], "wrong address") // mov [rbp + 8], rdi
        .refutes(&[0x48, 0x89, 0x7d, 16], "outside the function's stack")
        .refutes(&[0xeb, 0x40], "leaves the function's code");
}

#[test]
fn the_first_turns_of_a_loop_are_followed() {
    let body = "jump block1(v1); block1(v2: i32):; v3 = load.i32 notrap v0; v4 = iadd v3, v2; store notrap v4, v0
                v5 = iconst.i32 1; v6 = isub v2, v5; brif v6, block1(v6), block2; block2:; return";
    let mut sum = Subject::new("i64, i32", "", body);
    assert!(matches!(sum.verdict(), Verdict::Bounded { turns: 2 }));
    // mov eax, [rdi]; L: add eax, esi; sub esi, 1; jnz L; mov [rdi], eax
    let verdict = sum.verdict_on(&[0x8b, 0x07, 0x01, 0xf0, 0x83, 0xee, 1, 0x75, 0xf9, 0x89, 0x07]);
    assert!(matches!(verdict, Verdict::Bounded { .. }), "{verdict:?}");
    // The load is inside the loop, so the first turn is right and the second loses its sum.
    sum.refutes(&[0x8b, 0x07, 0x01, 0xf0, 0x83, 0xee, 1, 0x75, 0xf7, 0x89, 0x07], "the code leaves");

    let thrice = "v1 = iconst.i32 3; jump block1(v1, v0); block1(v2: i32, v3: i32):; v4 = iadd v3, v3
                  v5 = iconst.i32 1; v6 = isub v2, v5; brif v6, block1(v6, v4), block2; block2:; return v4";
    assert!(matches!(Subject::new("i32", "-> i32", thrice).verdict(), Verdict::Proved));
}

#[test]
fn what_is_not_modelled_is_named() {
    let reason = |verdict| match verdict {
        Verdict::Unsupported { reason } => reason,
        verdict => panic!("{verdict:?}"),
    };
    let mut empty = Subject::new("i64", "", "return");
    assert_eq!(reason(empty.verdict_on(&[0x0f, 0xa2])), "the instruction `cpuid` at offset 0x4 is not modelled");
    assert_eq!(reason(empty.verdict_on(&[0xeb, 0xfe])), "the machine code has a loop");
    assert!(reason(Subject::new("i64", "", "fence; return").verdict()).contains("`fence`"));
    assert!(reason(Subject::new("f32", "", "return").verdict()).contains("`f32`"));
    assert!(reason(Subject::new("i64", "", "jump block1; block1:; jump block1").verdict()).contains("loop"));
}

/// Flips each bit of some code. Whatever is still proved must still run as it did.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
#[test]
fn proved_mutants_run_as_the_original() {
    use cranelift_codegen::data_value::DataValue::{I16, I64};
    use shiftfold_core::{Program, sandbox};

    let body = "v2 = sextend.i64 v1; v3 = rotl v0, v1; v4 = icmp slt v2, v0; v5 = select v4, v3, v2; v6 = iadd v5, v0; return v6";
    let mut subject = Subject::new("i64, i16", "-> i64", body);
    let link = |subject: &Subject| Program::link([(&subject.function, Some(&subject.compiled))]);
    let mut programs = vec![link(&subject)];
    let bits = 8 * subject.compiled.bytes.len();
    for bit in 0..bits {
        subject.compiled.bytes[bit / 8] ^= 1 << (bit % 8);
        if matches!(subject.verdict(), Verdict::Proved) {
            programs.push(link(&subject));
        }
        subject.compiled.bytes[bit / 8] ^= 1 << (bit % 8);
    }
    assert!((2..bits / 4).contains(&programs.len()), "{} of {bits} mutants were proved", programs.len() - 1);
    let outcomes = sandbox(PATIENCE, programs.len(), |sandbox, index| {
        let inputs = (0..200i64).map(|n| n.wrapping_mul(0x1234_5678_9abc_def1) >> (n % 64));
        let call = |x: i64| sandbox.call(&programs[index], 0, &[I64(x), I16((x ^ x >> 7) as i16)], !x as u64);
        inputs.map(call).collect::<Vec<_>>()
    });
    assert!(outcomes[0].is_ok() && outcomes.iter().all(|outcome| *outcome == outcomes[0]));
}
