//! Real changes to cranelift-assembler-x64, which upstream could take.

use shiftfold_overlay::{Change, EVERY, Edit, Role};

pub const ALL: &[Change] = &[NO_BASE, HIGH_BYTES];

const NO_BASE: Change = Change {
    reason: "an address may have a scaled index and no base",
    series: EVERY,
    role: Role::Supports(&["ImmIndexShift"]),
    edits: &[
        Edit::before(
            "mem.rs",
            "    RipRelative {\n        target: DeferredTarget,",
            "    ImmIndexShift {
        index: NonRspGpr<R>,
        scale: Scale,
        simm32: AmodeOffset,
        trap: Option<TrapCode>,
    },\n",
        ),
        Edit::before(
            "mem.rs",
            "Amode::RipRelative { .. } => None,",
            "Amode::ImmIndexShift { trap, .. } => *trap,\n            ",
        ),
        Edit::before(
            "mem.rs",
            "Amode::RipRelative { .. } => RexPrefix::",
            "Amode::ImmIndexShift { index, .. } => {
                RexPrefix::three_op(enc_reg, index.enc(), 0, has_w_bit, uses_8bit)
            }\n            ",
        ),
        Edit::before(
            "mem.rs",
            "Amode::RipRelative { .. } => (None, None),",
            "Amode::ImmIndexShift { index, .. } => (None, Some(index.enc())),\n            ",
        ),
        Edit::before(
            "mem.rs",
            "Amode::RipRelative { .. } => write!(",
            r#"Amode::ImmIndexShift {
                simm32,
                index,
                scale,
                ..
            } => {
                let index = index.to_string(pointer_width);
                let shift = scale.shift();
                if xed {
                    write!(f, "{simm32:#x}(,{index},{shift})")
                } else if shift > 1 {
                    write!(f, "{simm32:x}(, {index}, {shift})")
                } else {
                    write!(f, "{simm32:x}(, {index})")
                }
            }
            "#,
        ),
        Edit::before(
            "mem.rs",
            "Amode::RipRelative { target } => {",
            "Amode::ImmIndexShift {
            simm32,
            index,
            scale,
            ..
        } => {
            // With mod=00, base=101 means no base and four bytes of
            // displacement, which EVEX does not scale.
            sink.put1(encode_modrm(0b00, enc_g & 7, 0b100));
            sink.put1(encode_sib(scale.enc(), index.enc() & 7, 0b101));
            sink.put4(simm32.value() as u32);
        }\n\n        ",
        ),
        Edit::before(
            "api.rs",
            "Amode::RipRelative { .. } => {}",
            "Amode::ImmIndexShift { index, .. } => {
                self.read_gpr(index.as_mut());
            }\n            ",
        ),
    ],
};

const HIGH_BYTES: Change = Change {
    reason: "an instruction that reads a high byte can name only some registers",
    series: EVERY,
    role: Role::Supports(&["x64_movzhl*", "x64_movh_*"]),
    edits: &[
        Edit::create("high_bytes.rs", include_str!("high_bytes.rs")),
        Edit::before("lib.rs", "mod imm;", "mod high_bytes;\n"),
        Edit::after("custom.rs", "pub mod encode {", "\n    pub use crate::high_bytes::encode::*;"),
        Edit::after("custom.rs", "pub mod display {", "\n    pub use crate::high_bytes::display::*;"),
        Edit::after("custom.rs", "pub mod visit {", "\n    pub use crate::high_bytes::visit::*;"),
        Edit::before(
            "api.rs",
            "    /// Visit a read-only SSE register.",
            "    /// Visit a read-only register whose encoding must be below `limit`, a
    /// power of two. Encoding panics if a visitor ignores it.
    fn limited_read_gpr(&mut self, reg: &mut R::ReadGpr, limit: u8) {
        let _ = limit;
        self.read_gpr(reg);
    }
    /// Visit a write-only register whose encoding must be below `limit`.
    fn limited_write_gpr(&mut self, reg: &mut R::WriteGpr, limit: u8) {
        let _ = limit;
        self.write_gpr(reg);
    }\n\n",
        ),
    ],
};
