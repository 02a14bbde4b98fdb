//! Changes to a whole function that no ISLE rule can make.

pub(crate) mod memory;
pub(crate) mod slot_alignment;
#[cfg_attr(feature = "tooling", path = "../tooling/switch.rs")]
pub(crate) mod switch;
