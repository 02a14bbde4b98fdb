//! Fixes to indirect branches that fault on AArch64 with `use_bti`.

use super::fix;
use shiftfold_overlay::{Change, Edit, until};

pub(super) const TAIL_CALLS: Change = Change {
    reason: "a signed `tail` function had no landing pad, and an indirect tail call was no call to the pad",
    series: until(137),
    role: fix("aarch64: make the tail convention work with BTI", &["guarded_tail_*"]),
    edits: &[
        Edit::before(
            "isa/aarch64/abi.rs",
            "insts.push(Inst::Paci { key });",
            "// Only signing with the stack pointer doubles as a landing pad.
                if !matches!(key, APIKey::ASP | APIKey::BSP) && isa_flags.use_bti() {
                    let targets = BranchTargetType::C;
                    insts.push(Inst::Bti { targets });
                }
                ",
        ),
        Edit::replace(
            "isa/aarch64/inst/emit.rs",
            "Inst::IndirectBr {\n                    rn: info.dest,",
            "// A jump lands on `bti c` only if it goes through x16 or x17.
                let mut callee = info.dest;
                if emit_info.isa_flags.use_bti() {
                    let x16 = writable_spilltmp_reg();
                    Inst::gen_move(x16, callee, I64).emit(sink, emit_info, state);
                    callee = x16.to_reg();
                }
                Inst::IndirectBr {\n                    rn: callee,",
        ),
    ],
};

pub(super) const BLOCKS: Change = Change {
    reason: "a jump table's default and an exception handler are reached indirectly, and had no landing pad",
    series: until(137),
    role: fix("aarch64: give every indirectly reached block a landing pad", &["guarded_default", "guarded_handler"]),
    edits: &[
        Edit::replace("inst_predicates.rs", "default_block().block(pool), false", "default_block().block(pool), true"),
        Edit::replace_through(
            "inst_predicates.rs",
            "for dest in exdata.all_branches() {",
            "false);",
            "// The unwinder jumps to all but the last, which is the return.
                for (index, dest) in exdata.all_branches().iter().enumerate() {
                    let is_handler = index + 1 < exdata.all_branches().len();
                    visit(inst, dest.block(pool), is_handler);",
        ),
    ],
};
