//! Changes to a whole function that no ISLE rule can make.

pub(crate) mod branch_loads;
pub(crate) mod edges;
pub(crate) mod guard_chains;
pub(crate) mod hoisting;
pub(crate) mod inner_loops;
pub(crate) mod loop_groups;
pub(crate) mod loop_tails;
pub(crate) mod loop_turns;
pub(crate) mod memory;
pub(crate) mod range_branches;
pub(crate) mod slot_alignment;
pub(crate) mod spill_slots;
pub(crate) mod state;
#[cfg_attr(feature = "tooling", path = "../tooling/switch.rs")]
pub(crate) mod switch;
pub(crate) mod threading;
pub(crate) mod tidy;
