//! Fixes to lowering rules that took a type or a byte order that they do not handle.

use super::fix;
use shiftfold_overlay::{Change, EVERY, Edit, since, until};

const X64: &str = "isa/x64/lower.isle";
const AARCH64: &str = "isa/aarch64/lower.isle";

pub(super) const FLOAT_WIDTHS: Change = Change {
    reason: "`fpromote` read an f16 as an f32, and `fdemote` an f128 as an f64",
    series: until(137),
    role: fix("cranelift: refuse float conversions that would misread their input", &[]),
    edits: &[
        Edit::after(X64, "(lower (fpromote $F64 x", " @ (value_type $F32)"),
        Edit::after(X64, "(lower (fdemote $F32 x", " @ (value_type $F64)"),
        Edit::after(AARCH64, "(lower (fpromote $F64 x", " @ (value_type $F32)"),
        Edit::after(AARCH64, "(lower (fdemote $F32 x", " @ (value_type $F64)"),
    ],
};

pub(super) const BIG_ENDIAN: Change = Change {
    reason: "two rules treated a big-endian access as little-endian, where every other rule refuses it",
    series: until(138),
    role: fix("cranelift: refuse two big-endian accesses that were not swapped", &[]),
    edits: &[
        Edit::replace(X64, "(atomic_cas $I128 (mem_flags_data", "(atomic_cas $I128 (little_or_native_endian"),
        Edit::replace(
            AARCH64,
            "(splat ty x @ (load _ (mem_flags_data",
            "(splat ty x @ (load _ (little_or_native_endian",
        )
        .only(until(137)),
    ],
};

/// Keeps a rule whose pattern starts with `$start` to scalars.
macro_rules! only_scalars {
    ($start:literal, $rest:literal) => {
        Edit::replace(AARCH64, concat!($start, " ty)", $rest), concat!($start, " (ty_int ty))", $rest))
    };
}

pub(super) const AARCH64_SMALL_VECTORS: Change = Change {
    reason: "rules for scalars took small vectors too, and worked on the wrong registers",
    series: EVERY,
    role: fix(
        "aarch64: keep small vectors out of rules for scalars",
        &["small_vector_negated*", "small_vector_funnel", "small_vector_field*", "dynamic_negated"],
    ),
    edits: &[
        only_scalars!("(lower (ineg (fits_in_64", "").only(until(137)),
        only_scalars!("(lower (iabs (fits_in_32", "").only(until(137)),
        only_scalars!("(lower (smulhi (fits_in_32", "").only(until(137)),
        only_scalars!("(lower (umulhi (fits_in_32", "").only(until(137)),
        only_scalars!("(lower (rotl (fits_in_16", " x y"),
        only_scalars!("(lower (rotl (fits_in_16", " x (iconst"),
        only_scalars!("(lower (rotr (fits_in_16", " x y"),
        only_scalars!("(lower (rotr (fits_in_16", " x (iconst"),
        only_scalars!("(bor (ty_32_or_64", " (ishl").only(until(137)),
        only_scalars!("(bor (ty_32_or_64", " (ushr").only(until(137)),
        only_scalars!("(sshr (ty_32_or_64", " (ishl").only(since(136)),
        only_scalars!("(ushr (ty_32_or_64", " (ishl").only(since(136)),
        Edit::append(
            AARCH64,
            ";; The mid-end builds a negation from subtractions, at any type.
(rule 11 (lower (ineg ty @ (dynamic_lane _ _) x)) (neg x (vector_size ty)))",
        ),
        Edit::append(
            AARCH64,
            "(rule 10 (lower (ineg (ty_vec64 ty) x)) (neg x (vector_size ty)))

;; A shift's amount in every lane. A negative one shifts right.
(decl lane_amounts (Type Value) Reg)
(rule (lane_amounts ty amount)
      (vec_dup (and_imm $I32 (lo_reg amount) (shift_mask ty)) (vector_size ty)))

(rule 10 (lower (ishl (ty_vec64 ty) x amount))
      (ushl x (lane_amounts ty amount) (vector_size ty)))
(rule 10 (lower (ushr (ty_vec64 ty) x amount))
      (ushl x (neg (lane_amounts ty amount) (vector_size ty)) (vector_size ty)))
(rule 10 (lower (sshr (ty_vec64 ty) x amount))
      (sshl x (neg (lane_amounts ty amount) (vector_size ty)) (vector_size ty)))",
        )
        .only(until(137)),
    ],
};
