//! Fixes to Cranelift's selection of `bt`.

use shiftfold_overlay::{Change, Edit, Role, until};

pub(super) const WIDE_INDEX: Change = Change {
    reason: "the rule for `bt` panics on an i128 amount, which it puts in one register",
    series: until(137),
    role: Role::Alone {
        title: "x64: fix two panics on an i128 shift amount",
        tests: &["bt_i32", "bt_i64"],
        needed_by: &[],
    },
    edits: &[Edit::replace(
        "isa/x64/inst.isle",
        "(x64_bt ty (put_in_gpr a) b)",
        "(x64_bt ty (put_in_gpr a) (lo_gpr b))",
    )],
};
