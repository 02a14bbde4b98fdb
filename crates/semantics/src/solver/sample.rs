//! Tries a few concrete inputs, which settle most satisfiable formulas without the solver.

use ethnum::U256;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::term::Graph;
use crate::{Bits, Model};

const SAMPLES: u32 = 48;

/// An input on which `formula` holds. Small values come first, since they read best.
pub(super) fn find_model(formula: &Graph) -> Option<Model> {
    let mut rng = SmallRng::seed_from_u64(0);
    let mut model = Model::default();
    for round in 0..SAMPLES {
        for (variable, name) in formula.variables() {
            let width = variable.width();
            let value = match round {
                0 => Bits::new(width, 0),
                1..8 => Bits::new(width, rng.random_range(0..2 << round)),
                _ => edgy_value(&mut rng, width),
            };
            model.set(name, value);
        }
        if !formula.eval(&model).is_zero() {
            return Some(model);
        }
    }
    // Zeros meet most equations, but a divisor cannot be one of them.
    formula.variables().take(SAMPLES as usize).find_map(|(chosen, _)| {
        for (variable, name) in formula.variables() {
            model.set(name, Bits::new(variable.width(), (variable == chosen).into()));
        }
        (!formula.eval(&model).is_zero()).then(|| model.clone())
    })
}

/// A random value that is often small, a single bit, a mask or near the extremes.
pub(crate) fn edgy_value(rng: &mut impl Rng, width: u32) -> Bits {
    let bit = U256::ONE << rng.random_range(0..width);
    let value = match rng.random_range(0..8) {
        0 => U256::new(rng.random_range(0..3)),
        1 => U256::new(rng.random_range(0..130)),
        2 => bit,
        3 => bit - 1,
        4 => U256::ONE << (width - 1),
        _ => U256::from_words(rng.random(), rng.random()),
    };
    Bits::wrap(width, if rng.random_ratio(1, 4) { !value } else { value })
}
