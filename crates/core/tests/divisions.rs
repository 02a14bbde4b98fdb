//! A folded division gives the same result, and one that could trap still traps with the same code.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{TrapCode, Type};
use shiftfold_core::{ClifFile, Compiler, DEFAULT_TIMEOUT, Outcome, Program, Target, sandbox};

const OPCODES: [&str; 4] = ["udiv", "urem", "sdiv", "srem"];

fn value(width: u32, n: u64) -> DataValue {
    DataValue::from_integer(n.into(), Type::int(width as u16).unwrap()).unwrap()
}

fn expected(opcode: &str, width: u32, x: u64, divisor: u64) -> Outcome {
    let spare = 64 - width;
    let [x, divisor] = [x, divisor].map(|n| match opcode {
        "sdiv" | "srem" => i128::from((n << spare) as i64 >> spare),
        _ => i128::from(n << spare >> spare),
    });
    match opcode {
        _ if divisor == 0 => Outcome::Trap(TrapCode::INTEGER_DIVISION_BY_ZERO),
        "sdiv" if x / divisor == 1 << (width - 1) => Outcome::Trap(TrapCode::INTEGER_OVERFLOW),
        "udiv" | "sdiv" => Outcome::Returned(vec![value(width, (x / divisor) as u64)]),
        _ => Outcome::Returned(vec![value(width, (x % divisor) as u64)]),
    }
}

/// Divides by the `v9` that `body` computes from `v1`. Each input is `[v0, v1, v9]`. Returns how many trapped.
fn check(opcode: &str, width: u32, body: &str, inputs: &[[u64; 3]]) -> usize {
    let text =
        format!("function %f(T, T) -> T {{\nblock0(v0: T, v1: T):\n{body}\nv10 = {opcode} v0, v9\nreturn v10\n}}");
    let text = text.replace('T', &format!("i{width}"));
    let function = &ClifFile::parse("division", &text).unwrap().functions[0].ir;
    let code = Compiler::ours().compile(function, &Target::host(&Default::default())).unwrap();
    let program = Program::link([(function, Some(&code))]);
    let mut results = sandbox(DEFAULT_TIMEOUT, 1, |sandbox, _| {
        let calls = inputs.iter().map(|&[x, y, _]| sandbox.call(&program, 0, &[x, y].map(|n| value(width, n)), !0));
        calls.collect::<Vec<_>>()
    });
    let outcomes = results.remove(0).unwrap();
    for (outcome, &[x, y, divisor]) in outcomes.iter().zip(inputs) {
        assert_eq!(*outcome, expected(opcode, width, x, divisor), "%f({x}, {y}) of\n{text}");
    }
    outcomes.iter().filter(|outcome| matches!(outcome, Outcome::Trap(_))).count()
}

#[test]
fn a_divisor_that_can_become_zero_still_traps() {
    type Divisor = fn(u64, u64) -> u64;
    let divisors: [(&str, Divisor, bool); 8] = [
        ("v2 = iconst.T 1\nv9 = ishl v2, v1", |w, y| 1 << (y % w), false),
        ("v2 = iconst.T 2\nv9 = ishl v2, v1", |w, y| 2 << (y % w), true),
        ("v2 = iconst.T 64\nv9 = ushr v2, v1", |w, y| 64 >> (y % w), true),
        ("v2 = iconst.T 1\nv3 = band v1, v2\nv9 = ishl v3, v2", |_, y| (y & 1) << 1, true),
        ("v2 = iconst.T 8\nv3 = iconst.T 0\nv9 = select v1, v2, v3", |_, y| if y != 0 { 8 } else { 0 }, true),
        ("v2 = iconst.T 4\nv3 = ishl v2, v1\nv9 = select v1, v3, v2", |w, y| 4 << (y % w), true),
        ("v2 = iconst.T 4\nv3 = iconst.T 3\nv4 = band v1, v3\nv9 = ishl v2, v4", |_, y| 4 << (y & 3), false),
        ("v9 = iconst.T 0", |_, _| 0, true),
    ];
    for width in [8, 16, 32, 64] {
        for (body, divisor, traps) in divisors {
            let inputs = (0..=u64::from(width)).map(|y| [u64::MAX - 3 * y, y, divisor(width.into(), y)]);
            let inputs: Vec<_> = inputs.collect();
            for opcode in OPCODES {
                assert_eq!(check(opcode, width, body, &inputs) > 0, traps, "{opcode}.i{width} by\n{body}");
            }
        }
    }
}

#[test]
fn the_smallest_value_over_minus_one_still_overflows() {
    for width in [8, 16, 32, 64] {
        let inputs = [1 << (width - 1), 5].map(|x| [x, 0, u64::MAX]);
        assert_eq!(check("sdiv", width, "v9 = iconst.T -1", &inputs), 1);
        assert_eq!(check("srem", width, "v9 = iconst.T -1", &inputs), 0);
    }
}

/// The proofs of these rules stop at 8 bits.
#[test]
fn constant_divisors_are_exact_beside_their_multiples() {
    for width in [16, 32, 64] {
        let max = u64::MAX >> (64 - width);
        for divisor in [3, 7, 14, 100, 641, 0x7fff, max / 3, max / 2, max / 2 + 2, max - 6, max - 99] {
            let step = divisor.min(divisor.wrapping_neg() & max);
            let multiples = [0, step, divisor, max / divisor * divisor, max / 2 / step * step];
            let dividends = multiples.into_iter().flat_map(|x| [x, x.wrapping_neg(), max / 2]);
            let inputs: Vec<_> = dividends.flat_map(|x| [max, 0, 1].map(|d| [x.wrapping_add(d), 0, divisor])).collect();
            for opcode in OPCODES {
                assert_eq!(check(opcode, width, &format!("v9 = iconst.T {divisor:#x}"), &inputs), 0);
            }
        }
    }
}
