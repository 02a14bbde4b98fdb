//! Arithmetic for divisions by a constant, which become high multiplies.

/// `x / d == umulhi(x >> before, multiplier) >> after`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reciprocal {
    pub(crate) before: u32,
    pub(crate) multiplier: u64,
    pub(crate) after: u32,
}

impl Reciprocal {
    fn shifts(self) -> u32 {
        u32::from(self.before > 0) + u32::from(self.after > 0)
    }

    /// The one with the smallest `after` that is exact for every `x` up to `max`.
    fn find(width: u32, divisor: u64, max: u64, before: u32) -> Option<Self> {
        let (divisor, max) = (u128::from(divisor >> before), u128::from(max >> before));
        // The error matters most at the last dividend before a multiple.
        let worst = max.checked_sub((max + 1) % divisor)?;
        (0..=divisor.ilog2()).find_map(|after| {
            let one = 1u128 << (width + after);
            let multiplier = one.div_ceil(divisor);
            let is_exact = multiplier >> width == 0 && (multiplier * divisor - one) * worst < one;
            is_exact.then_some(Self { before, multiplier: multiplier as u64, after })
        })
    }

    /// One for dividends up to `max` that takes fewer instructions than Cranelift's own expansion.
    pub(crate) fn shorter(width: u32, divisor: u64, max: u64) -> Option<Self> {
        if divisor == 0 {
            return None;
        }
        let candidates = [0, divisor.trailing_zeros()].map(|before| Self::find(width, divisor, max, before));
        let best = candidates.into_iter().flatten().min_by_key(|reciprocal| reciprocal.shifts())?;
        let general = Self::find(width, divisor, u64::MAX >> (64 - width), 0);
        general.is_none_or(|general| best.shifts() < general.shifts()).then_some(best)
    }
}

/// A signed bound on `x`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bound {
    /// Whether the test is `x < limit`, and not `x > limit`.
    pub(crate) is_upper: bool,
    pub(crate) limit: i64,
}

impl Bound {
    /// The test of `x` that equals `smulhi(x, multiplier) + copies * x < ceiling`. The sum cannot wrap
    /// when `copies` is 0, or is 1 or -1 with the sign that `multiplier` lacks. Others give `None`.
    pub(crate) fn of_product(width: u32, multiplier: i64, copies: i64, ceiling: i64) -> Option<Self> {
        if multiplier == 0 || copies != 0 && copies != -multiplier.signum() {
            return None;
        }
        let factor = i128::from(multiplier) + (i128::from(copies) << width);
        // Both roundings are of `ceiling * 2^width / |factor|`, upward.
        let scaled = i128::from(ceiling) << width;
        let steps = scaled.div_euclid(factor.abs()) + i128::from(scaled.rem_euclid(factor.abs()) != 0);
        let limit = i64::try_from(steps.checked_mul(factor.signum())?).ok()?;
        let fits = limit >> (width - 1) == limit >> 63;
        fits.then_some(Self { is_upper: factor > 0, limit })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::StdRng;

    fn assert_divides(width: u32, divisor: u64, max: u64, dividends: impl Iterator<Item = u64>) -> bool {
        let Some(reciprocal) = Reciprocal::shorter(width, divisor, max) else { return false };
        assert!(reciprocal.before < width && reciprocal.after < width && reciprocal.multiplier >> (width - 1) <= 1);
        for x in dividends.filter(|&x| x <= max) {
            let product = u128::from(x >> reciprocal.before) * u128::from(reciprocal.multiplier);
            assert_eq!((product >> width >> reciprocal.after) as u64, x / divisor, "{x} / {divisor}: {reciprocal:?}");
        }
        true
    }

    #[test]
    fn every_reciprocal_at_8_bits_is_exact() {
        let pairs = (0..256).flat_map(|divisor| (0..256).map(move |max| (divisor, max)));
        assert!(pairs.filter(|&(divisor, max)| assert_divides(8, divisor, max, 0..256)).count() > 5000);
    }

    #[test]
    fn wide_reciprocals_are_exact_beside_the_last_multiples() {
        let mut rng = StdRng::seed_from_u64(1);
        let found = [32, 64].repeat(5000).into_iter().filter(|&width| {
            let divisor = (rng.random::<u64>() >> rng.random_range(64 - width..64)).max(1);
            let max = (rng.random::<u64>() | 1 << 63) >> (64 - width + rng.random_range(0..4));
            let last = max - max % divisor;
            assert_divides(width, divisor, max, [divisor - 1, divisor, last.wrapping_sub(1), last, max].into_iter())
        });
        assert!(found.count() > 1000);
    }

    #[test]
    fn a_reciprocal_is_offered_only_where_it_saves() {
        assert_eq!(Reciprocal::shorter(32, 10, u32::MAX.into()), None);
        assert_eq!(Reciprocal::shorter(32, 7, u32::MAX.into()), None);
        let halved = Reciprocal { before: 1, multiplier: 0x9249_2493, after: 2 };
        assert_eq!(Reciprocal::shorter(32, 14, u32::MAX.into()), Some(halved));
    }

    fn assert_bounds(width: u32, multiplier: i64, copies: i64, ceiling: i64) -> bool {
        let Some(bound) = Bound::of_product(width, multiplier, copies, ceiling) else { return false };
        let wrap = |n: i64| n << (64 - width) >> (64 - width);
        let min = i64::MIN >> (64 - width);
        assert_eq!(wrap(bound.limit), bound.limit);
        for x in [min, !min, 0, bound.limit.wrapping_sub(1), bound.limit, bound.limit.wrapping_add(1)].map(wrap) {
            let high = ((i128::from(x) * i128::from(multiplier)) >> width) as i64;
            let below = wrap(high.wrapping_add(x.wrapping_mul(copies))) < ceiling;
            let within = if bound.is_upper { x < bound.limit } else { x > bound.limit };
            assert_eq!(within, below, "{x} * {multiplier} + {copies} copies < {ceiling}: {bound:?}");
        }
        true
    }

    #[test]
    fn a_bound_on_a_factor_is_the_test_of_its_product() {
        let pairs = (-128..128).flat_map(|multiplier| (-128..128).map(move |ceiling| (multiplier, ceiling)));
        let cases = pairs.flat_map(|(multiplier, ceiling)| (-2..3).map(move |copies| (multiplier, copies, ceiling)));
        assert!(cases.filter(|&(m, copies, ceiling)| assert_bounds(8, m, copies, ceiling)).count() > 10_000);

        let mut rng = StdRng::seed_from_u64(2);
        let found = [16, 32, 64].repeat(5000).into_iter().filter(|&width| {
            let [m, ceiling] =
                [4, width].map(|spread| rng.random::<i64>() >> (64 - width + rng.random_range(0..spread)));
            assert_bounds(width, m, rng.random_range(-1..=1), ceiling)
        });
        assert!(found.count() > 5000);
        assert!(!assert_bounds(64, -1, 0, i64::MIN));
    }
}
