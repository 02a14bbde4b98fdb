//! Constants that are related to one another, as a fold's side conditions ask.

use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::program::ones;

/// The constants that go with an amount `k`, less than the width `w`.
pub(super) const FORMS: [fn(u32, u32) -> u128; 9] = [
    |k, _| k.into(),
    |k, w| (w - k).into(),
    |k, _| ones(k),
    |k, _| !ones(k),
    |k, w| ones(w - k),
    |k, w| !ones(w - k),
    |k, _| 1 << k,
    |k, _| !(1 << k),
    |k, w| 1 << (w - 1 - k),
];

/// The amounts and values that a function has so far.
#[derive(Default)]
pub(super) struct Constants {
    amounts: Vec<u32>,
    values: Vec<u128>,
}

impl Constants {
    /// An amount less than `width`.
    pub fn amount(&mut self, rng: &mut StdRng, width: u32) -> u32 {
        let amount = match (rng.random_range(0..20), self.amounts.choose(rng)) {
            (0..4, Some(&earlier)) => earlier,
            (4..7, Some(&earlier)) => width - earlier % width,
            (7, Some(&earlier)) => earlier + if rng.random() { 1 } else { width - 1 },
            (8..10, _) => width - 1,
            (10..12, _) => rng.random_range(1..=3),
            (12, _) => 8 * rng.random_range(0..width / 8),
            (13, _) => width >> rng.random_range(1..=2),
            (14, _) => width - (width >> rng.random_range(1..=3)),
            _ => rng.random_range(0..width),
        } % width;
        self.amounts.push(amount);
        amount
    }

    /// Any constant of `width` bits.
    pub fn value(&mut self, rng: &mut StdRng, width: u32) -> u128 {
        let k = match self.amounts.choose(rng) {
            Some(&earlier) if rng.random_ratio(2, 3) => earlier % width,
            _ => self.amount(rng, width),
        };
        let earlier = self.values.choose(rng).map_or_else(|| rng.random(), |&earlier| earlier) & ones(width);
        let value = match rng.random_range(0..24) {
            0..8 => FORMS[rng.random_range(0..FORMS.len())](k, width),
            8..11 => [0, 0, 1, 1, u128::MAX, u128::MAX][rng.random_range(0..6)],
            11 | 12 => u128::from(width) * [1, 1, 1, 2][rng.random_range(0..4)] - rng.random_range(0..=1),
            13 => rng.random_range(-16..=16_i128) as u128,
            14 => [3, 5, 9][rng.random_range(0..3)] << if rng.random() { 0 } else { k },
            15 => ones(8 << rng.random_range(0..3)) << (k & !7),
            16 => ones(rng.random_range(1..=width)) << k,
            17 => ones(rng.random_range(1..=width)),
            18 => [earlier, !earlier, earlier.wrapping_neg(), earlier.wrapping_add(1)][rng.random_range(0..4)],
            19 => earlier << k,
            20 => earlier >> k,
            21 => rng.random::<u128>() & ones(rng.random_range(1..=width)),
            _ => rng.random(),
        } & ones(width);
        self.values.push(value);
        value
    }
}

/// A float of `width` bits: mostly zero, infinity, a NaN or a small round number, of either sign.
pub(super) fn float(rng: &mut StdRng, width: u32) -> u128 {
    let fraction = match width {
        16 => 10,
        32 => 23,
        64 => 52,
        _ => 112,
    };
    let infinity = ones(width - 1) & !ones(fraction);
    let one = infinity >> 1 & infinity;
    let magnitude = match rng.random_range(0..10) {
        0..3 => 0,
        3 => infinity,
        4 => infinity | 1 << (fraction - 1),
        5 => rng.random::<u128>() & ones(width - 1),
        _ => one + (rng.random_range(0..8) << (fraction - 1)),
    };
    magnitude | u128::from(rng.random_ratio(1, 3)) << (width - 1)
}

/// What `value` would be if its function were written for `to` bits in place of `from`.
pub(super) fn rescale(value: u128, from: u32, to: u32) -> u128 {
    let (wide, new) = (u128::from(from), u128::from(to));
    let sign = 1 << (from - 1);
    let rescaled = match value {
        _ if value == wide / 2 => new / 2,
        _ if value <= wide && value > wide / 2 => (value + new).saturating_sub(wide),
        _ if value == ones(from / 2) => ones(to / 2),
        _ if value == sign => 1 << (to - 1),
        _ if value == sign - 1 => ones(to - 1),
        _ if value & sign != 0 => value | !ones(from),
        _ => value,
    };
    rescaled & ones(to)
}
