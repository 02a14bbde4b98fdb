//! A table with the methods of a hash map, for the virtual register that each one stands for.

use alloc::vec::Vec;
use regalloc2::VReg;

pub(crate) struct RegisterAliases(Vec<Option<(VReg, VReg)>>);

impl RegisterAliases {
    pub(crate) fn new() -> Self {
        Self(Vec::new())
    }

    /// Lowering runs backward, so an early call sizes the table.
    #[inline]
    pub(crate) fn insert(&mut self, from: VReg, to: VReg) -> Option<VReg> {
        if from.vreg() >= self.0.len() {
            self.0.resize(from.vreg() + 1, None);
        }
        self.0[from.vreg()].replace((from, to)).map(|(_, old)| old)
    }

    #[inline]
    pub(crate) fn get(&self, from: &VReg) -> Option<&VReg> {
        self.0.get(from.vreg())?.as_ref().filter(|(key, _)| key == from).map(|(_, to)| to)
    }

    pub(crate) fn contains_key(&self, from: &VReg) -> bool {
        self.get(from).is_some()
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &VReg> {
        self.0.iter().flatten().map(|(from, _)| from)
    }
}
