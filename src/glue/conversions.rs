//! Turns the results of analyses into the types that `isle/opt/` declares.

use crate::analysis::byte_provenance::Plan;
use crate::analysis::divisions::{Congruence, Divided};
use crate::analysis::reciprocals::{Bound, Reciprocal};
use crate::opts::generated_code;

impl From<Plan> for generated_code::ByteMove {
    fn from(Plan { source, window, reversed, shift, amount, mask }: Plan) -> Self {
        Self::Of { source, window, reversed, shift, distance: amount.into(), mask }
    }
}

impl From<Reciprocal> for generated_code::Reciprocal {
    fn from(Reciprocal { before, multiplier, after }: Reciprocal) -> Self {
        Self::Of { before: before.into(), multiplier, after: after.into() }
    }
}

impl From<Bound> for generated_code::Bound {
    fn from(Bound { is_upper, limit }: Bound) -> Self {
        Self::Of { is_upper, limit: limit as u64 }
    }
}

impl From<Divided> for generated_code::Divided {
    fn from(Divided { is_signed, is_remainder, x, divisor }: Divided) -> Self {
        Self::By { is_signed, is_remainder, x, divisor }
    }
}

impl From<Congruence> for generated_code::Congruence {
    fn from(Congruence { factor, addend, rotation, limit }: Congruence) -> Self {
        Self::Holds { factor, addend, rotation: rotation.into(), limit }
    }
}
