//! How the input function uses each e-class.
//!
//! Extraction prices a shared operand as if it were private, so a rule that rebuilds an operand must
//! ask. The answer is an estimate and decides profit only.
//!
//! The function falls into trees: an instruction, and below it the values that have one use. A rule may look through
//! a shared value into another tree, and all that it finds there stays alive.

use crate::analysis::uses::Uses;
use crate::entity::packed_option::{PackedOption, ReservedValue};
use crate::entity::{EntityRef, SecondaryMap};
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{Block, Function, Inst, Opcode, Value};

pub(crate) struct Sharing {
    uses: Uses<Users>,
    /// The root of the tree that is being optimized.
    tree: PackedOption<Inst>,
    /// The result of the instruction that is being optimized.
    result: Option<Value>,
    /// The values from this one on were built for that instruction.
    first_new: usize,
}

#[derive(Clone, Copy, Default)]
struct Users {
    /// Not all of them end in reductions.
    whole: bool,
    /// That of one of them.
    tree: PackedOption<Inst>,
}

/// For a pure instruction, given whether its own result is read whole.
fn reads_whole(func: &Function, inst: Inst, is_read_whole: bool) -> bool {
    use Opcode::*;
    match func.dfg.insts[inst].opcode() {
        Ireduce => false,
        Iadd | Isub | Imul | Ineg | Band | Bor | Bxor | Bnot => is_read_whole,
        _ => true,
    }
}

impl Sharing {
    /// Counts live uses before the mid-end has rewritten any. In `postorder` a value's users come first.
    pub(crate) fn new(func: &Function, postorder: &[Block]) -> Self {
        let first_new = func.dfg.num_values();
        let mut sharing = Self { uses: Uses::new(func), tree: None.into(), result: None, first_new };
        for &block in postorder {
            for inst in func.layout.block_insts(block).rev() {
                let result = if let &[only] = func.dfg.inst_results(inst) { Some(sharing.uses[only]) } else { None };
                let is_pure = is_pure_for_egraph(func, inst);
                if is_pure && result.is_some_and(|it| it.count == 0) {
                    continue;
                }
                let whole = result.filter(|_| is_pure).is_none_or(|it| reads_whole(func, inst, it.note.whole));
                let tree = result.filter(|it| it.count == 1).map_or(inst.into(), |it| it.note.tree);
                sharing.uses.add(func, inst, |users, _| *users = Users { whole: users.whole | whole, tree });
            }
        }
        sharing
    }

    /// The mid-end is done with one instruction, and goes on to `inst`. `classes` has what each value has become.
    pub(crate) fn go_on_to(&mut self, func: &Function, inst: Inst, classes: &SecondaryMap<Value, Value>) {
        for built in self.first_new..func.dfg.num_values() {
            self.uses[Value::new(built)].note.tree = self.tree;
        }
        if let Some(original) = self.result.filter(|&result| self.uses[result].count > 1) {
            let (class, whole) = (classes[original], self.uses[original].note.whole);
            if !class.is_reserved_value() {
                self.uses[class].count = u32::MAX;
                self.uses[class].note.whole |= whole;
            }
        }
        self.first_new = func.dfg.num_values();
        let results = func.dfg.inst_results(inst);
        self.result = results.first().copied();
        self.tree = match *results {
            [result] if self.uses[result].count == 1 => self.uses[result].note.tree,
            _ => inst.into(),
        };
    }

    /// Whether `class` is computed only for the tree that is being optimized.
    #[inline]
    pub(crate) fn is_private(&self, class: Value) -> bool {
        let used = self.uses[class];
        used.count <= 1 && (used.note.tree == self.tree || used.note.tree.is_none())
    }

    /// Whether `class` is computed at its full width whatever becomes of its reductions.
    pub(crate) fn is_needed_whole(&self, class: Value) -> bool {
        !self.is_private(class) && self.uses[class].note.whole
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cursor::{Cursor, FuncCursor};
    use crate::ir::{InstBuilder, types::I32};

    #[test]
    fn what_lies_below_a_shared_value_is_private_only_to_that() {
        let mut func = Function::new();
        let block = func.dfg.make_block();
        let x = func.dfg.append_block_param(block, I32);
        let mut cursor = FuncCursor::new(&mut func);
        cursor.insert_block(block);
        let below = cursor.ins().bnot(x);
        let shared = cursor.ins().ineg(below);
        let once = cursor.ins().iadd(shared, x);
        let root = cursor.ins().bnot(once);
        cursor.ins().return_(&[root, shared]);
        let [shared_inst, root_inst] = [shared, root].map(|value| func.dfg.value_def(value).unwrap_inst());

        let (mut sharing, mut classes) = (Sharing::new(&func, &[block]), SecondaryMap::with_default(x));
        sharing.go_on_to(&func, shared_inst, &classes);
        let built = FuncCursor::new(&mut func).at_inst(shared_inst).ins().bswap(x);
        assert!(sharing.is_private(below) && sharing.is_private(built));

        classes[shared] = func.dfg.union(shared, built);
        sharing.go_on_to(&func, root_inst, &classes);
        assert!(sharing.is_private(once));
        assert!([below, built, shared, classes[shared]].iter().all(|&value| !sharing.is_private(value)));
    }
}
