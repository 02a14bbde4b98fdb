//! Turns the results of analyses into the types that `isle/opt/` declares.

use crate::analysis::byte_provenance::Plan;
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
