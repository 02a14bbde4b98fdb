//! Fits an older reader and interpreter to a series that lacks its own. Only the tools use them.

use shiftfold_overlay::{Change, Edit, Role, since};

pub const READER: &[Change] = &[Change {
    reason: "a stack limit now says what happens at it",
    series: since(139),
    role: Role::Plumbing,
    edits: &[
        Edit::replace("parser.rs", "stack_limit.is_some()", "stack_limit.limit().is_some()"),
        Edit::replace("parser.rs", "stack_limit = Some(limit)", "stack_limit = ir::StackLimit::Trap { limit }"),
    ],
}];

pub const INTERPRETER: &[Change] = &[Change {
    reason: "an instruction is new, and only an embedder's signal handler gives it a meaning",
    series: since(138),
    role: Role::Plumbing,
    edits: &[Edit::before(
        "step.rs",
        "Opcode::StackSwitch =>",
        "Opcode::InterruptPoll => unimplemented!(\"interrupt_poll\"), ",
    )],
}];
