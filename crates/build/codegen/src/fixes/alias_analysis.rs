//! Fixes to the loads and stores that alias analysis removes.

use super::fix;
use shiftfold_overlay::{Change, EVERY, Edit, since, until};

const ANALYSIS: &str = "alias_analysis.rs";

pub(super) const LOST_STORES: Change = Change {
    reason: "a store was taken for dead though a path that never returns could see it",
    series: EVERY,
    role: fix("cranelift: keep a store that an endless path can see", &["seen_*", "unseen_*"]),
    edits: &[
        Edit::before(
            ANALYSIS,
            "// The last store is only dead if all paths out of the",
            "&& crate::analysis::dead_stores::is_overwritten_unseen(func, last_store, inst)\n                        ",
        ),
        // Removing a store, or making a trap of a branch, can give a store a new observer, which failed an assertion. The
        // walk above reads the function as it is then, so nothing rests on having found every observer beforehand.
        Edit::replace_through(
            ANALYSIS,
            "let observed_stores_len = self.observed_stores.len();",
            "found a new one\",\n        );",
            "state.update(func, inst, &mut self.observed_stores);",
        )
        .only(until(135)),
        Edit::replace_through(
            ANALYSIS,
            "// `compute_observed_stores` walks the whole function up front",
            "state.stores.update(func, inst);",
            "state.stores.update(func, inst);",
        )
        .only(since(136)),
    ],
};

pub(super) const ATOMICS: Change = Change {
    reason: "an atomic access could be removed as redundant, though it orders other accesses",
    series: until(137),
    role: fix("cranelift: never remove an atomic access", &["repeated_atomic_*"]),
    edits: &[Edit::after(
        ANALYSIS,
        "if let Some((address, offset, ty)) = inst_addr_offset_type(func, inst)",
        "\n            .filter(|_| !has_memory_fence_semantics(func.dfg.insts[inst].opcode()))",
    )],
};
