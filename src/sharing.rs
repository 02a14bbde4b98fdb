//! Which e-classes the input function uses more than once.
//!
//! Extraction prices a shared operand as if it were private, so a rule that rebuilds an operand must
//! ask. The answer is an estimate and decides profit only.

use crate::entity::EntitySet;
use crate::ir::{Function, Value};

pub(crate) struct Sharing {
    shared: EntitySet<Value>,
}

impl Sharing {
    /// Counts uses before the mid-end has rewritten any.
    pub(crate) fn new(func: &Function) -> Self {
        let mut used = EntitySet::with_capacity(func.dfg.num_values());
        let mut shared = EntitySet::with_capacity(func.dfg.num_values());
        for inst in func.layout.blocks().flat_map(|block| func.layout.block_insts(block)) {
            for value in func.dfg.inst_values(inst) {
                if !used.insert(value) {
                    shared.insert(value);
                }
            }
        }
        Self { shared }
    }

    /// The users of `original` now use `class`.
    pub(crate) fn replace(&mut self, original: Value, class: Value) {
        if self.shared.contains(original) {
            self.shared.insert(class);
        }
    }

    pub(crate) fn is_private(&self, class: Value) -> bool {
        !self.shared.contains(class)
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
