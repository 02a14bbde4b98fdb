//! Fixes to the RISC-V back end.

use super::fix;
use shiftfold_overlay::{Change, EVERY, Edit, since, until};

const EMIT: &str = "isa/riscv64/inst/emit.rs";

pub(super) const PROBES: Change = Change {
    reason: "the probe loop began at the far end and missed the nearest page, and probes changed t3 in `preserve_all`",
    series: until(138),
    role: fix("riscv64: probe each page in order, in scratch registers", &["probed_*"]),
    edits: &[
        Edit::replace(
            "isa/riscv64/abi.rs",
            "_call_conv: isa::CallConv,\n        frame_size: u32,",
            "call_conv: isa::CallConv,\n        frame_size: u32,",
        )
        .only(until(137)),
        Edit::replace(
            "isa/riscv64/abi.rs",
            "let tmp = Writable::from_reg(x_reg(28)); // t3",
            "let tmp = match call_conv {
            isa::CallConv::PreserveAll => writable_spilltmp_reg2(),
            _ => Writable::from_reg(x_reg(28)), // t3
        };",
        )
        .only(until(137)),
        Edit::replace_through(
            EMIT,
            "tmp: guard_size_tmp,",
            "sink.bind_label(label_done, &mut state.ctrl_plane);",
            "tmp: bytes,
            } => {
                let (sp, bottom) = (writable_stack_reg(), writable_spilltmp_reg());
                let total = u64::from(guard_size) * u64::from(probe_count);
                let from_sp = |alu_op, rd| Inst::AluRRR {
                    alu_op,
                    rd,
                    rs1: stack_reg(),
                    rs2: bytes.to_reg(),
                };
                let mut setup = Inst::load_constant_u64(bytes, total);
                setup.push(from_sp(AluOPRRR::Sub, bottom));
                setup.extend(Inst::load_constant_u64(bytes, guard_size.into()));
                setup.iter().for_each(|i| i.emit(sink, emit_info, state));

                // Walk the stack pointer down a page at a time, then put it back.
                let next_page = sink.get_label();
                sink.bind_label(next_page, &mut state.ctrl_plane);
                let touch = Inst::Store {
                    to: AMode::RegOffset(stack_reg(), 0),
                    op: StoreOP::Sb,
                    flags: MemFlagsData::new(),
                    src: zero_reg(),
                };
                let repeat = Inst::CondBr {
                    taken: CondBrTarget::Label(next_page),
                    not_taken: CondBrTarget::Fallthrough,
                    kind: IntegerCompare {
                        kind: IntCC::NotEqual,
                        rs1: stack_reg(),
                        rs2: bottom.to_reg(),
                    },
                };
                [from_sp(AluOPRRR::Sub, sp), touch, repeat]
                    .into_iter()
                    .chain(Inst::load_constant_u64(bytes, total))
                    .chain([from_sp(AluOPRRR::Add, sp)])
                    .for_each(|i| i.emit(sink, emit_info, state));",
        ),
    ],
};

pub(super) const FAR_STACK_LIMIT: Change = Change {
    reason: "a large offset was built in the register that held its base, when the stack limit was loaded",
    series: until(138),
    role: fix("riscv64: load a stack limit from a large offset", &["far_limit_riscv64"]),
    edits: &[Edit::replace_through(
        EMIT,
        "let mut insts = Inst::load_constant_u64(rd, offset as u64);",
        "rs1: rd.to_reg(),",
        "let addend = [rd, writable_spilltmp_reg(), writable_spilltmp_reg2()]
                            .into_iter()
                            .find(|reg| reg.to_reg() != rs)
                            .unwrap();
                        let mut insts = Inst::load_constant_u64(addend, offset as u64);
                        insts.push(Inst::AluRRR {
                            alu_op: AluOPRRR::Add,
                            rd,
                            rs1: addend.to_reg(),",
    )],
};

pub(super) const SWIZZLE: Change = Change {
    reason: "`vrgather.vx` reads the whole register, and so the bits above an i8 index",
    series: until(137),
    role: fix("riscv64: extend the splatted index of a swizzle", &["swizzle_by_splat"]),
    edits: &[Edit::replace("isa/riscv64/lower.isle", "(rv_vrgather_vx x y ", "(rv_vrgather_vx x (zext y) ")],
};

pub(super) const VECTOR_GUARD: Change = Change {
    reason: "a Spectre guard of vectors used `vandn`, which is illegal without Zvbb",
    series: since(137),
    role: fix("riscv64: guard vectors without Zvbb", &[]),
    edits: &[Edit::replace("isa/riscv64/lower.isle", "(rv_vandn_vx y mask ", "(rv_vand_vx y (rv_not mask) ")],
};

pub(super) const WIDE_BIT_INDEX: Change = Change {
    reason: "the rules for single bits panic on an i128 amount, which takes two registers",
    series: EVERY,
    role: fix("riscv64: fix a panic on an i128 bit index", &["wide_bit_index"]),
    edits: &[Edit::append(
        "isa/riscv64/lower.isle",
        ";; The rules for `Zbs` want an amount in one register, so these come before them.
(decl pure partial has_wide_amount (Value) Unit)
(rule (has_wide_amount (ushr _ _ (value_type $I128))) (unit))
(rule (has_wide_amount (sshr _ _ (value_type $I128))) (unit))
(rule (has_wide_amount (ishl _ _ (value_type $I128))) (unit))
(rule (has_wide_amount (bnot _ (ishl _ _ (value_type $I128)))) (unit))

(decl pure partial either_has_wide_amount (Value Value) Unit)
(rule 1 (either_has_wide_amount x _) (if (has_wide_amount x)) (unit))
(rule 0 (either_has_wide_amount _ y) (if (has_wide_amount y)) (unit))

(rule 30 (lower (band (fits_in_64 (ty_int _)) x y))
  (if-let true (has_zbs))
  (if (either_has_wide_amount x y))
  (rv_and x y))
(rule 30 (lower (bor (fits_in_64 (ty_int _)) x y))
  (if-let true (has_zbs))
  (if (either_has_wide_amount x y))
  (rv_or x y))
(rule 30 (lower (bxor (fits_in_64 (ty_int _)) x y))
  (if-let true (has_zbs))
  (if (either_has_wide_amount x y))
  (rv_xor x y))",
    )],
};
