//! Real changes to cranelift-codegen, which upstream could take: hooks, and fixes to its rules.

mod memory;

use shiftfold_overlay::Change;

pub(crate) const ALL: &[Change] = &[memory::MOVBE];
