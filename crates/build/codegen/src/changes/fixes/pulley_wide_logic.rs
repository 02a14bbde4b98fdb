//! Gives Pulley the bitwise operations on an i128.

use shiftfold_overlay::{Change, Edit, Role};

pub(super) const WIDE_LOGIC: Change = Change {
    reason: "a rule may hide i128 logic from the stock fold that would remove it, and Pulley could not lower it",
    role: Role::Alone { title: "pulley: lower bitwise operations on an i128", tests: &["wide_logic"], needed_by: &[] },
    edits: &[Edit::append(
        "isa/pulley_shared/lower.isle",
        "(decl wide_half (Value usize) XReg)
(rule (wide_half x half) (xreg_new (value_regs_get (put_in_regs x) half)))

(rule 10 (lower (band $I128 a b))
  (value_regs (pulley_xband64 (wide_half a 0) (wide_half b 0)) (pulley_xband64 (wide_half a 1) (wide_half b 1))))
(rule 10 (lower (bor $I128 a b))
  (value_regs (pulley_xbor64 (wide_half a 0) (wide_half b 0)) (pulley_xbor64 (wide_half a 1) (wide_half b 1))))
(rule 10 (lower (bxor $I128 a b))
  (value_regs (pulley_xbxor64 (wide_half a 0) (wide_half b 0)) (pulley_xbxor64 (wide_half a 1) (wide_half b 1))))
(rule 10 (lower (bnot $I128 a))
  (value_regs (pulley_xbnot64 (wide_half a 0)) (pulley_xbnot64 (wide_half a 1))))",
    )],
};
