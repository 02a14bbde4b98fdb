//! Seeded random numbers, since cranelift-codegen does not depend on `rand`.

use core::ops::{Bound, RangeBounds};

/// SplitMix64.
pub(crate) struct StdRng(u64);

impl StdRng {
    pub(crate) fn seed_from_u64(seed: u64) -> Self {
        Self(seed)
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    }

    pub(crate) fn random<T: Random>(&mut self) -> T {
        T::random(self)
    }

    pub(crate) fn random_ratio(&mut self, numerator: u32, denominator: u32) -> bool {
        self.random_range(0..denominator) < numerator
    }

    pub(crate) fn random_range<T>(&mut self, range: impl RangeBounds<T>) -> T
    where
        T: Copy + TryInto<i128> + TryFrom<i128>,
    {
        let wide = |x: &T| (*x).try_into().ok().unwrap();
        let (start, end) = match (range.start_bound(), range.end_bound()) {
            (Bound::Included(start), Bound::Excluded(end)) => (wide(start), wide(end)),
            (Bound::Included(start), Bound::Included(end)) => (wide(start), wide(end) + 1),
            _ => core::panic!("a range needs both ends"),
        };
        T::try_from(start + i128::from(self.next()) % (end - start)).ok().unwrap()
    }
}

pub(crate) trait Random {
    fn random(rng: &mut StdRng) -> Self;
}

macro_rules! random_integers {
    ($($ty:ty)*) => {$(
        impl Random for $ty {
            fn random(rng: &mut StdRng) -> Self {
                Self::from_le_bytes(core::array::from_fn(|_| rng.next().to_le_bytes()[0]))
            }
        }
    )*};
}
random_integers!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);

impl Random for bool {
    fn random(rng: &mut StdRng) -> Self {
        rng.random_ratio(1, 2)
    }
}

impl<T: Random, const N: usize> Random for [T; N] {
    fn random(rng: &mut StdRng) -> Self {
        core::array::from_fn(|_| rng.random())
    }
}

pub(crate) trait SliceRandom<T> {
    fn choose(&self, rng: &mut StdRng) -> Option<&T>;
    fn shuffle(&mut self, rng: &mut StdRng);
}

impl<T> SliceRandom<T> for [T] {
    fn choose(&self, rng: &mut StdRng) -> Option<&T> {
        self.get(rng.random_range(0..self.len().max(1)))
    }

    fn shuffle(&mut self, rng: &mut StdRng) {
        for last in 1..self.len() {
            self.swap(last, rng.random_range(0..=last));
        }
    }
}
