//! Fixes to the x86-64 back end.

use super::fix;
use shiftfold_overlay::{Change, EVERY, Edit, until};

pub(super) const PRESERVE_ALL: Change = Change {
    reason: "stack checks and probes use registers that a `preserve_all` function has not saved yet",
    series: until(137),
    role: fix("x64: keep every register across the stack checks of preserve_all", &["preserving_*"]),
    edits: &[
        Edit::after(
            "machinst/abi.rs",
            "fn gen_probestack(insts: &mut SmallInstVec<Self::I>, frame_size: u32);",
            "

    /// Makes `insts[start..]`, which check and probe the stack, change no
    /// register that a caller may have a value in.
    fn preserve_around_stack_checks(_insts: &mut SmallInstVec<Self::I>, _start: usize) {}",
        ),
        Edit::before(
            "machinst/abi.rs",
            "if let Some((reg, stack_limit_load)) = &self.stack_limit {",
            "let checks_start = insts.len();\n            ",
        ),
        Edit::replace(
            "machinst/abi.rs",
            "        }\n\n        // Save clobbered registers.",
            "
            if self.call_conv == isa::CallConv::PreserveAll && insts.len() > checks_start {
                M::preserve_around_stack_checks(&mut insts, checks_start);
            }
        }\n\n        // Save clobbered registers.",
        ),
        Edit::before(
            "isa/x64/abi.rs",
            "fn gen_inline_probestack(",
            "fn preserve_around_stack_checks(insts: &mut SmallInstVec<Self::I>, start: usize) {
        // The limit is in r10, a probe loop's end in r11, and an outline
        // probe's size in rax. A fourth push keeps that call aligned.
        for reg in [Gpr::R10, Gpr::R11, Gpr::RAX, Gpr::RAX] {
            let inst = asm::inst::pushq_o::new(reg).into();
            insts.insert(start, Inst::External { inst });
            let inst = asm::inst::popq_o::new(Writable::from_reg(reg)).into();
            insts.push(Inst::External { inst });
        }
    }\n\n    ",
        ),
    ],
};

pub(super) const STACK_SWITCH_MAPS: Change = Change {
    reason: "the stack map of a `stack_switch` was dropped, so a collector missed the suspended frame's references",
    series: until(136),
    role: fix("x64: emit the stack map of a stack switch", &["mapped_stack_switch"]),
    edits: &[
        Edit::after(
            "isa/x64/inst/mod.rs",
            "fn is_safepoint(&self) -> bool {\n        match self {",
            "\n            Inst::StackSwitchBasic { .. } => true,",
        ),
        // Each instruction of the sequence clears the state's map, so it is taken first.
        Edit::before(
            "isa/x64/inst/emit.rs",
            "let (tmp1, tmp2) = {",
            "let stack_map = state.take_stack_map();\n\n            ",
        ),
        Edit::after(
            "isa/x64/inst/emit.rs",
            "sink.bind_label(resume, state.ctrl_plane_mut());",
            "
            if let Some(stack_map) = stack_map {
                let resumes_at = sink.cur_offset();
                sink.push_user_stack_map(state, resumes_at, stack_map);
            }",
        ),
    ],
};

pub(super) const SMALL_CONSTANTS: Change = Change {
    reason: "a vector constant of 64 bits or fewer was loaded as 128, which can read past the end of the code",
    series: EVERY,
    role: fix("x64: load only the bytes of a small vector constant", &["small_constant_*"]),
    edits: &[Edit::append(
        "isa/x64/lower.isle",
        ";; A small vector's constant has only its own bytes in the pool.
(rule 10 (lower (vconst (ty_64 _) bytes))
      (x64_xmm_load_const $F64 (const_to_vconst bytes)))
(rule 11 (lower (vconst (ty_32 _) bytes))
      (x64_xmm_load_const $F32 (const_to_vconst bytes)))
(rule 12 (lower (vconst (ty_16 _) bytes))
      (x64_pinsrw (xmm_uninit_value) (const_to_synthetic_amode (const_to_vconst bytes)) 0))",
    )],
};
