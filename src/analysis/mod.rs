//! What rules and passes ask about a function. Nothing here changes it.

pub(crate) mod amount_sums;
pub(crate) mod byte_provenance;
pub(crate) mod classes;
pub(crate) mod comparisons;
pub(crate) mod costs;
pub(crate) mod counted_loops;
pub(crate) mod dead_stores;
pub(crate) mod divisions;
pub(crate) mod guards;
pub(crate) mod known_bits;
pub(crate) mod lowering;
pub(crate) mod moves;
pub(crate) mod operand_orders;
pub(crate) mod places;
pub(crate) mod reciprocals;
pub(crate) mod sharing;
pub(crate) mod shifted_constants;
#[cfg(feature = "x86")]
pub(crate) mod sole_users;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod uses;
