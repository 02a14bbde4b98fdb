//! What the folds of loads and stores need from Cranelift.

use shiftfold_overlay::{Change, Edit};

pub(super) const MOVBE: Change = Change {
    reason: "the emitter checks that the target has each instruction's CPU feature",
    edits: &[Edit::before(
        "isa/x64/inst/mod.rs",
        "fn cmpxchg16b(&self) -> bool {",
        "fn movbe(&self) -> bool {\n        self.isa_flags.has_movbe()\n    }\n\n    ",
    )],
};
