//! Fixes to the Pulley back end.

use super::fix;
use shiftfold_overlay::{Change, EVERY, Edit, until};

const LOWER: &str = "isa/pulley_shared/lower.isle";

pub(super) const WIDE_ACCESSES: Change = Change {
    reason: "an i128 store ignored its offset, a big-endian load swapped the halves, and neither could trap",
    series: until(138),
    role: fix("pulley: fix loads and stores of an i128", &["wide_access_*"]),
    edits: &[
        Edit::replace_through(
            LOWER,
            "(let ((lo XReg (pulley_xload (amode addr offset) $I64 flags))",
            "(value_regs lo hi)))",
            "(swap_if_big (endianness flags)
               (gen_xload addr offset flags $I64 (ExtKind.None))
               (gen_xload addr offsetp8 flags $I64 (ExtKind.None))))

;; Turns the low and high half of an i128 into its first and second word in
;; memory, or back.
(decl swap_if_big (Endianness Reg Reg) ValueRegs)
(rule (swap_if_big (Endianness.Little) a b) (value_regs a b))
(rule (swap_if_big (Endianness.Big) a b) (value_regs b a))",
        ),
        Edit::replace_through(
            LOWER,
            "src @ (value_type $I128) addr offset))",
            "(pulley_xstore addrp8 lo $I64 flags)))",
            "src @ (value_type $I128) addr offset))
  (let ((order Endianness (endianness flags))
        (words ValueRegs (swap_if_big order (value_regs_get src 0) (value_regs_get src 1)))
        (_ InstOutput (side_effect (store_word order (value_regs_get words 0) addr offset flags))))
    (side_effect (store_next_word order (value_regs_get words 1) addr offset flags))))

(decl store_next_word (Endianness XReg XReg i32 MemFlagsData) SideEffectNoResult)
(rule 1 (store_next_word order word base offset flags)
  (if-let next (i32_checked_add offset 8))
  (store_word order word base next flags))
(rule (store_next_word order word base offset flags)
  (store_word order word (pulley_xadd64_u8 base 8) offset flags))

(decl store_word (Endianness XReg XReg i32 MemFlagsData) SideEffectNoResult)
(rule (store_word _ word base offset flags)
  (pulley_xstore (Amode.RegOffset base offset) word $I64 flags))
(rule 1 (store_word (Endianness.Little) word base offset flags)
  (if-let trap (memflags_trapping flags))
  (pulley_xstore64le_z (AddrZ.Base base offset) word trap))
(rule 1 (store_word (Endianness.Big) word base offset flags)
  (if-let trap (memflags_trapping flags))
  (pulley_xstore64be_z (AddrZ.Base base offset) word trap))",
        ),
    ],
};

pub(super) const SAVED_VECTORS: Change = Change {
    reason: "a saved vector register got 8 bytes of the frame, and overwrote its neighbour",
    series: until(137),
    role: fix("pulley: save vector registers 16 bytes apart", &["saved_vectors"]),
    edits: &[Edit::replace(
        "isa/pulley_shared/abi.rs",
        "offset -= 8;",
        "offset -= match r_reg.class() {
                RegClass::Vector => 16,
                RegClass::Int | RegClass::Float => 8,
            };",
    )],
};

pub(super) const NARROW_DIVISION: Change = Change {
    reason: "the least i8 or i16, divided by -1, did not trap",
    series: EVERY,
    role: fix("pulley: trap when a narrow sdiv overflows", &["narrow_quotient_*"]),
    edits: &[Edit::before(
        LOWER,
        "(rule 1 (lower (sdiv $I64 a b))",
        "(rule 2 (lower (sdiv $I8 a b)) (narrow_quotient a b 0x80))
(rule 2 (lower (sdiv $I16 a b)) (narrow_quotient a b 0x8000))

;; In 32 bits the division cannot overflow. It gives `too_large` instead.
(decl narrow_quotient (Value Value i32) XReg)
(rule (narrow_quotient a b too_large)
  (let ((quotient XReg (pulley_xdiv32_s (sext32 a) (sext32 b)))
        (_ Unit (emit_side_effect
                  (pulley_trap_if (Cond.IfXeq32I32 quotient too_large) (trap_code_integer_overflow)))))
    quotient))

",
    )],
};
