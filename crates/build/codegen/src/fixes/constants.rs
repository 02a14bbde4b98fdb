//! Fixes to the constants that the mid-end folds and builds.

use super::fix;
use shiftfold_overlay::{Change, EVERY, Edit, since, until};

pub(super) const FLOAT_ORDER: Change = Change {
    reason: "an f16 or f128 zero compared equal to every number",
    series: until(137),
    role: fix("cranelift: fix the order of f16 and f128 constants", &["zero_against_*"]),
    edits: &[Edit::replace("ir/immediates.rs", "self.is_zero() || rhs.is_zero()", "rhs.is_zero() && self.is_zero()")],
};

/// Keeps the rule for two shifts that clear a value to scalars.
macro_rules! of_scalars {
    ($op:literal) => {
        Edit::replace(
            "opts/shifts.isle",
            concat!($op, " ty\n                      (", $op, " ty x (iconst_u _ k1))"),
            concat!($op, " (ty_int ty)\n                      (", $op, " ty x (iconst_u _ k1))"),
        )
    };
}

pub(super) const EVERY_TYPE: Change = Change {
    reason: "rules that match any type panicked on a constant of f16, f128, or a vector that is not of 128 bits",
    series: EVERY,
    role: fix("cranelift: let the mid-end build constants of every type", &["any_type_*"]),
    edits: &[
        Edit::replace(
            "prelude_opt.isle",
            "(rule 2 (iconst_s (ty_vec128 ty) c)",
            "(rule -1 (iconst_s ty c)\n    (if-let false (ty_equal ty (lane_type ty)))\n   ",
        ),
        Edit::replace(
            "prelude_opt.isle",
            "(rule 2 (iconst_u (ty_vec128 ty) c)",
            "(rule -1 (iconst_u ty c)\n    (if-let false (ty_equal ty (lane_type ty)))\n   ",
        ),
        Edit::replace("opts/arithmetic.isle", "(rule 1 (cmp_true (ty_vec128 ty))", "(rule -1 (cmp_true ty)"),
        // In a vector, true is not 1.
        Edit::replace("opts/icmp.isle", "7 _ _ _) (subsume (iconst_u ty 1))", "7 _ _ _) (subsume (cmp_true ty))")
            .only(until(137)),
        Edit::replace("opts/icmp.isle", "7 _ _ _) (subsume (iconst_u bty 1))", "7 _ _ _) (subsume (cmp_true bty))")
            .only(since(138)),
        // A dynamic vector's `ty_bits` is 0, so any two shifts would clear it.
        of_scalars!("ishl"),
        of_scalars!("ushr"),
        Edit::replace_through(
            "opts/bitops.isle",
            "(rule 3 (all_zero (ty_vec64 ty))",
            "(rule 4 (all_zero (ty_vec128 ty))",
            "(rule 3 (all_zero $F16) (f16const $F16 (ieee16_zero)))
(rule 4 (all_zero $F128) (f128const $F128 (splat64 0)))
;; Not every back end can splat an f16.
(rule 5 (all_zero ty @ (multi_lane 16 8))
      (if-let $F16 (lane_type ty))
      (vconst ty (splat64 0)))
(rule -1 (all_zero ty)",
        )
        .only(until(135)),
        Edit::after(
            "opts/bitops.isle",
            "(vconst ty (zero_constant ty)))",
            "\n;; A dynamic vector.\n(rule -1 (all_zero ty) (splat ty (all_zero (lane_type ty))))",
        )
        .only(since(136)),
        Edit::append(
            "prelude_opt.isle",
            "(decl pure ieee16_zero () Ieee16)\n(extern constructor ieee16_zero ieee16_zero)",
        )
        .only(until(135)),
        Edit::before(
            "opts.rs",
            "fn remat(",
            "fn ieee16_zero(&mut self) -> Ieee16 {\n        Ieee16::with_bits(0)\n    }\n\n    ",
        )
        .only(until(135)),
    ],
};
