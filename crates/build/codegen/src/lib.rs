//! Our changes to cranelift-codegen. Not a stable interface.
//!
//! Upstream could take the [`fixes`], the hooks here and the [`speedups`], which apply in that order. The [`plumbing`]
//! is only ours.

mod addresses;
mod analyses;
mod bit_fields;
mod bit_tests;
pub mod fixes;
mod memory;
mod passes;
pub mod plumbing;
mod shared_insts;
pub mod speedups;

use shiftfold_overlay::Change;

/// Where this crate's source is, which in a registry is anywhere.
pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");

#[rustfmt::skip] // One a line, in the order that they apply.
pub const ALL: &[Change] = &[
    analyses::KNOWN_BITS,
    analyses::SHARING,
    analyses::GUARDS,
    analyses::DIVISIONS,
    analyses::COSTS,
    addresses::NO_BASE,
    addresses::FAR_SLOT_OFFSETS,
    addresses::MERGED_LOADS,
    bit_fields::WIDE_BZHI_COUNT,
    bit_fields::HIGH_BYTES,
    bit_fields::SOLE_USERS,
    bit_tests::WIDE_INDEX,
    memory::MOVBE,
    memory::NO_VOLATILE,
    memory::FOLD_ACCESSES,
    passes::THREADING,
    passes::RANGE_BRANCHES,
    passes::GUARD_CHAINS,
    passes::STATE,
    passes::BRANCH_LOADS,
    passes::HOISTING,
    passes::LOOP_TURNS,
    passes::LOOP_GROUPS,
    passes::LOOP_TAILS,
    passes::SPILL_SLOTS,
    shared_insts::HOOK,
];
