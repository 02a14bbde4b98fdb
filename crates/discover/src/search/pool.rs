//! The constants that a candidate may have below its last operation: the shape's own, and those made of them.

use cranelift_codegen::ir::Opcode::*;

use crate::expr::eval::{ones, signed};
use crate::expr::{Expr, Op, Role, Ty};

const MAX_VALUES: usize = 28;
const MAX_AMOUNTS: usize = 10;
const MAX_SHIFTED: usize = 16;

/// Each list is for one type, with the likeliest first.
#[derive(Default)]
pub(super) struct Pool {
    pub types: Vec<Ty>,
    pub values: [Vec<u64>; 5],
    pub amounts: [Vec<u64>; 5],
    /// Those that a variable may shift.
    pub shifted: [Vec<u64>; 5],
    /// Whether a comparison may help.
    pub compares: bool,
}

impl Pool {
    pub fn of(expr: &Expr) -> Self {
        let operands = expr.operands();
        let numbers = |are_amounts| {
            let wanted = operands.iter().filter(move |it| (it.1 == Role::Amount) == are_amounts);
            Vec::from_iter(wanted.filter_map(|it| Some((it.0.as_number()?, it.0.ty.bits()))))
        };
        let (values, amounts) = (numbers(false), Vec::from_iter(numbers(true).into_iter().map(|it| it.0)));
        let mut types = Vec::from_iter(operands.iter().map(|it| it.0.ty).chain([expr.ty, Ty::FLAG]));
        types.sort();
        types.dedup();
        let compares = [Icmp, Select, Sshr, Ushr].into_iter().any(|opcode| expr.has_opcode(opcode));
        let mut pool = Pool { types: types.clone(), compares, ..Pool::default() };

        for ty in types {
            let (bits, top) = (ty.bits(), u64::from(ty.bits() - 1));
            let eval = |opcode, a: u64, b: u64| Op::Plain(opcode).eval((bits, bits), a & ones(bits), b & ones(bits));
            let own = Vec::from_iter(values.iter().flat_map(|&(it, from)| [it, signed(from, it) as u64]));
            let own = distinct(own, ones(bits), usize::MAX);
            let combined = |opcodes: &[_], lefts: &[u64], rights: &[u64]| {
                let pairs = Vec::from_iter(lefts.iter().flat_map(|&a| rights.iter().map(move |&b| (a, b))));
                Vec::from_iter(opcodes.iter().flat_map(|&opcode| pairs.iter().map(move |&(a, b)| eval(opcode, a, b))))
            };
            let made = [
                own.clone(),
                vec![1, u64::MAX],
                combined(&[Ishl, Ushr, Sshr], &own, &amounts),
                combined(&[Ishl, Ushr], &[u64::MAX, 1], &amounts),
                combined(&[Bnot, Ineg], &own, &[0]),
                combined(&[Ushr], &combined(&[Ineg], &own, &[0]), &amounts),
                vec![1 << top, top],
                combined(&[Isub, Band, Bor, Bxor, Iadd, Imul], &own, &own),
                combined(&[Isub, Iadd], &own, &[1]),
            ];
            pool.values[ty.0] = distinct(made.concat(), ones(bits), if ty == Ty::FLAG { 1 } else { MAX_VALUES });
            let small = Vec::from_iter(own.iter().map(|&it| it.min(eval(Ineg, it, 0))).filter(|&it| it <= top));
            let moved = combined(&[Ishl, Ushr], &own, &small);
            pool.shifted[ty.0] =
                distinct([&own[..], &[1, u64::MAX, 1 << top], &moved].concat(), ones(bits), MAX_SHIFTED);
            let made = [
                amounts.clone(),
                vec![top, 1],
                combined(&[Iadd, Isub], &amounts, &amounts),
                combined(&[Isub], &[0, top], &amounts),
                combined(&[Ctz, Clz], &own, &[0]),
                combined(&[Isub, Iadd], &[top, 0], &own),
            ];
            pool.amounts[ty.0] = distinct(made.concat(), top, MAX_AMOUNTS);
        }
        pool
    }
}

/// The first `most` that are not zero under `mask`.
fn distinct(numbers: Vec<u64>, mask: u64, most: usize) -> Vec<u64> {
    let mut all = Vec::new();
    for number in numbers.into_iter().map(|it| it & mask) {
        if number != 0 && all.len() < most && !all.contains(&number) {
            all.push(number);
        }
    }
    all
}
