//! Fixes to stock's mid-end rules for two shifts by one amount.

use shiftfold_overlay::{Change, Edit, Role, until};

const SHIFTS: &str = "opts/shifts.isle";

pub(super) const RAW_AMOUNT: Change = Change {
    reason: "a negative amount made the narrow type of a shift pair the wider one, which miscompiled",
    series: until(136),
    role: Role::Alone {
        title: "cranelift: fix a miscompile of a shift pair with a negative amount",
        tests: &["negative_amount_*"],
        needed_by: &[],
    },
    edits: &[
        Edit::replace(
            SHIFTS,
            "(u64_wrapping_sub (ty_bits ty) shift_u64)))\n      (sextend",
            "(u64_checked_sub (ty_bits ty) shift_u64)))\n      (sextend",
        ),
        Edit::replace(
            SHIFTS,
            "(u64_wrapping_sub (ty_bits ty) shift_u64)))\n      (uextend",
            "(u64_checked_sub (ty_bits ty) shift_u64)))\n      (uextend",
        ),
    ],
};

pub(super) const SMALL_VECTORS: Change = Change {
    reason: "`fits_in_64` admits small vectors, which have no `iconst`",
    series: until(137),
    role: Role::Alone {
        title: "cranelift: fix a panic on a shift pair of a small vector",
        tests: &["small_vector_shift_pair*"],
        needed_by: &[],
    },
    edits: &[
        Edit::replace(
            SHIFTS,
            "(ishl (fits_in_64 ty)\n                      (ushr",
            "(ishl (fits_in_64 (ty_int ty))\n                      (ushr",
        ),
        Edit::replace(
            SHIFTS,
            "(ishl (fits_in_64 ty)\n                      (sshr",
            "(ishl (fits_in_64 (ty_int ty))\n                      (sshr",
        ),
    ],
};
