//! Lets several lowering rules share one machine instruction.

use shiftfold_overlay::{Change, EVERY, Edit, Role};

const LOWER: &str = "machinst/lower.rs";

pub(super) const HOOK: Change = Change {
    reason: "one `neg` serves every shift by an amount, and one multiply both halves of a product",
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
        // From 0.136 on, lowering skips this line for a sum that a test for zero has computed too. No place is such a sum:
        // it is a product, or serves only as an amount.
        Edit::before(
            LOWER,
            "let start = self.vcode.vcode.num_insts();",
            "if let Some(shared) = self.state.shared_insts.take(inst) {
                self.emit(shared);
            }\n\n            ",
        ),
    ],
};
