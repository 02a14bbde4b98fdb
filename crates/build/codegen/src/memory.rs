//! What the folds of loads and stores need from Cranelift.

use shiftfold_overlay::{Change, EVERY, Edit, Role, until};

pub(super) const MOVBE: Change = Change {
    reason: "the emitter checks that the target has each instruction's CPU feature",
    series: EVERY,
    role: Role::Supports(&["x64_movbe*"]),
    edits: &[Edit::before(
        "isa/x64/inst/mod.rs",
        "fn cmpxchg16b(&self) -> bool {",
        "fn movbe(&self) -> bool {\n        self.isa_flags.has_movbe()\n    }\n\n    ",
    )],
};

pub(super) const NO_VOLATILE: Change = Change {
    reason: "what narrows or joins an access asks for a flag that later releases have",
    series: until(137),
    role: Role::Supports(&["memory", "may_narrow"]),
    edits: &[Edit::before(
        "ir/memflags.rs",
        "/// Test if the `readonly` flag is set.",
        "/// No access is volatile in this release.
    pub(crate) const fn volatile(self) -> bool {
        false
    }\n\n    ",
    )],
};

pub(super) const FOLD_ACCESSES: Change = Change {
    reason: "neither mid-end rules nor lowering can narrow or join accesses whose results have several uses",
    series: EVERY,
    role: Role::Supports(&["memory"]),
    edits: &[
        Edit::before(
            "context.rs",
            "self.egraph_pass(isa, ctrl_plane)?;",
            "crate::passes::memory::join_stores(&mut self.func, isa);\n            ",
        ),
        Edit::before(
            "context.rs",
            "}\n\n        Ok(())\n    }\n\n    /// Perform function call inlining.",
            "    if crate::passes::memory::fold_accesses(&mut self.func, isa, &self.cfg, &self.loop_analysis) {
                self.verify_if(isa)?;
            }\n        ",
        ),
    ],
};
