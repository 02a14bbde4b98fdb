//! Lets several lowering rules share one machine instruction.

use shiftfold_overlay::{Change, EVERY, Edit, Role, since};

const LOWER: &str = "machinst/lower.rs";

pub(super) const HOOK: Change = Change {
    reason: "one `neg` serves every shift by an amount, one multiply both halves of a product, and one `add` a sum and its test",
    series: EVERY,
    role: Role::Supports(&["lowering"]),
    edits: &[
        Edit::replace(
            LOWER,
            "    ir_insts: Vec<I>,",
            "    pub(crate) ir_insts: Vec<I>,

    /// What rules know and share beyond the tree that they match.
    pub(crate) state: crate::analysis::lowering::State<I>,",
        ),
        Edit::after(LOWER, "ir_insts: vec![],", "\n            state: crate::analysis::lowering::State::new(),"),
        Edit::before(
            LOWER,
            "if must_lower || value_needed {",
            "// A shared instruction reads its operands here, though those uses were
            // counted further down, and it needs this instruction to be lowered.
            // So no definition that was made in between may stand in.
            if self.state.shared_insts.has(inst) {
                self.opportunistic_defs.clear();
            }\n\n            ",
        )
        .only(since(136)),
        Edit::before(
            LOWER,
            "let start = self.vcode.vcode.num_insts();",
            "if let Some(shared) = self.state.shared_insts.take(inst) {
                self.emit(shared);
                self.state.late_results.withdraw();
            }\n\n            ",
        ),
        Edit::before(LOWER, "value_lowered_uses: SecondaryMap<Value, u32>,", "pub(crate) "),
        Edit::replace(
            LOWER,
            "let temp_regs = match backend.lower(self, inst) {",
            "let late = self.state.late_results.take(self.f, inst, &self.value_lowered_uses);
                let temp_regs = match late.or_else(|| backend.lower(self, inst)) {",
        ),
    ],
};
