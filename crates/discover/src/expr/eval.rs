//! Expressions on plain numbers. This only sieves: a test holds it against the meaning that proofs use.

use cranelift_codegen::ir::Opcode;
use cranelift_codegen::ir::condcodes::IntCC;

use super::{Expr, HARVESTED, Kind, MAX_INPUTS, Measure, Op, Ty, Widths};

pub(crate) type Inputs = [u64; MAX_INPUTS];

/// The widths and constants at which a rule is taken.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Point {
    pub widths: Widths,
    pub symbols: Vec<u64>,
}

pub(crate) static AS_HARVESTED: Point = Point { widths: HARVESTED, symbols: Vec::new() };

pub(crate) fn ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

pub(crate) fn signed(bits: u32, value: u64) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

impl Measure {
    pub fn at(self, bits: u32) -> u64 {
        match self {
            Measure::Width => bits.into(),
            Measure::Top => u64::from(bits) - 1,
            Measure::Sign => 1 << (bits - 1),
            Measure::Ones => ones(bits),
        }
    }
}

impl Op {
    /// For all but `select`. `from` is the width of `a`, and `to` that of the result.
    #[inline(always)]
    pub fn eval(self, (from, to): (u32, u32), a: u64, b: u64) -> u64 {
        use Opcode::*;
        let opcode = match self {
            Op::Plain(opcode) => opcode,
            Op::Compare(cc) => return holds(cc, from, a, b).into(),
        };
        let amount = b as u32 & (from - 1);
        let back = amount.wrapping_neg() & (from - 1);
        let value = match opcode {
            Iadd => a.wrapping_add(b),
            Isub => a.wrapping_sub(b),
            Imul => a.wrapping_mul(b),
            Band => a & b,
            Bor => a | b,
            Bxor => a ^ b,
            Ishl => a << amount,
            Ushr => a >> amount,
            Sshr => (signed(from, a) >> amount) as u64,
            Rotl => a << amount | a >> back,
            Rotr => a >> amount | a << back,
            Umin => a.min(b),
            Umax => a.max(b),
            Smin => signed(from, a).min(signed(from, b)) as u64,
            Smax => signed(from, a).max(signed(from, b)) as u64,
            Bnot => !a,
            Ineg => a.wrapping_neg(),
            Iabs => signed(from, a).unsigned_abs(),
            Popcnt => a.count_ones().into(),
            Clz => (a.leading_zeros() + from - 64).into(),
            Ctz => a.trailing_zeros().min(from).into(),
            Bswap => a.swap_bytes() >> (64 - from),
            Bitrev => a.reverse_bits() >> (64 - from),
            Bmask => u64::from(a != 0).wrapping_neg(),
            Sextend => signed(from, a) as u64,
            Uextend | Ireduce => a,
            _ => unreachable!("no expression has such an operation"),
        };
        value & ones(to)
    }
}

/// The operations that [`Op::eval`] knows, by their number of operands.
pub(crate) const UNARY: [Opcode; 12] = {
    use Opcode::*;
    [Bnot, Ineg, Iabs, Popcnt, Clz, Ctz, Bswap, Bitrev, Bmask, Uextend, Sextend, Ireduce]
};
pub(crate) const BINARY: [Opcode; 15] = {
    use Opcode::*;
    [Iadd, Isub, Imul, Band, Bor, Bxor, Ishl, Ushr, Sshr, Rotl, Rotr, Umin, Umax, Smin, Smax]
};

#[inline(always)]
fn holds(cc: IntCC, bits: u32, a: u64, b: u64) -> bool {
    match cc {
        IntCC::Equal => a == b,
        IntCC::NotEqual => a != b,
        IntCC::UnsignedLessThan => a < b,
        IntCC::UnsignedLessThanOrEqual => a <= b,
        IntCC::UnsignedGreaterThan => a > b,
        IntCC::UnsignedGreaterThanOrEqual => a >= b,
        IntCC::SignedLessThan => signed(bits, a) < signed(bits, b),
        IntCC::SignedLessThanOrEqual => signed(bits, a) <= signed(bits, b),
        IntCC::SignedGreaterThan => signed(bits, a) > signed(bits, b),
        IntCC::SignedGreaterThanOrEqual => signed(bits, a) >= signed(bits, b),
    }
}

impl Expr {
    pub fn eval(&self, at: &Point, inputs: &Inputs) -> u64 {
        let bits = at.widths[self.ty.0];
        let value = match &self.kind {
            Kind::Input(input) => inputs[*input],
            Kind::Number(value) => *value,
            Kind::Symbol(symbol) => at.symbols[*symbol],
            Kind::Of(measure, ty) => measure.at(at.widths[ty.0]),
            Kind::Apply(op, args) => match &args[..] {
                [condition, a, b] => if condition.eval(at, inputs) != 0 { a } else { b }.eval(at, inputs),
                [a, rest @ ..] => {
                    let b = rest.first().map_or(0, |b| b.eval(at, inputs));
                    op.eval((at.widths[a.ty.0], bits), a.eval(at, inputs), b)
                }
                [] => unreachable!("an operation has operands"),
            },
        };
        value & ones(bits)
    }

    /// Of an expression that has no input.
    pub fn value(&self, at: &Point) -> u64 {
        self.eval(at, &[0; MAX_INPUTS])
    }

    /// With its constants as numbers, and its types as if it had been harvested at those widths.
    pub fn instance(&self, at: &Point) -> Expr {
        let ty = if self.ty == Ty::FLAG { self.ty } else { Ty::of_width(at.widths[self.ty.0]) };
        match &self.kind {
            _ if self.is_constant() => Expr::number(ty, self.value(at)),
            Kind::Apply(op, args) => Expr::apply(*op, ty, Vec::from_iter(args.iter().map(|arg| arg.instance(at)))),
            kind => Expr { ty, kind: kind.clone() },
        }
    }
}
