//! Fixes to stock's mid-end rules for two shifts by one amount.

use shiftfold_overlay::{Change, Edit};

const SHIFTS: &str = "opts/shifts.isle";

pub(super) const RAW_AMOUNT: Change = Change {
    reason: "a negative amount made the narrow type of a shift pair the wider one, which miscompiled",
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
