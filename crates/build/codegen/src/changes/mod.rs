//! Real changes to cranelift-codegen, which upstream could take: hooks, and fixes to its rules.

mod bit_tests;
mod memory;

use shiftfold_overlay::Change;

pub(crate) const ALL: &[Change] = &[bit_tests::WIDE_INDEX, memory::MOVBE];
