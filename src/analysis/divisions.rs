//! Remembers which e-class each division by a constant became, and does the arithmetic for tests of one.
//!
//! A division is expanded before any rule sees its user, and its expansions take many forms.

use crate::FxHashMap;
use crate::analysis::classes::constant;
use crate::ir::{DataFlowGraph, Inst, InstructionData, Opcode, Value};

#[derive(Clone, Copy)]
pub(crate) struct Divided {
    pub(crate) is_signed: bool,
    pub(crate) is_remainder: bool,
    pub(crate) x: Value,
    /// Positive, and no power of two: those have shorter forms.
    pub(crate) divisor: u64,
}

#[derive(Default)]
pub(crate) struct Divisions {
    classes: FxHashMap<Value, Divided>,
    /// The one that is being optimized, with its result.
    current: Option<(Value, Divided)>,
}

impl Divisions {
    /// The mid-end is done with one instruction, and goes on to `inst`.
    #[inline]
    pub(crate) fn go_on_to(&mut self, dfg: &DataFlowGraph, inst: Inst) {
        if let Some((result, divided)) = self.current.take() {
            self.classes.insert(dfg.resolve_aliases(result), divided);
        }
        use Opcode::*;
        if let InstructionData::Binary { opcode: opcode @ (Udiv | Sdiv | Urem | Srem), args: [x, y] } = dfg.insts[inst]
            && let Some(divisor) = constant(dfg, y).filter(|divisor| divisor.count_ones() > 1)
            && let (is_signed, is_remainder) = (matches!(opcode, Sdiv | Srem), matches!(opcode, Urem | Srem))
            && !(is_signed && divisor >> (dfg.value_type(y).bits() - 1) != 0)
        {
            self.current = Some((dfg.first_result(inst), Divided { is_signed, is_remainder, x, divisor }));
        }
    }

    /// None for a class that is the dividend or a constant, since a rule would then go round in circles.
    #[inline]
    pub(crate) fn of(&self, dfg: &DataFlowGraph, class: Value) -> Option<Divided> {
        self.classes.get(&class).copied().filter(|divided| divided.x != class && constant(dfg, class).is_none())
    }
}

/// `rotr(x * factor + addend, rotation) <= limit`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Congruence {
    pub(crate) factor: u64,
    pub(crate) addend: u64,
    pub(crate) rotation: u32,
    pub(crate) limit: u64,
}

impl Congruence {
    /// The test that the remainder is `c`, for a divisor as in [`Divided`].
    ///
    /// Multiplying by the inverse of the divisor's odd part, and rotating, takes its multiples to 0, 1, 2 and so on, and
    /// no other number there. So it is enough to move the first number that passes to zero, and to count them.
    pub(crate) fn new(width: u32, is_signed: bool, divisor: u64, c: u64) -> Option<Self> {
        let (max, rotation) = (u64::MAX >> (64 - width), divisor.trailing_zeros());
        let (first, limit) = match is_signed {
            false if c < divisor => (c, (max - c) / divisor),
            true if c == 0 => ((max / 2 / divisor * divisor).wrapping_neg(), max / 2 / divisor * 2),
            _ => return None,
        };
        // Each step of Newton's doubles the low bits that are right, and an odd number starts with three.
        let odd = divisor >> rotation;
        let factor = (0..5).fold(odd, |it: u64, _| it.wrapping_mul(2u64.wrapping_sub(it.wrapping_mul(odd))));
        Some(Self { factor: factor & max, addend: first.wrapping_mul(factor).wrapping_neg() & max, rotation, limit })
    }
}

/// The least dividend whose quotient is above `c` if `is_strict`, and otherwise at least `c`. It must fit the type.
pub(crate) fn least_dividend(width: u32, is_signed: bool, divisor: u64, c: u64, is_strict: bool) -> Option<u64> {
    let (max, spare) = (u64::MAX >> (64 - width), 64 - width);
    let quotient = if is_signed { i128::from((c << spare) as i64 >> spare) } else { c.into() } + i128::from(is_strict);
    // A signed quotient rounds toward zero.
    let rounding = if is_signed && quotient <= 0 { divisor - 1 } else { 0 };
    let least = quotient.checked_mul(divisor.into())? - i128::from(rounding);
    let lowest = if is_signed { -1 << (width - 1) } else { 0 };
    (lowest..=lowest + i128::from(max)).contains(&least).then_some(least as u64 & max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::StdRng;

    /// Checks both kinds of test on `dividends`, and returns how many of the tests exist.
    fn check(width: u32, is_signed: bool, divisor: u64, c: u64, dividends: impl Iterator<Item = u64>) -> usize {
        let (max, spare) = (u64::MAX >> (64 - width), 64 - width);
        let number = |bits: u64| if is_signed { i128::from((bits << spare) as i64 >> spare) } else { bits.into() };
        if divisor.count_ones() < 2 || number(divisor) < 0 {
            return 0;
        }
        let congruence = Congruence::new(width, is_signed, divisor, c);
        let leasts = [false, true].map(|is_strict| least_dividend(width, is_signed, divisor, c, is_strict));
        for x in dividends.map(|x| x & max) {
            if let Some(Congruence { factor, addend, rotation, limit }) = congruence {
                let sum = x.wrapping_mul(factor).wrapping_add(addend) & max;
                let rotated = (sum >> rotation | sum.unbounded_shl(width - rotation)) & max;
                assert_eq!(rotated <= limit, number(x) % number(divisor) == number(c), "{x} % {divisor} == {c}");
            }
            for (extra, least) in (0..).zip(leasts).filter_map(|(extra, least)| Some((extra, least?))) {
                let reaches = number(x) / number(divisor) >= number(c) + extra;
                assert_eq!(number(x) >= number(least), reaches, "{x} / {divisor} >= {c} + {extra}");
            }
        }
        congruence.iter().count() + leasts.iter().flatten().count()
    }

    #[test]
    fn every_test_at_8_bits_is_exact() {
        let pairs = (0..256).flat_map(|divisor| (0..256).map(move |c| (divisor, c)));
        let found =
            pairs.flat_map(|(divisor, c)| [false, true].map(|is_signed| check(8, is_signed, divisor, c, 0..256)));
        assert!(found.sum::<usize>() > 30_000);
    }

    #[test]
    fn wide_tests_are_exact_beside_multiples_and_at_the_ends() {
        let mut rng = StdRng::seed_from_u64(1);
        let found = [16, 32, 64].repeat(3000).into_iter().map(|width: u32| {
            let max = u64::MAX >> (64 - width);
            let [divisor, c, times] = [(); 3].map(|()| (rng.random::<u64>() & max) >> rng.random_range(0..width));
            let c = [0, c, c.wrapping_neg() & max][rng.random_range(0..3)];
            let last = max / divisor.max(1);
            let multiples = [0, c, c.wrapping_add(1), times, last / 2, last].map(|it| it.wrapping_mul(divisor));
            let near = multiples.into_iter().flat_map(|it| [it, it.wrapping_neg(), it.wrapping_add(c), max / 2]);
            let dividends = near.flat_map(|it| [it.wrapping_sub(1), it, it.wrapping_add(1)]);
            check(width, rng.random::<u8>() < 128, divisor, c, dividends)
        });
        assert!(found.sum::<usize>() > 8000);
    }
}
