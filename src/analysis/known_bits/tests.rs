//! Holds each transfer function against plain arithmetic, and the walk against its bounds.

use super::facts::low_mask;
use super::{Known, KnownBits, MAX_DEPTH, transfer};
use crate::analysis::testing::StdRng;
use crate::cursor::{Cursor, FuncCursor};
use crate::ir::condcodes::IntCC;
use crate::ir::{Function, InstBuilder, MemFlagsData, Opcode, Type, Value, types::*};
use alloc::vec::Vec;

const WIDTHS: [u32; 5] = [8, 16, 32, 64, 128];

fn signed(width: u32, x: u128) -> i128 {
    (x << (128 - width)) as i128 >> (128 - width)
}

fn sign_bits(width: u32, x: u128) -> u32 {
    let x = signed(width, x);
    (x ^ (x >> 127)).leading_zeros() - (128 - width)
}

fn admits(known: Known, x: u128) -> bool {
    let inside = (known.zeros | known.ones) & !low_mask(known.width) == 0;
    inside && x & known.zeros == 0 && !x & known.ones == 0 && sign_bits(known.width, x) >= known.sign_bits
}

fn high_product(width: u32, x: u128, y: u128) -> u128 {
    if width < 128 {
        return (x * y) >> width;
    }
    let halves = |n: u128| (n >> 64, n & low_mask(64));
    let ((xh, xl), (yh, yl)) = (halves(x), halves(y));
    let middle = xh * yl + ((xl * yl) >> 64);
    xh * yh + (middle >> 64) + ((xl * yh + (middle & low_mask(64))) >> 64)
}

/// The result of `opcode`, unless it traps. A unary opcode ignores `y`.
fn evaluate(opcode: Opcode, w: u32, x: u128, y: u128) -> Option<u128> {
    let (sx, sy, k) = (signed(w, x), signed(w, y), y as u32 % w);
    let if_negative = |sign: i128, n: u128| if sign < 0 { n } else { 0 };
    let result = match opcode {
        Opcode::Bnot => !x,
        Opcode::Ineg => x.wrapping_neg(),
        Opcode::Iabs => sx.unsigned_abs(),
        Opcode::Bswap => (x << (128 - w)).swap_bytes(),
        Opcode::Bitrev => (x << (128 - w)).reverse_bits(),
        Opcode::Ctz => x.trailing_zeros().min(w).into(),
        Opcode::Clz => (x.leading_zeros() - (128 - w)).into(),
        Opcode::Cls => (sign_bits(w, x) - 1).into(),
        Opcode::Popcnt => x.count_ones().into(),
        Opcode::Band => x & y,
        Opcode::Bor => x | y,
        Opcode::Bxor => x ^ y,
        Opcode::Iadd => x.wrapping_add(y),
        Opcode::Isub => x.wrapping_sub(y),
        Opcode::Imul => x.wrapping_mul(y),
        Opcode::Umulhi => high_product(w, x, y),
        Opcode::Smulhi => high_product(w, x, y).wrapping_sub(if_negative(sx, y)).wrapping_sub(if_negative(sy, x)),
        Opcode::Udiv => x.checked_div(y)?,
        Opcode::Urem => x.checked_rem(y)?,
        Opcode::Sdiv => sx.checked_div(sy).filter(|&q| signed(w, q as u128) == q)? as u128,
        Opcode::Srem => (sy != 0).then(|| sx.wrapping_rem(sy))? as u128,
        Opcode::Umin => x.min(y),
        Opcode::Umax => x.max(y),
        Opcode::Smin => sx.min(sy) as u128,
        Opcode::Smax => sx.max(sy) as u128,
        Opcode::Ishl => x << k,
        Opcode::Ushr => x >> k,
        Opcode::Sshr => (sx >> k) as u128,
        Opcode::Rotl => x << k | x.unbounded_shr(w - k),
        Opcode::Rotr => x >> k | x.unbounded_shl(w - k),
        _ => core::panic!("{opcode} has a transfer function and no test"),
    };
    Some(result & low_mask(w))
}

/// Every distinct fact at `width`, with the values that it admits.
fn all_facts(width: u32) -> Vec<(Known, Vec<u128>)> {
    let values = 0..1 << width;
    let masks = values.clone().flat_map(|zeros| values.clone().map(move |ones| (zeros, ones)));
    masks
        .filter(|(zeros, ones)| zeros & ones == 0)
        .flat_map(|(zeros, ones)| (1..=width).map(move |sign_bits| Known { zeros, ones, sign_bits, width }))
        .filter(|&known| known == Known::new(width, known.zeros, known.ones, known.sign_bits))
        .map(|known| (known, values.clone().filter(|&x| admits(known, x)).collect()))
        .collect()
}

fn sample_value(rng: &mut StdRng, width: u32) -> u128 {
    let bits = rng.random::<i128>() >> (128 - width) >> if rng.random() { rng.random_range(0..width) } else { 0 };
    (bits as u128) << if rng.random_ratio(1, 4) { rng.random_range(0..width) } else { 0 } & low_mask(width)
}

/// Some of the truth about `x`.
fn sample_fact(rng: &mut StdRng, width: u32, x: u128) -> Known {
    let run = low_mask(rng.random_range(0..=width));
    let told = [0, !0, run, !run, rng.random(), rng.random::<u128>() | !run][rng.random_range(0..6)];
    Known::new(width, !x & told, x & told, rng.random_range(1..=sign_bits(width, x)))
}

fn opcodes() -> impl Iterator<Item = Opcode> {
    Opcode::all()
        .iter()
        .copied()
        .filter(|&op| transfer::unary(op).or(transfer::binary(op).map(|_| Known::not as _)).is_some())
}

fn apply(opcode: Opcode, x: Known, y: Known) -> Known {
    transfer::unary(opcode).map_or_else(|| transfer::binary(opcode).unwrap()(x, y), |unary| unary(x))
}

fn check(opcode: Opcode, (kx, x): (Known, u128), (ky, y): (Known, u128)) {
    if let Some(result) = evaluate(opcode, kx.width, x, y) {
        let known = apply(opcode, kx, ky);
        assert!(admits(known, result), "{opcode} {x:#x} {y:#x} is {result:#x}, but {kx:x?} {ky:x?} give {known:x?}");
    }
}

/// Every fact about one operand against every value that it admits.
#[test]
fn unary_transfers_and_casts_are_sound_for_every_fact_at_8_bits() {
    for (known, values) in all_facts(8) {
        let unary = opcodes().filter(|&op| transfer::unary(op).is_some());
        for (opcode, result) in unary.map(|op| (op, apply(op, known, known))) {
            assert!(values.iter().all(|&x| admits(result, evaluate(opcode, 8, x, 0).unwrap())), "{opcode} {known:x?}");
        }
        let (zero_extended, sign_extended, reduced) = (known.uextend(16), known.sextend(16), known.reduce(4));
        for x in values {
            assert!(admits(zero_extended, x) && admits(reduced, x & 15), "{known:x?}");
            assert!(admits(sign_extended, signed(8, x) as u128 & 0xffff), "{known:x?}");
        }
    }
}

/// Every pair of facts against every pair of values that they admit.
fn check_all_pairs(width: u32) {
    let facts = all_facts(width);
    for opcode in opcodes().filter(|&op| transfer::binary(op).is_some()) {
        let results: Vec<Vec<_>> =
            (0..1 << width).map(|x| (0..1 << width).map(|y| evaluate(opcode, width, x, y)).collect()).collect();
        for (kx, xs) in &facts {
            // The exact fact about `xs` with each `y`, so that `ys` costs one more loop and not two.
            let exact = |y: usize| {
                xs.iter()
                    .filter_map(|&x| results[x as usize][y])
                    .map(|r| Known::constant(width, r))
                    .reduce(Known::either)
            };
            let by_y: Vec<_> = (0..1 << width).map(exact).collect();
            for (ky, ys) in &facts {
                let known = apply(opcode, *kx, *ky);
                for truth in ys.iter().filter_map(|&y| by_y[y as usize]) {
                    let implied = known.zeros & !truth.zeros | known.ones & !truth.ones == 0;
                    assert!(implied && known.sign_bits <= truth.sign_bits, "{opcode} {kx:x?} {ky:x?} give {known:x?}");
                }
            }
        }
    }
}

#[test]
fn binary_transfers_are_sound_for_every_pair_of_facts_at_4_bits() {
    check_all_pairs(4);
}

#[test]
#[ignore = "minutes, in a release build"]
fn binary_transfers_are_sound_for_every_pair_of_facts_at_8_bits() {
    check_all_pairs(8);
}

#[test]
fn binary_transfers_are_sound_for_every_pair_of_values_at_8_bits() {
    let rng = &mut StdRng::seed_from_u64(8);
    let opcodes: Vec<_> = opcodes().filter(|&op| transfer::binary(op).is_some()).collect();
    for (x, y) in (0..=0xffff).map(|pair| (pair >> 8, pair & 0xff)) {
        let (x, y) = ((sample_fact(rng, 8, x), x), (sample_fact(rng, 8, y), y));
        opcodes.iter().for_each(|&opcode| check(opcode, x, y));
    }
}

#[test]
fn transfers_are_sound_on_samples_at_every_width() {
    let rng = &mut StdRng::seed_from_u64(1);
    let opcodes: Vec<_> = opcodes().collect();
    for width in WIDTHS.into_iter().cycle().take(25_000) {
        let [(kx, x), (ky, y), (kz, z)] = [(); 3].map(|()| {
            let value = sample_value(rng, width);
            (sample_fact(rng, width, value), value)
        });
        opcodes.iter().for_each(|&opcode| check(opcode, (kx, x), (ky, y)));
        assert!(admits(kx.bitselect(ky, kz), x & y | !x & z));
        assert!(admits(kx.either(ky), x) && admits(kx.either(ky), y));
        assert!(admits(kx.with(sample_fact(rng, width, x)), x));
        for other in WIDTHS {
            if other < width {
                assert!(admits(kx.reduce(other), x & low_mask(other)));
            } else if other > width {
                assert!(admits(kx.uextend(other), x));
                assert!(admits(kx.sextend(other), signed(width, x) as u128 & low_mask(other)));
            }
        }
        if width < 128 {
            assert!(admits(kx.concat(ky), x | y << width));
        }
    }
}

/// Builds a value from one parameter of type `ty`.
fn build(ty: Type, body: impl FnOnce(&mut FuncCursor, Value) -> Value) -> (Function, Value) {
    let mut func = Function::new();
    let block = func.dfg.make_block();
    let param = func.dfg.append_block_param(block, ty);
    let mut cursor = FuncCursor::new(&mut func);
    cursor.insert_block(block);
    let value = body(&mut cursor, param);
    (func, value)
}

fn facts(ty: Type, body: impl FnOnce(&mut FuncCursor, Value) -> Value) -> (u128, u128, u32) {
    let (func, value) = build(ty, body);
    let known = KnownBits::default().of(&func.dfg, value);
    (known.zeros, known.ones, known.sign_bits)
}

#[test]
fn loads_comparisons_and_halves_have_their_facts() {
    let flags = MemFlagsData::trusted();
    assert_eq!(facts(I64, |c, p| c.ins().uload8(I32, flags, p, 0)), (0xffff_ff00, 0, 24));
    assert_eq!(facts(I64, |c, p| c.ins().sload16(I64, flags, p, 0)), (0, 0, 49));
    assert_eq!(facts(I64, |c, p| c.ins().load(I16, flags, p, 0)), (0, 0, 1));
    assert_eq!(facts(I64, |c, x| c.ins().icmp(IntCC::Equal, x, x)), (0xfe, 0, 7));
    assert_eq!(facts(I16X8, |c, x| c.ins().icmp(IntCC::Equal, x, x)), (0, 0, 16));
    let high_half = |c: &mut FuncCursor, x| {
        let wide = c.ins().uextend(I128, x);
        c.ins().isplit(wide).1
    };
    assert_eq!(facts(I64, high_half), (low_mask(64), 0, 64));
    assert_eq!(facts(I32, |c, x| c.ins().uadd_overflow(x, x).1), (0xfe, 0, 7));
}

#[test]
fn a_vector_constant_has_what_its_lanes_share() {
    let lanes = |c: &mut FuncCursor, _| {
        let bytes = [0x0f03u16, 0x0701].repeat(4).into_iter().flat_map(u16::to_le_bytes).collect();
        let constant = c.func.dfg.constants.insert(bytes);
        c.ins().vconst(I16X8, constant)
    };
    assert_eq!(facts(I8, lanes), (0xf0fc, 0x0701, 4));
}

#[test]
fn a_class_has_the_facts_of_all_its_nodes() {
    let class = |c: &mut FuncCursor, x| {
        let four = c.ins().iconst(I8, 4);
        let (left, right) = (c.ins().ishl(x, four), c.ins().sshr(x, four));
        c.func.dfg.union(left, right)
    };
    assert_eq!(facts(I16, class), (0xf, 0, 5));
}

#[test]
fn work_is_linear_on_a_deep_graph_of_shared_values() {
    const STEPS: usize = 20_000;
    let (func, last) = build(I64, |c, x| {
        (0..STEPS).fold(x, |x, _| {
            let shifted = c.ins().ushr(x, x);
            c.ins().bxor(x, shifted)
        })
    });
    let mut analysis = KnownBits::default();
    analysis.of(&func.dfg, last);
    assert!(analysis.evaluations <= 1 << MAX_DEPTH);
    // Backwards is the order of lowering, and the worst for the cache.
    for value in func.dfg.values().collect::<Vec<_>>().into_iter().rev() {
        analysis.of(&func.dfg, value);
    }
    assert!(analysis.evaluations <= 2 * STEPS * usize::from(MAX_DEPTH));
}
