//! Real changes to cranelift-codegen, which upstream could take: [`fixes`], then the hooks here, then [`speedups`].

mod addresses;
mod analyses;
mod bit_fields;
mod bit_tests;
pub(crate) mod fixes;
mod memory;
mod shared_insts;
pub(crate) mod speedups;

use shiftfold_overlay::Change;

#[rustfmt::skip] // One a line, in the order that they apply.
pub(crate) const ALL: &[Change] = &[
    analyses::KNOWN_BITS,
    analyses::SHARING,
    analyses::COSTS,
    addresses::NO_BASE,
    addresses::FAR_SLOT_OFFSETS,
    addresses::MERGED_LOADS,
    bit_fields::WIDE_BZHI_COUNT,
    bit_fields::HIGH_BYTES,
    bit_fields::SOLE_USERS,
    bit_tests::WIDE_INDEX,
    memory::MOVBE,
    memory::FOLD_ACCESSES,
    shared_insts::HOOK,
];
