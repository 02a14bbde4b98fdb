//! Gives Pulley the bitwise operations, selects, shifts and rotates of an i128.

use shiftfold_overlay::{Change, EVERY, Edit, Role};

pub(super) const WIDE_BITS: Change = Change {
    reason: "a rule may hide an i128 operation from the stock fold that would remove it, and Pulley could not lower these",
    series: EVERY,
    role: Role::Alone {
        title: "pulley: lower logic, selects, shifts and rotates of an i128",
        tests: &["wide_logic", "wide_choice", "wide_moves"],
        needed_by: &[],
    },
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
  (value_regs (pulley_xbnot64 (wide_half a 0)) (pulley_xbnot64 (wide_half a 1))))

(rule 10 (lower (select $I128 c a b))
  (let ((holds XReg (emit_cond (lower_cond c))))
    (value_regs (pulley_xselect64 holds (wide_half a 0) (wide_half b 0))
                (pulley_xselect64 holds (wide_half a 1) (wide_half b 1)))))

;; One word of `high:low`, shifted by `n` modulo 64.
(decl funnel_left (XReg XReg XReg) XReg)
(rule (funnel_left high low n)
  (pulley_xbor64 (pulley_xshl64 high n) (pulley_xshr64_u (pulley_xshr64_u low (pulley_xone)) (pulley_xbnot32 n))))
(decl funnel_right (XReg XReg XReg) XReg)
(rule (funnel_right high low n)
  (pulley_xbor64 (pulley_xshr64_u low n) (pulley_xshl64 (pulley_xshl64 high (pulley_xone)) (pulley_xbnot32 n))))

;; The two halves for an amount below 64, and then those for the others.
(decl by_distance (XReg XReg XReg XReg XReg) ValueRegs)
(rule (by_distance n near_low near_high far_low far_high)
  (let ((is_far XReg (pulley_xband32_s8 n 64)))
    (value_regs (pulley_xselect64 is_far far_low near_low) (pulley_xselect64 is_far far_high near_high))))

(rule 10 (lower (ishl $I128 a b))
  (let ((n XReg (lo_xreg b))
        (low XReg (pulley_xshl64 (wide_half a 0) n)))
    (by_distance n low (funnel_left (wide_half a 1) (wide_half a 0) n) (pulley_xzero) low)))
(rule 10 (lower (ushr $I128 a b))
  (let ((n XReg (lo_xreg b))
        (high XReg (pulley_xshr64_u (wide_half a 1) n)))
    (by_distance n (funnel_right (wide_half a 1) (wide_half a 0) n) high high (pulley_xzero))))
(rule 10 (lower (sshr $I128 a b))
  (let ((n XReg (lo_xreg b))
        (high XReg (pulley_xshr64_s (wide_half a 1) n))
        (sign XReg (pulley_xshr64_s (wide_half a 1) (pulley_xconst8 63))))
    (by_distance n (funnel_right (wide_half a 1) (wide_half a 0) n) high high sign)))
(rule 10 (lower (rotl $I128 a b))
  (let ((n XReg (lo_xreg b))
        (low XReg (funnel_left (wide_half a 0) (wide_half a 1) n))
        (high XReg (funnel_left (wide_half a 1) (wide_half a 0) n)))
    (by_distance n low high high low)))
(rule 10 (lower (rotr $I128 a b))
  (let ((n XReg (lo_xreg b))
        (low XReg (funnel_right (wide_half a 1) (wide_half a 0) n))
        (high XReg (funnel_right (wide_half a 0) (wide_half a 1) n)))
    (by_distance n low high high low)))",
    )],
};
