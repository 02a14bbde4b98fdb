//! Which e-classes the input function uses more than once.
//!
//! Extraction prices a shared operand as if it were private, so a rule that rebuilds an operand must
//! ask. The answer is an estimate and decides profit only.

use crate::entity::SecondaryMap;
use crate::ir::{Function, Value};

pub(crate) struct Sharing {
    uses: SecondaryMap<Value, u8>,
}

impl Sharing {
    /// Counts uses before the mid-end has rewritten any.
    pub(crate) fn new(func: &Function) -> Self {
        let mut uses = SecondaryMap::<Value, u8>::new();
        uses.resize(func.dfg.num_values());
        for block in func.layout.blocks() {
            for inst in func.layout.block_insts(block) {
                func.dfg.inst_values(inst).for_each(|value| uses[value] = uses[value].saturating_add(1));
            }
        }
        Self { uses }
    }

    /// The users of `original` now use `class`.
    #[inline]
    pub(crate) fn replace(&mut self, original: Value, class: Value) {
        if !self.is_private(original) {
            self.uses[class] = u8::MAX;
        }
    }

    #[inline]
    pub(crate) fn is_private(&self, class: Value) -> bool {
        self.uses[class] <= 1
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
