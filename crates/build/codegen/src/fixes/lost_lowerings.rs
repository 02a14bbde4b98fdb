//! Fixes to instructions that the mid-end builds, and a back end could not lower.

use super::fix;
use shiftfold_overlay::{Change, EVERY, Edit, until};

pub(super) const WIDE_MIN_MAX: Change = Change {
    reason: "the mid-end builds an i128 minimum or maximum, which not every back end could lower",
    series: until(136),
    role: fix("cranelift: lower the minimum and maximum of an i128", &["wide_pick_*"]),
    edits: &[
        Edit::append(
            "isa/x64/lower.isle",
            ";; `a` if `a cc b`, and otherwise `b`.
(decl pick_i128 (IntCC Value Value) InstOutput)
(rule (pick_i128 cc a b) (lower_select128 (emit_cmp cc a b) a b))

(rule 10 (lower (smin $I128 a b)) (pick_i128 (IntCC.SignedLessThan) a b))
(rule 10 (lower (umin $I128 a b)) (pick_i128 (IntCC.UnsignedLessThan) a b))
(rule 10 (lower (smax $I128 a b)) (pick_i128 (IntCC.SignedGreaterThanOrEqual) a b))
(rule 10 (lower (umax $I128 a b)) (pick_i128 (IntCC.UnsignedGreaterThanOrEqual) a b))",
        ),
        Edit::append(
            "isa/aarch64/lower.isle",
            ";; `a` if `a cc b`, and otherwise `b`.
(decl pick_i128 (IntCC Value Value) InstOutput)
(rule (pick_i128 cc a b) (lower_select $I128 (emit_icmp cc a b) a b))

(rule 10 (lower (smin $I128 a b)) (pick_i128 (IntCC.SignedLessThan) a b))
(rule 10 (lower (umin $I128 a b)) (pick_i128 (IntCC.UnsignedLessThan) a b))
(rule 10 (lower (smax $I128 a b)) (pick_i128 (IntCC.SignedGreaterThanOrEqual) a b))
(rule 10 (lower (umax $I128 a b)) (pick_i128 (IntCC.UnsignedGreaterThanOrEqual) a b))",
        )
        .only(until(135)),
    ],
};

pub(super) const X64_SMALL_SPLATS: Change = Change {
    reason: "the mid-end builds a small vector's constants as a splat, which x86-64 could not lower",
    series: EVERY,
    role: fix("x64: lower splats of small vectors", &["small_splat_*"]),
    edits: &[Edit::append(
        "isa/x64/lower.isle",
        ";; A vector of 64 bits or fewer is the low end of its register.
(rule 10 (lower (splat (fits_in_64 _) x @ (value_type $I8)))
      (let ((byte Xmm (x64_movd_to_xmm (put_in_gpr x))))
        (x64_pshuflw (x64_punpcklbw byte byte) 0)))
(rule 10 (lower (splat (fits_in_64 _) x @ (value_type $I16)))
      (x64_pshuflw (bitcast_gpr_to_xmm 32 x) 0))
(rule 10 (lower (splat (fits_in_64 _) x @ (value_type $I32)))
      (x64_pshufd (bitcast_gpr_to_xmm 32 x) 0))
(rule 10 (lower (splat (fits_in_64 _) x @ (value_type $F16)))
      (x64_pshuflw (put_in_xmm x) 0))
(rule 10 (lower (splat (fits_in_64 _) x @ (value_type $F32)))
      (x64_pshufd (put_in_xmm x) 0))",
    )],
};

pub(super) const X64_SMALL_LANES: Change = Change {
    reason: "x86-64 could only store a lane of a small vector, and a forwarded store needs it in a register",
    series: EVERY,
    role: fix("x64: extract the integer lanes of small vectors", &["small_lane_*"]),
    edits: &[Edit::append(
        "isa/x64/lower.isle",
        ";; The bits above a narrow lane may be anything.
(rule 13 (lower (extractlane _ v @ (value_type (fits_in_64 (multi_lane 8 _))) (u8_from_uimm8 lane)))
      (if-let 1 (u8_and lane 1))
      (x64_shrl_mi (x64_pextrw (put_in_xmm v) (u8_wrapping_shr lane 1)) 8))
(rule 12 (lower (extractlane _ v @ (value_type (fits_in_64 (multi_lane 8 _))) (u8_from_uimm8 lane)))
      (x64_pextrw (put_in_xmm v) (u8_wrapping_shr lane 1)))
(rule 11 (lower (extractlane $I16 v @ (value_type (fits_in_64 _)) (u8_from_uimm8 lane)))
      (x64_pextrw (put_in_xmm v) lane))
(rule 10 (lower (extractlane _ v @ (value_type $I32X2) (u8_from_uimm8 lane)))
      (x64_movd_to_gpr (x64_pshufd (put_in_xmm v) lane)))",
    )],
};

pub(super) const PULLEY: Change = Change {
    reason: "the mid-end builds i128 negations and masks, and i64x2 minima and maxima, which Pulley could not lower",
    series: EVERY,
    role: fix("pulley: lower what the mid-end builds for i128 and i64x2", &["built_for_pulley_*"]),
    edits: &[Edit::append(
        "isa/pulley_shared/lower.isle",
        "(rule 10 (lower (ineg $I128 x))
  (let ((zero XReg (pulley_xzero)))
    (pulley_xsub128 zero zero (value_regs_get x 0) (value_regs_get x 1))))

;; A word that is zero only if the value is.
(decl any_bits (Value) XReg)
(rule (any_bits x) (zext64 x))
(rule 1 (any_bits x @ (value_type $I128)) (pulley_xbor64 (value_regs_get x 0) (value_regs_get x 1)))

(rule 10 (lower (bmask $I128 x))
  (let ((mask XReg (pulley_xbmask64 (any_bits x))))
    (value_regs mask mask)))

(rule 10 (lower (smin $I64X2 a b)) (pulley_vbitselect128 (pulley_vslt64x2 a b) a b))
(rule 10 (lower (umin $I64X2 a b)) (pulley_vbitselect128 (pulley_vult64x2 a b) a b))
(rule 10 (lower (smax $I64X2 a b)) (pulley_vbitselect128 (pulley_vslt64x2 a b) b a))
(rule 10 (lower (umax $I64X2 a b)) (pulley_vbitselect128 (pulley_vult64x2 a b) b a))",
    )],
};

pub(super) const F16_FROM_INTEGERS: Change = Change {
    reason: "the mid-end made a scalar conversion to f16 of a vector's, and RISC-V has only the vector's",
    series: EVERY,
    role: fix("cranelift: keep conversions to f16 vectors as they are", &["half_lanes_from_*"]),
    edits: &[
        Edit::after("opts/vector.isle", "(fcvt_from_uint float_vector_ty (splat _ x)))", NOT_F16),
        Edit::after("opts/vector.isle", "(fcvt_from_sint float_vector_ty (splat _ x)))", NOT_F16),
    ],
};

const NOT_F16: &str = "\n      (if-let false (ty_equal (lane_type float_vector_ty) $F16))";
