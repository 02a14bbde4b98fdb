//! Fixes to Cranelift's selection of `bt`.

use shiftfold_overlay::{Change, Edit};

pub(super) const WIDE_INDEX: Change = Change {
    reason: "the rule for `bt` panics on an i128 amount, which it puts in one register",
    edits: &[Edit::replace(
        "isa/x64/inst.isle",
        "(x64_bt ty (put_in_gpr a) b)",
        "(x64_bt ty (put_in_gpr a) (lo_gpr b))",
    )],
};
