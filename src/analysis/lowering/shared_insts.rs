//! Machine instructions that serve several CLIF instructions.
//!
//! Lowering runs backward. So a rule can hand an instruction to a place that dominates it, and is
//! lowered later.

use crate::FxHashMap;
use crate::ir::Inst;
use crate::machinst::{Reg, ValueRegs};

pub(crate) struct SharedInsts<I>(FxHashMap<Inst, (I, ValueRegs<Reg>)>);

impl<I> SharedInsts<I> {
    pub(super) fn new() -> Self {
        Self(FxHashMap::default())
    }

    /// Holds `inst`, which defines `results`, until `place` is lowered. If `place` has an instruction
    /// already, that one computes the same, and its results are returned.
    pub(crate) fn share(&mut self, place: Inst, inst: I, results: ValueRegs<Reg>) -> ValueRegs<Reg> {
        self.0.entry(place).or_insert((inst, results)).1
    }

    /// Whether an instruction waits for `place`.
    #[inline]
    pub(crate) fn has(&self, place: Inst) -> bool {
        !self.0.is_empty() && self.0.contains_key(&place)
    }

    /// The instruction to emit at `place`.
    #[inline]
    pub(crate) fn take(&mut self, place: Inst) -> Option<I> {
        if self.has(place) { self.0.remove(&place).map(|(inst, _)| inst) } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use regalloc2::{RegClass, VReg};

    #[test]
    fn the_first_instruction_for_a_place_serves_all() {
        let [a, b] = [500, 501].map(|index| ValueRegs::one(VReg::new(index, RegClass::Int).into()));
        let [place, elsewhere] = [0, 1].map(Inst::from_u32);
        let mut shared = SharedInsts::new();
        assert_eq!([shared.share(place, 'a', a), shared.share(place, 'b', b)], [a, a]);
        assert_eq!([elsewhere, place, place].map(|inst| shared.take(inst)), [None, Some('a'), None]);
    }
}
