//! Fixes to stack frames, on every back end.

use super::fix;
use shiftfold_overlay::{Change, EVERY, Edit, until};

const ABI: &str = "machinst/abi.rs";

pub(super) const SLOT_ALIGNMENT: Change = Change {
    reason: "a stack slot could be aligned only within its frame, which is itself aligned to 16 bytes at most",
    series: EVERY,
    role: fix("cranelift: align stack slots beyond the stack's alignment", &["aligned_slot_*"]),
    edits: &[
        Edit::before(
            "context.rs",
            "if isa.flags().enable_nan_canonicalization() {",
            "crate::passes::slot_alignment::align_large_slots(&mut self.func, isa);\n\n        ",
        ),
        Edit::before(
            ABI,
            "debug_assert!(data.align_shift < 32);",
            r#"if u32::from(data.align_shift) > M::stack_align(call_conv).ilog2() {
                return Err(CodegenError::Unsupported(format!(
                    "{stackslot} needs a fixed place in the frame, so it cannot be aligned to \
                     more than the stack's {} bytes",
                    M::stack_align(call_conv)
                )));
            }
            "#,
        )
        .only(until(137)),
    ],
};

pub(super) const NEGATIVE_OFFSETS: Change = Change {
    reason: "a negative offset from a stack slot was read as unsigned: 4 GiB off on RISC-V, and a panic elsewhere",
    series: until(137),
    role: fix("cranelift: allow a negative offset in stack_addr", &["before_slot"]),
    edits: &[
        Edit::replace(ABI, "slot: StackSlot,\n        offset: u32,", "slot: StackSlot,\n        offset: i32,"),
        Edit::replace("machinst/isle.rs", "u32::try_from(i32::from(offset)).unwrap();", "offset.into();"),
        Edit::replace("isa/riscv64/lower/isle.rs", "(slot, i64::from(offset) as u32,", "(slot, offset.into(),"),
    ],
};

pub(super) const HUGE_FRAMES: Change = Change {
    reason: "the size of a frame near 4 GiB wrapped to a small one, which passed the limit",
    series: until(137),
    role: fix("cranelift: refuse a frame whose size would wrap", &[]),
    edits: &[Edit::before(
        ABI,
        "let total_stacksize = self.stackslots_size + bytes",
        "if M::maximum_frame_size() < self.stackslots_size {
            return Err(CodegenError::ImplLimitExceeded);
        }\n        ",
    )],
};

pub(super) const STRUCTS_IN_TAIL_CALLS: Change = Change {
    reason: "a tail call copied its struct arguments over those that it had yet to read",
    series: until(137),
    role: fix("cranelift: refuse a tail call that passes a struct", &[]),
    edits: &[Edit::before(
        ABI,
        "let tail_args_size = sigs[sig].sized_stack_arg_space;",
        r#"if call_conv == isa::CallConv::Tail {
            let ends = f.layout.blocks().filter_map(|b| f.layout.last_inst(b));
            let passes_a_struct = ends
                .filter(|&end| f.dfg.insts[end].opcode().is_return())
                .filter_map(|end| f.dfg.call_signature(end))
                .flat_map(|callee| &f.dfg.signatures[callee].params)
                .any(|param| matches!(param.purpose, ArgumentPurpose::StructArgument(_)));
            if passes_a_struct {
                return Err(CodegenError::Unsupported(
                    "a tail call cannot pass a struct by value".into(),
                ));
            }
        }

        "#,
    )],
};
