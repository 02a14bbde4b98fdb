//! Lets Pulley lower the 8-bit and 16-bit rotates that the mid-end builds.

use shiftfold_overlay::{Change, EVERY, Edit, Role};

pub(super) const PULLEY: Change = Change {
    reason: "the mid-end builds i8 and i16 rotates, which Pulley could not lower",
    series: EVERY,
    role: Role::Alone {
        title: "pulley: lower rotates of i8 and i16",
        tests: &["narrow_rotates"],
        needed_by: &["rotl", "rotr", "joined_bytes", "traced_bytes"],
    },
    edits: &[Edit::before(
        "isa/pulley_shared/lower.isle",
        "(rule (lower (rotl $I32 a b))",
        ";; A narrow value, repeated over 32 bits, rotates as that word does.
(decl repeat_over_32 (Value) XReg)
(rule (repeat_over_32 a @ (value_type $I8)) (pulley_xmul32_s32 (zext32 a) 0x01010101))
(rule (repeat_over_32 a @ (value_type $I16)) (pulley_xmul32_s32 (zext32 a) 0x00010001))

(rule -1 (lower (rotl (ty_8_or_16 _) a b)) (pulley_xrotl32 (repeat_over_32 a) (lo_xreg b)))
(rule -1 (lower (rotr (ty_8_or_16 _) a b)) (pulley_xrotr32 (repeat_over_32 a) (lo_xreg b)))

",
    )],
};
