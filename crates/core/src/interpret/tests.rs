use cranelift_codegen::ir::{TrapCode, Type, types};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::bits::{join_lanes, lanes, ones, signed};
use super::contents::Contents;
use super::{Call, End, Run, interpret};
use crate::execute::addresses::{PAGE, pointer_into};

fn run_over(contents: Contents, text: &str, args: &[u128]) -> Run {
    let functions = cranelift_reader::parse_functions(text).unwrap();
    let functions: Vec<_> = functions.iter().collect();
    interpret(&Call { functions: &functions, args, contents, pointers: &Default::default(), fuel: 10_000 })
}

fn end(text: &str, args: &[u128]) -> End {
    run_over(Contents::default(), text, args).end
}

fn binary(op: &str, (left, right): (Type, Type), a: u128, b: u128) -> End {
    let text = format!(
        "function %f({left}, {right}) -> {left} {{
         block0(v0: {left}, v1: {right}):
             v2 = {op} v0, v1
             return v2
         }}"
    );
    end(&text, &[a, b])
}

fn returned(bits: u128) -> End {
    End::Returned(vec![bits])
}

#[test]
fn amounts_wrap_at_the_lane_width_for_every_pair_of_types() {
    use types::*;
    let mut rng = StdRng::seed_from_u64(1);
    for ty in [I8, I16, I32, I64, I128, I8X16, I16X8, I32X4, I64X2] {
        let width = ty.lane_bits();
        for amount_ty in [I8, I16, I32, I64, I128] {
            let edges = [0, 1, width - 1, width, width + 1, 63, 64, 65, 127, 128].map(u128::from);
            for amount in edges.into_iter().chain([u128::MAX, rng.random(), rng.random()]) {
                let x = rng.random::<u128>() & ones(ty.bits());
                let n = (amount % u128::from(width)) as u32;
                let back = (width - n) % width;
                let meanings: [(&str, &dyn Fn(u128) -> u128); 5] = [
                    ("ishl", &|lane| lane << n),
                    ("ushr", &|lane| lane >> n),
                    ("sshr", &|lane| (signed(lane, width) >> n) as u128),
                    ("rotl", &|lane| lane << n | lane >> back),
                    ("rotr", &|lane| lane >> n | lane << back),
                ];
                for (op, meaning) in meanings {
                    let expected = returned(join_lanes(lanes(x, ty).map(meaning), ty));
                    let actual = binary(op, (ty, amount_ty), x, amount);
                    assert_eq!(actual, expected, "{op}.{ty} {x:#x}, {amount:#x}: {amount_ty}");
                }
            }
        }
    }
}

#[test]
fn upstream_faults_are_corrected() {
    use types::*;
    assert_eq!(binary("srem", (I8, I8), 0x80, 0xff), returned(0));
    assert_eq!(binary("srem", (I8, I8), 0xf9, 4), returned(0xfd));
    assert_eq!(binary("srem", (I8, I8), 1, 0), End::Trapped(TrapCode::INTEGER_DIVISION_BY_ZERO));
    assert_eq!(binary("sdiv", (I8, I8), 0x80, 0xff), End::Trapped(TrapCode::INTEGER_OVERFLOW));
    assert_eq!(binary("avg_round", (I8X16, I8X16), 0x01ff, 0x02ff), returned(0x02ff));
    assert_eq!(binary("umulhi", (I128, I128), u128::MAX, 4), returned(3));
    assert_eq!(binary("smulhi", (I128, I128), u128::MAX, 4), returned(u128::MAX));
    let carry = "function %f(i8, i8, i8) -> i8, i8 {
        block0(v0: i8, v1: i8, v2: i8):
            v3, v4 = sadd_overflow_cin v0, v1, v2
            return v3, v4
        }";
    assert_eq!(end(carry, &[0x80, 0xff, 1]), End::Returned(vec![0x80, 0]));
    assert_eq!(end(carry, &[0x7f, 0, 1]), End::Returned(vec![0x80, 1]));
}

#[test]
fn a_negative_offset_reaches_below_the_pointer() {
    let text = "function %f(i64) -> i16x8 {
        block0(v0: i64):
            v1 = iconst.i64 0x80ff
            store v1, v0-8
            v2 = iconst.i64 -16
            v3 = iadd v0, v2
            v4 = sload8x8 v3+8
            return v4
        }";
    let pointer = pointer_into(0);
    let run = run_over(Contents::default(), text, &[pointer.into()]);
    assert_eq!(run.end, returned(0xff80_ffff));
    assert!(run.heap.touched.into_keys().eq(pointer - 8..pointer));
}

#[test]
fn a_fault_traps_unless_it_was_promised_not_to() {
    let load = |flags| format!("function %f(i64) -> i32 {{\nblock0(v0: i64):\nv1 = load.i32 {flags} v0\nreturn v1\n}}");
    let hole = pointer_into(0) + PAGE;
    let contents = Contents { hole: Some(hole), ..Contents::default() };
    let at = |flags, address: u64| run_over(contents, &load(flags), &[address.into()]).end;
    assert!(matches!(at("", hole - 4), End::Returned(_)));
    assert_eq!(at("", hole - 3), End::Trapped(TrapCode::HEAP_OUT_OF_BOUNDS));
    assert_eq!(at("", 0), End::Trapped(TrapCode::HEAP_OUT_OF_BOUNDS));
    assert!(matches!(at("notrap", hole - 3), End::Undefined(_)));
    assert!(matches!(at("aligned", hole - 6), End::Undefined(_)));
    assert!(matches!(at("", 0x7fff_0000_0000), End::Undefined(_)));
}

#[test]
fn a_misaligned_atomic_has_no_outcome() {
    for access in [
        "v2 = atomic_load.i32 v0",
        "atomic_store v1, v0",
        "v2 = atomic_rmw.i32 sub v0, v1",
        "v2 = atomic_cas v0, v1, v1",
    ] {
        let text = format!("function %f(i64, i32) {{\nblock0(v0: i64, v1: i32):\n{access}\nreturn\n}}");
        let at = |offset: u64| end(&text, &[(pointer_into(0) + offset).into(), 1]);
        assert!(matches!(at(4), End::Returned(_)), "{access}");
        assert_eq!(at(2), End::Undefined("an `aligned` or atomic access is misaligned"), "{access}");
    }
}

#[test]
fn calls_share_stack_slots() {
    let text = "function %f(i32) -> i32 {
            ss0 = explicit_slot 8
            fn0 = %put(i64, i32)
        block0(v0: i32):
            v1 = stack_addr.i64 ss0+4
            call fn0(v1, v0)
            v2 = load.i32 v1
            return v2
        }
        function %put(i64, i32) {
        block0(v0: i64, v1: i32):
            store v1, v0
            return
        }";
    assert_eq!(end(text, &[7]), returned(7));
    for broken in [text.replace("ss0+4", "ss0+5"), text.replace("store v1, v0", "")] {
        assert!(matches!(end(&broken, &[7]), End::Undefined(_)));
    }
    let escapes = text.replace("load.i32 v1", "ireduce.i32 v1");
    assert_eq!(end(&escapes, &[7]), super::DEPENDS_ON_ADDRESS);
}

#[test]
fn the_bits_of_a_computed_nan_are_not_judged() {
    let text = "function %f(f32) -> i32 {
        block0(v0: f32):
            v1 = sqrt v0
            v2 = bitcast.i32 v1
            return v2
        }";
    assert_eq!(end(text, &[4f32.to_bits().into()]), returned(2f32.to_bits().into()));
    assert_eq!(end(text, &[(-4f32).to_bits().into()]), super::READS_OPEN_BITS);
}

#[test]
fn what_the_interpreter_cannot_finish_is_named() {
    let missing = binary("x86_pshufb", (types::I8X16, types::I8X16), 1, 2);
    assert_eq!(missing, End::Unsupported("this `x86_pshufb`".into()));
    assert_eq!(end("function %f() {\nblock0:\njump block1\nblock1:\njump block1\n}", &[]), End::Endless);
    let counts = "function %f(i64) {\nblock0(v0: i64):\njump block1(v0)\nblock1(v1: i64):\n\
                  v2 = iadd v1, v0\njump block1(v2)\n}";
    assert_eq!(end(counts, &[1]), End::OutOfFuel);
}

#[test]
fn no_bit_of_a_slots_address_is_known_above_its_alignment() {
    let text = "function %f(i64) -> i64 {
        ss0 = explicit_slot 32, align = 2
        block0(v0: i64):
            v1 = stack_addr.i64 ss0+8
            v2 = band v1, v0
            return v2
        }";
    assert_eq!(end(text, &[1]), returned(0));
    for bit in 1..40 {
        assert_eq!(end(text, &[1 << bit]), super::DEPENDS_ON_ADDRESS, "bit {bit}");
    }
}

#[test]
fn no_round_index_leads_from_one_slot_into_another() {
    let text = "function %f(i64) {
        ss0 = explicit_slot 32
        ss1 = explicit_slot 32
        ss2 = explicit_slot 32
        block0(v0: i64):
            v1 = stack_addr.i64 ss0
            v2 = iadd v1, v0
            store v0, v2
            return
        }";
    for bit in 5..40 {
        assert_eq!(end(text, &[1 << bit]), End::Undefined("an access leaves its stack slot"), "bit {bit}");
    }
}
