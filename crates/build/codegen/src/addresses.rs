//! Address modes.

use shiftfold_overlay::{Change, EVERY, Edit, Role, until};

pub(super) const NO_BASE: Change = Change {
    reason: "an address may have a scaled index and no base",
    series: EVERY,
    role: Role::Supports(&["ImmIndexShift"]),
    edits: &[
        Edit::before(
            "isa/x64/inst.isle",
            ";; Sign-extend-32-to-64(immediate) + RIP (instruction",
            ";; Sign-extend-32-to-64(simm32) + (index << shift)
             (ImmIndexShift (simm32 i32)
                            (index Gpr)
                            (shift u8)
                            (flags MemFlagsData))\n\n             ",
        ),
        Edit::before(
            "isa/x64/inst.isle",
            ";; Model an Amode as a combination of flags",
            "(spec (Amode.ImmIndexShift simm32 index shift flags)
      (provide
            (= (:addr result) (bvadd (sign_ext 64 simm32) (bvshl index (zero_ext 64 shift))))
            (= (:flags result) flags)))\n\n",
        ),
        Edit::before(
            "isa/x64/inst/args.rs",
            "_ => panic!(\"Amode {self:?} cannot take memflags\"),",
            "&Self::ImmIndexShift {
                simm32,
                index,
                shift,
                ..
            } => Self::ImmIndexShift {
                simm32,
                index,
                shift,
                flags,
            },\n            ",
        ),
        Edit::after(
            "isa/x64/inst/args.rs",
            "collector.reg_use(index);\n            }",
            "\n            Amode::ImmIndexShift { index, .. } => collector.reg_use(index),",
        ),
        Edit::after(
            "isa/x64/inst/args.rs",
            "collector.reg_late_use(index);\n            }",
            "\n            Amode::ImmIndexShift { index, .. } => collector.reg_late_use(index),",
        ),
        Edit::before(
            "isa/x64/inst/args.rs",
            "Amode::RipRelative { .. } => MemFlagsData::trusted(),",
            "Amode::ImmIndexShift { flags, .. } => *flags,\n            ",
        ),
        Edit::before(
            "isa/x64/inst/args.rs",
            "_ => panic!(\"Cannot offset amode: {self:?}\"),",
            "Amode::ImmIndexShift { simm32, .. } => simm32,\n            ",
        ),
        Edit::before(
            "isa/x64/inst/args.rs",
            "Amode::RipRelative { target } => format!(",
            "Amode::ImmIndexShift {
                simm32,
                index,
                shift,
                ..
            } => {
                let index = pretty_print_reg(index.to_reg(), 8);
                format!(\"{simm32}(,{index},{})\", 1 << shift)
            }\n            ",
        ),
        Edit::before(
            "isa/x64/inst/external.rs",
            "Amode::RipRelative { target } => asm::Amode::RipRelative {",
            "Amode::ImmIndexShift {
                simm32,
                index,
                shift,
                flags,
            } => asm::Amode::ImmIndexShift {
                index: asm::NonRspGpr::new(index),
                scale: asm::Scale::new(shift),
                simm32: simm32.into(),
                trap: flags.trap_code().map(Into::into),
            },\n            ",
        ),
    ],
};

/// No frame reaches 1 GiB, so a smaller offset cannot overflow once the slot's own is added.
const NEAR_SLOT: &str = "
      (if-let offset (i32_checked_add offset1 offset2))
      (if-let true (i32_lt offset 0x4000_0000))";

pub(super) const FAR_SLOT_OFFSETS: Change = Change {
    reason: "an access far above a stack slot overflows the displacement, and lowering panics",
    series: until(137),
    role: Role::Alone {
        title: "x64, aarch64: do not fold a far offset into a stack slot's address",
        tests: &["far_above_slot"],
        needed_by: &["amode_imm_reg", "to_amode_add", "memory"],
    },
    edits: &[
        Edit::after("isa/x64/inst.isle", "(to_amode flags (stack_addr _ slot offset1) offset2)", NEAR_SLOT),
        Edit::after("isa/aarch64/inst.isle", "(amode ty (stack_addr _ slot offset1) offset2)", NEAR_SLOT),
    ],
};

pub(super) const MERGED_LOADS: Change = Change {
    reason: "a load that merges into another instruction gets the same address as a plain load",
    series: EVERY,
    role: Role::Alone {
        title: "x64: match the address of a merged load in ISLE",
        tests: &["merged_load_keeps_offset", "merged_load_of_*"],
        needed_by: &["amode_imm_reg", "to_amode_add"],
    },
    edits: &[
        Edit::replace(
            "isa/x64/lower/isle.rs",
            "self.lower_ctx.sink_inst(load.inst);
        let addr = lower_to_amode(self.lower_ctx, load.addr_input, load.offset);
        SyntheticAmode::Real(addr)",
            "let InsnInput { insn, input } = load.addr_input;
        let flags = self.lower_ctx.memflags(insn).expect(\"a load has flags\");
        let address = self.lower_ctx.input_as_value(insn, input);
        // Until this load is sunk, no earlier one can be. So a chain of loads
        // cannot recurse through its addresses.
        let amode =
            generated_code::constructor_to_amode(self, flags.into(), address, load.offset.into());
        self.lower_ctx.sink_inst(load.inst);
        amode",
        ),
        // Such an address may now be a stack slot's, at any offset, and SSE faults on an unaligned operand.
        Edit::replace(
            "isa/x64/inst/args.rs",
            "&SyntheticAmode::IncomingArg { .. }
            | SyntheticAmode::SlotOffset { .. }
            | SyntheticAmode::ConstantOffset { .. } => true,",
            "SyntheticAmode::SlotOffset { .. } => false,
            SyntheticAmode::IncomingArg { .. } | SyntheticAmode::ConstantOffset { .. } => true,",
        ),
        Edit::replace("isa/x64/lower/isle.rs", "is_mergeable_load, lower_to_amode};", "is_mergeable_load};"),
        // Nothing calls these any more.
        Edit::remove("isa/x64/lower.rs", "fn lower_to_amode("),
        Edit::remove("isa/x64/lower.rs", "fn matches_small_constant_shift("),
        Edit::remove("isa/x64/lower.rs", "fn matches_input("),
        Edit::remove("isa/x64/lower.rs", "fn input_to_imm("),
        Edit::remove("isa/x64/lower.rs", "fn put_input_in_reg("),
        Edit::remove("isa/x64/lower.rs", "fn put_input_in_regs("),
        Edit::replace("machinst/lower.rs", "[Lower::get_input_as_", "[Lower::get_value_as_"),
        Edit::remove("machinst/lower.rs", "pub fn get_input_as_source_or_const("),
        Edit::remove("machinst/lower.rs", "pub fn put_input_in_regs("),
    ],
};
