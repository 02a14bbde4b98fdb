//! How the input function uses each e-class.
//!
//! Extraction prices a shared operand as if it were private, so a rule that rebuilds an operand must
//! ask. The answer is an estimate and decides profit only.

use crate::entity::SecondaryMap;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{Function, Inst, Opcode, Value};
use core::iter::successors;

pub(crate) struct Sharing {
    uses: SecondaryMap<Value, Uses>,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u8,
    /// Not all of them end in reductions.
    whole: bool,
}

impl Sharing {
    /// Counts uses before the mid-end has rewritten any.
    pub(crate) fn new(func: &Function) -> Self {
        let mut sharing = Self { uses: SecondaryMap::new() };
        sharing.uses.resize(func.dfg.num_values());
        // Backward, a value's users come first as a rule.
        for block in successors(func.layout.last_block(), |&block| func.layout.prev_block(block)) {
            for inst in func.layout.block_insts(block).rev() {
                let whole = sharing.reads_whole(func, inst);
                func.dfg.inst_values(inst).for_each(|value| {
                    let uses = &mut sharing.uses[value];
                    *uses = Uses { count: uses.count.saturating_add(1), whole: uses.whole | whole };
                });
            }
        }
        sharing
    }

    fn reads_whole(&self, func: &Function, inst: Inst) -> bool {
        use Opcode::*;
        let result = || self.uses[func.dfg.first_result(inst)];
        match func.dfg.insts[inst].opcode() {
            Ireduce | Iconst => false,
            Iadd | Isub | Imul | Ineg | Band | Bor | Bxor | Bnot => result().whole,
            _ => !is_pure_for_egraph(func, inst) || result().count > 0,
        }
    }

    /// Users of `original` now use `class`.
    #[inline]
    pub(crate) fn replace(&mut self, original: Value, class: Value) {
        if !self.is_private(original) {
            self.uses[class] = Uses { count: u8::MAX, whole: self.uses[class].whole | self.uses[original].whole };
        }
    }

    #[inline]
    pub(crate) fn is_private(&self, class: Value) -> bool {
        self.uses[class].count <= 1
    }

    /// Whether `class` is computed at its full width whatever becomes of its reductions.
    pub(crate) fn is_needed_whole(&self, class: Value) -> bool {
        !self.is_private(class) && self.uses[class].whole
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cursor::{Cursor, FuncCursor};
    use crate::ir::{InstBuilder, types::I32};

    #[test]
    fn a_second_use_is_seen_and_follows_the_value_into_its_class() {
        let mut func = Function::new();
        let block = func.dfg.make_block();
        let x = func.dfg.append_block_param(block, I32);
        let mut cursor = FuncCursor::new(&mut func);
        cursor.insert_block(block);
        let once = cursor.ins().bnot(x);
        let twice = cursor.ins().ineg(once);
        let sum = cursor.ins().iadd(twice, x);
        cursor.ins().return_(&[sum, twice]);

        let mut sharing = Sharing::new(&func);
        let class = func.dfg.union(twice, once);
        sharing.replace(twice, class);
        assert_eq!([once, twice, class].map(|value| sharing.is_private(value)), [true, false, false]);
    }
}
