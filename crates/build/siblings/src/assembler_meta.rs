//! Real changes to cranelift-assembler-x64-meta, which upstream could take: instructions, one a line.

use shiftfold_overlay::{Change, EVERY, Edit, Role, until};

pub const ALL: &[Change] = &[ALIGNED_COMPARISONS, BEXTR, HIGH_BYTES, MOVBE, BIT_UPDATES, SHRD];

const ALIGNED_COMPARISONS: Change = Change {
    reason: "without AVX, `cmpps` and `cmppd` fault on memory that is not aligned, and were given it",
    series: until(137),
    role: Role::Alone {
        title: "x64: keep unaligned loads out of cmpps and cmppd",
        tests: &["compare_unaligned_*"],
        needed_by: &[],
    },
    edits: &[
        Edit::replace(
            "instructions/cmp.rs",
            "r(xmm_m128), r(imm8)]), rex([0x0F, 0xC2])",
            "r(align(xmm_m128)), r(imm8)]), rex([0x0F, 0xC2])",
        ),
        Edit::replace(
            "instructions/cmp.rs",
            "r(xmm_m128), r(imm8)]), rex([0x66, 0x0F, 0xC2])",
            "r(align(xmm_m128)), r(imm8)]), rex([0x66, 0x0F, 0xC2])",
        ),
    ],
};

const BEXTR: Change = Change {
    reason: "the assembler lacks BEXTR",
    series: EVERY,
    role: Role::Supports(&["x64_bextr*"]),
    edits: &[Edit::before(
        "instructions/bitmanip.rs",
        "        // BMI1 instructions",
        r#"        inst("bextrl", fmt("RMV", [w(r32a), r(rm32), r(r32b)]), vex(LZ)._0f38().w0().op(0xF7), (_64b | compat) & bmi1),
        inst("bextrq", fmt("RMV", [w(r64a), r(rm64), r(r64b)]), vex(LZ)._0f38().w1().op(0xF7), _64b & bmi1),

"#,
    )],
};

const HIGH_BYTES: Change = Change {
    reason: "the assembler cannot read a high byte",
    series: EVERY,
    role: Role::Supports(&["x64_movzhl*", "x64_movh_*"]),
    edits: &[
        Edit::before("instructions/mov.rs", "Feature::*", "Customization::*, "),
        Edit::before(
            "instructions/mov.rs",
            "        // Move integers between GPR and XMM",
            r#"        // `movzbl` and `movb` with bits 8 to 15 of a register as their source.
        inst("movzhl", fmt("RM", [w(r32a), r(r32b)]), rex([0x0F, 0xB6]).r(), _64b | compat).custom(Display | Encode | Visit),
        inst("movh", fmt("MR", [w(m8), r(r32)]), rex(0x88).r(), _64b | compat).custom(Display | Encode | Visit),

"#,
        ),
    ],
};

const MOVBE: Change = Change {
    reason: "the assembler lacks MOVBE and its CPU feature",
    series: EVERY,
    role: Role::Supports(&["x64_movbe*"]),
    edits: &[
        Edit::before(
            "instructions/mov.rs",
            "        // Move integers between GPR and XMM",
            r#"        // Move and swap the bytes.
        inst("movbel", fmt("RM", [w(r32), r(m32)]), rex([0x0F, 0x38, 0xF0]).r(), (_64b | compat) & movbe),
        inst("movbeq", fmt("RM", [w(r64), r(m64)]), rex([0x0F, 0x38, 0xF0]).w().r(), _64b & movbe),
        inst("movbew", fmt("MR", [w(m16), r(r16)]), rex([0x66, 0x0F, 0x38, 0xF1]).r(), (_64b | compat) & movbe),
        inst("movbel", fmt("MR", [w(m32), r(r32)]), rex([0x0F, 0x38, 0xF1]).r(), (_64b | compat) & movbe),
        inst("movbeq", fmt("MR", [w(m64), r(r64)]), rex([0x0F, 0x38, 0xF1]).w().r(), _64b & movbe),

"#,
        ),
        Edit::after("dsl/features.rs", "    cmpxchg16b,", "\n    movbe,"),
        Edit::after("dsl/features.rs", "Feature::cmpxchg16b,", "\n    Feature::movbe,"),
    ],
};

const BIT_UPDATES: Change = Change {
    reason: "the assembler lacks BTS, BTR and BTC",
    series: EVERY,
    role: Role::Supports(&["x64_bts*", "x64_btr*", "x64_btc*"]),
    edits: &[Edit::before(
        "instructions/bitmanip.rs",
        "        // BMI1 instructions",
        r#"        // With an operand in memory, an index in a register does not wrap: it reaches other words.
        inst("btcl", fmt("MR", [rw(rm32), r(r32)]), rex([0x0F, 0xBB]).r(), _64b | compat),
        inst("btcq", fmt("MR", [rw(rm64), r(r64)]), rex([0x0F, 0xBB]).w().r(), _64b),
        inst("btrl", fmt("MR", [rw(rm32), r(r32)]), rex([0x0F, 0xB3]).r(), _64b | compat),
        inst("btrq", fmt("MR", [rw(rm64), r(r64)]), rex([0x0F, 0xB3]).w().r(), _64b),
        inst("btsl", fmt("MR", [rw(rm32), r(r32)]), rex([0x0F, 0xAB]).r(), _64b | compat),
        inst("btsq", fmt("MR", [rw(rm64), r(r64)]), rex([0x0F, 0xAB]).w().r(), _64b),

        inst("btcq", fmt("MI", [rw(rm64), r(imm8)]), rex([0x0F, 0xBA]).w().digit(7).ib(), _64b),
        inst("btrq", fmt("MI", [rw(rm64), r(imm8)]), rex([0x0F, 0xBA]).w().digit(6).ib(), _64b),
        inst("btsq", fmt("MI", [rw(rm64), r(imm8)]), rex([0x0F, 0xBA]).w().digit(5).ib(), _64b),

"#,
    )],
};

const SHRD: Change = Change {
    reason: "the assembler has SHLD and lacks SHRD",
    series: EVERY,
    role: Role::Supports(&["x64_shrd*"]),
    edits: &[Edit::before(
        "instructions/shift.rs",
        "        // BMI2 shifts",
        r#"        inst("shrdw", fmt("MRI", [rw(rm16), r(r16), r(imm8)]), rex([0x66, 0x0F, 0xAC]).ib(), _64b | compat),
        inst("shrdl", fmt("MRI", [rw(rm32), r(r32), r(imm8)]), rex([0x0F, 0xAC]).ib(), _64b | compat),
        inst("shrdq", fmt("MRI", [rw(rm64), r(r64), r(imm8)]), rex([0x0F, 0xAC]).ib().w(), _64b),
        inst("shrdw", fmt("MRC", [rw(rm16), r(r16), r(cl)]), rex([0x66, 0x0F, 0xAD]).r(), _64b | compat),
        inst("shrdl", fmt("MRC", [rw(rm32), r(r32), r(cl)]), rex([0x0F, 0xAD]).r(), _64b | compat),
        inst("shrdq", fmt("MRC", [rw(rm64), r(r64), r(cl)]), rex([0x0F, 0xAD]).w().r(), _64b),

"#,
    )],
};
