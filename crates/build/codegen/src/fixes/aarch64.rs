//! Fixes to the AArch64 back end.

use super::fix;
use shiftfold_overlay::{Change, Edit, until};

const ABI: &str = "isa/aarch64/abi.rs";
const EMIT: &str = "isa/aarch64/inst/emit.rs";

pub(super) const NARROW_ATOMICS: Change = Change {
    reason: "the loops for narrow atomics compared the bits above their operand too",
    series: until(137),
    role: fix("aarch64: compare only the operand's own bits in atomic loops", &["narrow_atomic_*"]),
    edits: &[
        Edit::replace(
            EMIT,
            "if sign_ext.is_some() {\n                            let (extendop, _) = sign_ext.unwrap();",
            "if ty.bits() < 32 {
                            let extendop = match sign_ext {
                                Some((signed, _)) => signed,
                                None if ty == I8 => ExtendOp::UXTB,
                                None => ExtendOp::UXTH,
                            };",
        )
        .only(until(135)),
        Edit::replace(
            EMIT,
            "let bits_31_21 = 0b111_01011_000 | bit21;",
            "let is_wide = u32::from(ty != I32);
                let bits_31_21 = is_wide << 10 | 0b11_01011_000 | bit21;",
        ),
    ],
};

pub(super) const ARGUMENTS_AFTER_I128: Change = Change {
    reason: "an integer took x7 after an i128 had gone to the stack, where C expects it on the stack too",
    series: until(137),
    role: fix("aarch64: pass no integer in a register after one on the stack", &["integer_after_wide"]),
    edits: &[Edit::after(
        ABI,
        "remaining_reg_vals -= 2;\n                    continue;\n                }",
        "

                // In the platform's conventions, the register that the pair
                // left over stays unused.
                let is_platform_cc = is_apple_cc || call_conv == isa::CallConv::SystemV;
                if is_platform_cc && args_or_rets == ArgsOrRets::Args {
                    next_xreg = next_xreg.max(max_per_class_reg_vals);
                }",
    )],
};

pub(super) const APPLE_STACK_ARGUMENTS: Change = Change {
    reason: "Apple packs narrow stack arguments, so one that was extended to 8 bytes overwrote its neighbours",
    series: until(135),
    role: fix("aarch64: do not extend Apple's packed stack arguments", &["packed_stack_*"]),
    edits: &[Edit::replace(
        ABI,
        "ty,\n                    extension: param.extension,\n                })",
        "ty,
                    // A packed slot has no room for an extension.
                    extension: if size < 8 && is_apple_cc {
                        ir::ArgumentExtension::None
                    } else {
                        param.extension
                    },
                })",
    )],
};

pub(super) const FAR_STACK_LIMIT: Change = Change {
    reason: "a large offset was built in the register that held its base, when the stack limit was loaded",
    series: until(138),
    role: fix("aarch64: load a stack limit from a large offset", &["far_limit_aarch64"]),
    edits: &[Edit::replace(
        EMIT,
        "let tmp = writable_spilltmp_reg();\n                (",
        "let tmp = match writable_spilltmp_reg() {
                    taken if taken.to_reg() == basereg => writable_tmp2_reg(),
                    free => free,
                };\n                (",
    )],
};
