//! Fixes to stock's own bugs. Each stands alone, and `docs/reference/stock-fixes.md` lists them.

mod aarch64;
mod aarch64_branch_targets;
mod alias_analysis;
mod constants;
mod frames;
mod ir;
mod lost_lowerings;
mod narrow_rotates;
mod pulley;
mod pulley_wide_bits;
mod riscv64;
mod shift_pairs;
mod wrong_types;
mod x64;

use shiftfold_overlay::{Change, Role};

#[rustfmt::skip] // One a line, in the order that they apply.
pub const ALL: &[Change] = &[
    shift_pairs::RAW_AMOUNT,
    shift_pairs::SMALL_VECTORS,
    alias_analysis::LOST_STORES,
    alias_analysis::ATOMICS,
    constants::FLOAT_ORDER,
    constants::EVERY_TYPE,
    lost_lowerings::WIDE_MIN_MAX,
    lost_lowerings::X64_SMALL_SPLATS,
    lost_lowerings::X64_SMALL_LANES,
    lost_lowerings::PULLEY,
    lost_lowerings::F16_FROM_INTEGERS,
    ir::INLINED_SYMBOLS,
    ir::INLINED_DYNAMIC_TYPES,
    ir::STALE_EXCEPTION_TABLES,
    frames::SLOT_ALIGNMENT,
    frames::NEGATIVE_OFFSETS,
    frames::HUGE_FRAMES,
    frames::STRUCTS_IN_TAIL_CALLS,
    wrong_types::FLOAT_WIDTHS,
    wrong_types::BIG_ENDIAN,
    wrong_types::AARCH64_SMALL_VECTORS,
    x64::PRESERVE_ALL,
    x64::STACK_SWITCH_MAPS,
    x64::SMALL_CONSTANTS,
    aarch64::NARROW_ATOMICS,
    aarch64::ARGUMENTS_AFTER_I128,
    aarch64::APPLE_STACK_ARGUMENTS,
    aarch64::FAR_STACK_LIMIT,
    aarch64_branch_targets::TAIL_CALLS,
    aarch64_branch_targets::BLOCKS,
    riscv64::PROBES,
    riscv64::FAR_STACK_LIMIT,
    riscv64::SWIZZLE,
    riscv64::VECTOR_GUARD,
    riscv64::WIDE_BIT_INDEX,
    pulley::WIDE_ACCESSES,
    pulley::SAVED_VECTORS,
    pulley::NARROW_DIVISION,
    narrow_rotates::PULLEY,
    pulley_wide_bits::WIDE_BITS,
];

/// The role of a fix that no rule needs.
const fn fix(title: &'static str, tests: &'static [&'static str]) -> Role {
    Role::Alone { title, tests, needed_by: &[] }
}
