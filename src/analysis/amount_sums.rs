//! Relates two shift amounts, however each is spelled.
//!
//! A shift reads its amount modulo a power of two. There a cast or a wide enough mask does nothing, and
//! `32 - n`, `-n & 31` and `(n ^ 31) + 1` are all `-1 * n + 0`.

use crate::analysis::classes::{constant, definition};
use crate::analysis::known_bits::KnownBits;
use crate::ir::{DataFlowGraph, InstructionData, Opcode, Value};

const MAX_DEPTH: u8 = 6;

/// `scale * unknown + offset`, modulo the width.
#[derive(Clone, Copy)]
struct Linear {
    unknown: Option<Value>,
    scale: u8,
    offset: u8,
    /// How much arithmetic leads here from `unknown`.
    steps: u8,
}

impl Linear {
    fn constant(offset: u8) -> Self {
        Self { unknown: None, scale: 0, offset, steps: 0 }
    }

    fn times(self, factor: u8) -> Self {
        let (scale, offset) = (self.scale.wrapping_mul(factor), self.offset.wrapping_mul(factor));
        Self { scale, offset, steps: self.steps.saturating_add(1), ..self }
    }

    fn negated(self) -> Self {
        self.times(u8::MAX)
    }

    fn inverted(self) -> Self {
        Self { offset: !self.offset, ..self.negated() }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let unknown = self.unknown.or(other.unknown);
        let (scale, offset) = (self.scale.wrapping_add(other.scale), self.offset.wrapping_add(other.offset));
        let steps = self.steps.saturating_add(other.steps).saturating_add(1);
        (unknown == other.unknown.or(self.unknown)).then_some(Self { unknown, scale, offset, steps })
    }
}

/// Reads scalar integers as amounts for one width.
pub(crate) struct Amounts<'a> {
    dfg: &'a DataFlowGraph,
    known: &'a mut KnownBits,
    /// The bits that count.
    mask: u8,
}

impl<'a> Amounts<'a> {
    pub(crate) fn new(dfg: &'a DataFlowGraph, known: &'a mut KnownBits, width: u32) -> Self {
        Self { dfg, known, mask: (width - 1) as u8 }
    }

    /// `x + y`, if it is a constant.
    pub(crate) fn sum(&mut self, x: Value, y: Value) -> Option<u64> {
        let sum = self.linear(x, MAX_DEPTH).plus(self.linear(y, MAX_DEPTH))?;
        self.fixed(sum).map(u64::from)
    }

    /// `x - y`, if it is a constant.
    pub(crate) fn difference(&mut self, x: Value, y: Value) -> Option<u64> {
        let difference = self.linear(x, MAX_DEPTH).plus(self.linear(y, MAX_DEPTH).negated())?;
        self.fixed(difference).map(u64::from)
    }

    /// How much arithmetic `x` takes, casts and idle masks aside.
    pub(crate) fn steps(&mut self, x: Value) -> u64 {
        self.linear(x, MAX_DEPTH).steps.into()
    }

    fn fixed(&self, x: Linear) -> Option<u8> {
        (x.scale & self.mask == 0).then_some(x.offset & self.mask)
    }

    fn linear(&mut self, value: Value, depth: u8) -> Linear {
        let known = self.known.of(self.dfg, value);
        if (known.zeros | known.ones) as u8 & self.mask == self.mask {
            return Linear::constant(known.ones as u8);
        }
        let node = definition(self.dfg, value).filter(|_| depth > 0);
        let traced = node.and_then(|node| self.through(node, depth - 1));
        traced.unwrap_or(Linear { unknown: Some(value), scale: 1, offset: 0, steps: 0 })
    }

    fn through(&mut self, node: InstructionData, depth: u8) -> Option<Linear> {
        use Opcode::*;
        match node {
            InstructionData::Unary { opcode: Ireduce | Uextend | Sextend, arg } => Some(self.linear(arg, depth)),
            InstructionData::Unary { opcode: Ineg, arg } => Some(self.linear(arg, depth).negated()),
            InstructionData::Unary { opcode: Bnot, arg } => Some(self.linear(arg, depth).inverted()),
            InstructionData::Binary { opcode: Ishl, args: [x, n] } => {
                let amount = constant(self.dfg, n)? as u32 % self.dfg.value_type(x).bits();
                Some(self.linear(x, depth).times(1u8.unbounded_shl(amount)))
            }
            InstructionData::Binary { opcode: opcode @ (Iadd | Isub | Imul | Band | Bor | Bxor), args } => {
                let [x, y] = args.map(|arg| self.linear(arg, depth));
                let with_constant = [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some((x, self.fixed(y)?)));
                match (opcode, with_constant) {
                    (Iadd, _) => x.plus(y),
                    (Isub, _) => x.plus(y.negated()),
                    (Imul, Some((x, c))) => Some(x.times(c)),
                    (Bor | Bxor, Some((x, 0))) => Some(x),
                    (Band, Some((x, c))) if c == self.mask => Some(x),
                    (Bxor, Some((x, c))) if c == self.mask => Some(x.inverted()),
                    _ => None,
                }
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{SliceRandom, StdRng};
    use crate::analysis::testing::{cursor, evaluate};
    use crate::cursor::{Cursor, FuncCursor};
    use crate::ir::{Function, InstBuilder, types::*};

    /// A few random operations on `x`, of which most are linear.
    fn spell(cursor: &mut FuncCursor, rng: &mut StdRng, mut x: Value, other: Value) -> Value {
        use Opcode::*;
        for _ in 0..rng.random_range(0..4) {
            let (ty, to) = (cursor.func.dfg.value_type(x), *[I8, I16, I32, I64].choose(rng).unwrap());
            let c = cursor.ins().iconst(ty, *[0, 1, 3, 7, 8, 15, 16, 31, 32, 63, 64, 127].choose(rng).unwrap());
            x = match *[Ineg, Bnot, Ireduce, Iadd, Isub, Imul, Ishl, Ushr, Band, Bor, Bxor].choose(rng).unwrap() {
                Ineg => cursor.ins().ineg(x),
                Bnot => cursor.ins().bnot(x),
                Ireduce if to.bits() < ty.bits() => cursor.ins().ireduce(to, x),
                Ireduce if to != ty => cursor.ins().sextend(to, x),
                Ireduce => x,
                opcode => {
                    let other = if ty == I32 { other } else { x };
                    let [a, b] = *[[x, c], [x, c], [c, x], [c, x], [x, x], [x, other]].choose(rng).unwrap();
                    let (inst, dfg) = cursor.ins().Binary(opcode, ty, a, b);
                    dfg.first_result(inst)
                }
            };
        }
        x
    }

    #[test]
    fn a_constant_sum_or_difference_holds_for_every_input() {
        let mut rng = StdRng::seed_from_u64(1);
        let (mut sums, mut differences) = (0, 0);
        for width in [8, 16, 32, 64].repeat(2000) {
            let mut func = Function::new();
            let mut cursor = cursor(&mut func);
            let block = cursor.current_block().unwrap();
            let [n, other] = [(); 2].map(|()| cursor.func.dfg.append_block_param(block, I32));
            let [x, y] = [(); 2].map(|()| spell(&mut cursor, &mut rng, n, other));
            let mut known = KnownBits::default();
            let mut amounts = Amounts::new(&func.dfg, &mut known, width);
            let (sum, difference) = (amounts.sum(x, y), amounts.difference(x, y));
            sums += u32::from(sum.is_some() && difference.is_none());
            differences += u32::from(difference.is_some() && sum.is_none());
            for _ in 0..4 {
                let params: [u64; 2] = rng.random();
                let [x, y] = [x, y].map(|value| evaluate(&func.dfg, value, &params));
                assert!(sum.is_none_or(|sum| sum == x.wrapping_add(y) % u64::from(width)), "{width} {func}");
                assert!(difference.is_none_or(|gap| gap == x.wrapping_sub(y) % u64::from(width)), "{width} {func}");
            }
        }
        assert!(sums > 300 && differences > 300, "{sums} sums, {differences} differences");
    }
}
