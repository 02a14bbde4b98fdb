//! Holds CLIF's meaning against Cranelift's interpreter, and its typing rules against the verifier.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{self, Function};
use cranelift_codegen::{settings, verify_function};
use cranelift_interpreter::environment::FunctionStore;
use cranelift_interpreter::interpreter::{Interpreter, InterpreterState};
use cranelift_interpreter::step::{ControlFlow, CraneliftTrap};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use shiftfold_semantics::clif::{self, Error, Immediate, IntCC, TrapCode, Type, Value};
use shiftfold_semantics::{Bits, Model, Term};

const TYPES: [&str; 11] = ["i8", "i16", "i32", "i64", "i128", "i8x16", "i16x8", "i32x4", "i64x2", "i8x8", "i16x4"];
const INPUTS: usize = 24;

/// Opcodes, with their text after the name. `A` and `B` stand for operands of two types, and `.B`
/// for a result type.
const SHAPES: &[(&str, &str)] = &[
    ("bnot ineg iabs popcnt clz cls ctz bitrev bswap isplit vany_true vall_true", " A"),
    ("swiden_low swiden_high uwiden_low uwiden_high", " A"),
    ("uextend sextend ireduce bmask splat scalar_to_vector vhigh_bits", ".B A"),
    ("bitcast", ".B little A"),
    ("iadd isub imul umulhi smulhi umin umax smin smax band bor bxor udiv urem sdiv srem iconcat", " A, B"),
    ("ishl ushr sshr rotl rotr", " A, B"),
    ("uadd_overflow sadd_overflow usub_overflow ssub_overflow umul_overflow smul_overflow", " A, B"),
    ("uadd_overflow_cin sadd_overflow_cin usub_overflow_bin ssub_overflow_bin", " A, A, B"),
    ("uadd_overflow_trap", " A, B, user7"),
    ("uadd_sat sadd_sat usub_sat ssub_sat avg_round sqmul_round_sat iadd_pairwise", " A, B"),
    ("snarrow unarrow uunarrow swizzle", " A, B"),
    ("select select_spectre_guard bitselect", " B, A, A"),
    ("icmp", " CC A, B"),
    ("extractlane", " A, 3"),
    ("insertlane", " A, B, 3"),
    ("shuffle", " A, B, 0x001f02030410061708090a1b0c0d1e0f"),
];

const SHUFFLE: u128 = 0x001f02030410061708090a1b0c0d1e0f;

struct Case {
    opcode: &'static str,
    text: String,
    args: Vec<Type>,
    immediate: Immediate,
}

impl Case {
    fn new(opcode: &'static str, shape: &str, a: &str, b: &str, cc: IntCC) -> Self {
        let mut args = Vec::new();
        let mut text = opcode.to_owned();
        for c in shape.replace(".B", &format!(".{b}")).replace("CC", &cc.to_string()).chars() {
            if let 'A' | 'B' = c {
                text += &format!("v{}", args.len());
                args.push(Type::parse(if c == 'A' { a } else { b }).unwrap());
            } else {
                text.push(c);
            }
        }
        let immediate = match opcode {
            "icmp" => Immediate::Cond(cc),
            "shuffle" => Immediate::Bits(Term::constant(128, SHUFFLE)),
            "extractlane" | "insertlane" => Immediate::Lane(3),
            _ => Immediate::Trap(TrapCode(7)),
        };
        Self { opcode, text, args, immediate }
    }

    /// A function that returns the instruction's results.
    fn function(&self) -> Option<Function> {
        let has_two = self.opcode == "isplit" || (self.opcode.contains("overflow") && !self.opcode.ends_with("trap"));
        let results = if has_two { "v8, v9" } else { "v8" };
        let types: Vec<_> = self.args.iter().map(Type::to_string).collect();
        let params: Vec<_> = types.iter().enumerate().map(|(n, ty)| format!("v{n}: {ty}")).collect();
        let (types, params, inst) = (types.join(", "), params.join(", "), &self.text);
        let text = format!("function %f({types}) {{\nblock0({params}):\n{results} = {inst}\nreturn {results}\n}}");
        let mut function = cranelift_reader::parse_functions(&text).ok()?.pop()?;
        let inst = function.layout.first_inst(function.layout.entry_block()?)?;
        let results = function.dfg.inst_results(inst).iter();
        function.signature.returns = results.map(|&v| ir::AbiParam::new(function.dfg.value_type(v))).collect();
        Some(function)
    }
}

fn random_bits(rng: &mut SmallRng, ty: Type) -> u128 {
    (0..ty.lanes).fold(0u128, |vector, _| {
        let bit = 1u128 << rng.random_range(0..ty.lane_bits);
        let lane = [0, 1, bit, bit - 1, 1 << (ty.lane_bits - 1), rng.random_range(0..40), rng.random(), rng.random()]
            [rng.random_range(0..8)];
        let lane = if rng.random_ratio(1, 4) { !lane } else { lane };
        vector.unbounded_shl(ty.lane_bits) | Bits::new(ty.lane_bits, lane).to_u128()
    })
}

/// The results or the trap code, unless the interpreter lacks the operation.
fn interpret(function: &Function, inputs: &[u128]) -> Option<Result<Vec<u128>, u8>> {
    let params = function.signature.params.iter().zip(inputs);
    let args: Vec<_> =
        params.map(|(p, bits)| DataValue::read_from_slice_le(&bits.to_le_bytes(), p.value_type)).collect();
    let mut store = FunctionStore::default();
    store.add("%f".into(), function);
    let mut interpreter = Interpreter::new(InterpreterState::default().with_function_store(store));
    let bits = |value: &DataValue| {
        let mut bytes = [0; 16];
        value.write_to_slice_le(&mut bytes);
        u128::from_le_bytes(bytes)
    };
    match catch_unwind(AssertUnwindSafe(|| interpreter.call_by_name("%f", &args))).ok()?.ok()? {
        ControlFlow::Return(values) => Some(Ok(values.iter().map(bits).collect())),
        ControlFlow::Trap(CraneliftTrap::User(code)) => Some(Err(code.as_raw().get())),
        _ => None,
    }
}

/// These have tests of their own, below.
fn interpreter_is_wrong(case: &Case) -> bool {
    match case.opcode {
        "isplit" => case.args[0] != Type::I128,
        "bitcast" => !case.args[0].is_vector(),
        opcode => opcode == "ssub_overflow_bin",
    }
}

/// Returns whether the interpreter ran the case.
fn check(case: &Case, rng: &mut SmallRng, faults: &mut Vec<String>) -> bool {
    let Some(function) = catch_unwind(AssertUnwindSafe(|| case.function())).ok().flatten() else { return false };
    let what = format!("`{}` on {}", case.text, function.signature);
    let flags = settings::Flags::new(settings::builder());
    let is_valid = catch_unwind(AssertUnwindSafe(|| verify_function(&function, &flags).is_ok())).unwrap_or(false);
    let args: Vec<_> = (case.args.iter().enumerate())
        .map(|(n, &ty)| Value { ty, term: Term::var(&format!("v{n}.{ty}"), ty.bits()) })
        .collect();
    let result = Type::parse(&function.signature.returns[0].value_type.to_string());
    let outcome = match (clif::apply(case.opcode, result, &args, case.immediate), is_valid) {
        (Ok(outcome), true) => outcome,
        (Err(Error::IllTyped(_)), false) => return false,
        (answer, _) => {
            faults.push(format!("{what}: the verifier says {is_valid}, and we say {:?}", answer.err()));
            return false;
        }
    };
    if interpreter_is_wrong(case) {
        return false;
    }
    for _ in 0..INPUTS {
        let inputs: Vec<_> = case.args.iter().map(|&ty| random_bits(rng, ty)).collect();
        let Some(expected) = interpret(&function, &inputs) else { return false };
        let mut model = Model::default();
        for (arg, &bits) in args.iter().zip(&inputs) {
            model.set(arg.term.name().unwrap(), Bits::new(arg.ty.bits(), bits));
        }
        let ours = match outcome.traps.iter().find(|(condition, _)| !condition.eval(&model).is_zero()) {
            Some((_, code)) => Err(code.0),
            None => Ok(outcome.results.iter().map(|result| result.term.eval(&model).to_u128()).collect()),
        };
        if ours != expected {
            faults.push(format!("{what}: {inputs:x?} gives {expected:x?}, not {ours:x?}"));
            break;
        }
    }
    true
}

#[test]
fn instructions_agree_with_the_interpreter_and_the_verifier() {
    let mut rng = SmallRng::seed_from_u64(1);
    let (mut faults, mut never_ran) = (Vec::new(), BTreeSet::new());
    for (opcodes, shape) in SHAPES {
        for opcode in opcodes.split(' ') {
            let mut ran = false;
            let seconds = if shape.contains('B') { &TYPES[..] } else { &TYPES[..1] };
            let conditions = if shape.contains("CC") { &IntCC::ALL[..] } else { &IntCC::ALL[..1] };
            for (a, b) in TYPES.iter().flat_map(|a| seconds.iter().map(move |b| (a, b))) {
                for &cc in conditions {
                    ran |= check(&Case::new(opcode, shape, a, b, cc), &mut rng, &mut faults);
                }
            }
            if !ran {
                never_ran.insert(opcode);
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    // The interpreter may lack this one.
    never_ran.remove("avg_round");
    assert_eq!(never_ran, BTreeSet::from(["ssub_overflow_bin"]));
}

#[test]
fn what_the_interpreter_lacks_or_gets_wrong() {
    let run = |opcode, result, args: &[(&str, u128)]| {
        let value =
            |&(ty, bits)| Type::parse(ty).map(|ty| Value { ty, term: Term::constant(ty.bits(), bits) }).unwrap();
        let args: Vec<_> = args.iter().map(value).collect();
        let results = clif::apply(opcode, Type::parse(result), &args, Immediate::None).unwrap().results;
        results.iter().map(|result| result.term.as_u128().unwrap()).collect::<Vec<_>>()
    };
    assert_eq!(run("isplit", "i8", &[("i16", 0x1234)]), [0x34, 0x12]);
    assert_eq!(run("bitcast", "i8x8", &[("i64", 0x1234)]), [0x1234]);
    // 0 - -128 - 1 is 127, although the first step alone overflows.
    assert_eq!(run("ssub_overflow_bin", "i8", &[("i8", 0), ("i8", 0x80), ("i8", 1)]), [0x7f, 0]);
    assert_eq!(run("ssub_overflow_bin", "i8", &[("i8", 0x80), ("i8", 0), ("i8", 1)]), [0x7f, 1]);
    assert_eq!(run("avg_round", "i8x2", &[("i8x2", 0xff01), ("i8x2", 0xff02)]), [0xff02]);
}

#[test]
fn trap_codes_are_numbered_as_cranelifts() {
    assert_eq!(TrapCode::INTEGER_OVERFLOW.0, ir::TrapCode::INTEGER_OVERFLOW.as_raw().get());
    assert_eq!(TrapCode::HEAP_OUT_OF_BOUNDS.0, ir::TrapCode::HEAP_OUT_OF_BOUNDS.as_raw().get());
    assert_eq!(TrapCode::INTEGER_DIVISION_BY_ZERO.0, ir::TrapCode::INTEGER_DIVISION_BY_ZERO.as_raw().get());
}

#[test]
fn a_constant_must_fit_its_type() {
    let iconst = |ty, bits| clif::apply("iconst", Some(ty), &[], Immediate::Bits(Term::constant(64, bits)));
    assert_eq!(iconst(Type::I8, 0xff).unwrap().well_formed.as_bool(), Some(true));
    assert_eq!(iconst(Type::I8, 0x100).unwrap().well_formed.as_bool(), Some(false));
    assert!(matches!(iconst(Type::I128, 0), Err(Error::IllTyped(_))));
    assert!(matches!(iconst(Type::vector(32, 2), 0), Err(Error::IllTyped(_))));
}

#[test]
fn narrow_loads_extend_each_lane() {
    let load =
        |opcode, ty, bits, bytes| clif::access(opcode, ty).unwrap().loaded(Term::constant(bits, bytes)).term.as_u128();
    assert_eq!(load("sload8", Type::I32, 8, 0x80), Some(0xffff_ff80));
    assert_eq!(load("uload16", Type::I64, 16, 0x8001), Some(0x8001));
    assert_eq!(load("sload32x2", Type::vector(64, 2), 64, 0x1_8000_0000), Some(0x1_ffff_ffff_8000_0000));
    assert!(clif::access("uload32", Type::I32).is_err());
}
