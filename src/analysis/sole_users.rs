//! Whether folding a value into an instruction makes the value's own instruction go away.

use crate::analysis::uses::Uses;
use crate::ir::{Function, Inst, Value};
use core::cell::OnceCell;

/// No rule looks further below the instruction that it lowers.
const LONGEST_CHAIN: usize = 12;

#[derive(Clone, Copy, Default, PartialEq)]
enum Users {
    #[default]
    None,
    One(Inst),
    Several,
}

/// The users of one function's values, found on the first question.
#[derive(Default)]
pub(crate) struct SoleUsers(OnceCell<Uses<Users>>);

impl SoleUsers {
    /// Whether `value` is computed in the block of `root`, for `root` alone. A value from another block may have been
    /// hoisted out of a loop, and folding it would put its work back in.
    pub(crate) fn feeds_only(&self, func: &Function, mut value: Value, root: Inst) -> bool {
        let block = func.dfg.value_def(value).inst().and_then(|inst| func.layout.inst_block(inst));
        if block != func.layout.inst_block(root) {
            return false;
        }
        let users = self.0.get_or_init(|| find_users(func));
        for _ in 0..LONGEST_CHAIN {
            let Users::One(user) = users[value].note else { break };
            if user == root {
                return true;
            }
            let &[result] = func.dfg.inst_results(user) else { break };
            value = result;
        }
        false
    }

    pub(crate) fn has_several(&self, func: &Function, value: Value) -> bool {
        self.0.get_or_init(|| find_users(func))[value].note == Users::Several
    }
}

fn find_users(func: &Function) -> Uses<Users> {
    Uses::of(func, |users, user, _| {
        *users = if [Users::None, Users::One(user)].contains(users) { Users::One(user) } else { Users::Several };
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cursor::{Cursor, FuncCursor};
    use crate::ir::{InstBuilder, types::I32};

    /// `build` gets an argument, and returns a value and the result of the root.
    fn feeds_only(build: impl FnOnce(&mut FuncCursor, Value) -> (Value, Value)) -> bool {
        let mut func = Function::new();
        let block = func.dfg.make_block();
        let argument = func.dfg.append_block_param(block, I32);
        let mut cursor = FuncCursor::new(&mut func);
        cursor.insert_block(block);
        let (value, root) = build(&mut cursor, argument);
        SoleUsers::default().feeds_only(&func, value, func.dfg.value_def(root).unwrap_inst())
    }

    #[test]
    fn uses_of_the_root_do_not_count() {
        assert!(feeds_only(|at, x| {
            let value = at.ins().bnot(x);
            let between = at.ins().iadd(value, value);
            let root = at.ins().ineg(between);
            at.ins().ineg(root);
            at.ins().bnot(root);
            (value, root)
        }));
    }

    #[test]
    fn a_second_user_on_the_way_counts() {
        assert!(!feeds_only(|at, x| {
            let value = at.ins().bnot(x);
            let between = at.ins().ineg(value);
            at.ins().return_(&[between]);
            (value, at.ins().bnot(between))
        }));
    }

    #[test]
    fn a_value_of_another_block_stays() {
        assert!(!feeds_only(|at, x| {
            let value = at.ins().bnot(x);
            let next = at.func.dfg.make_block();
            at.ins().jump(next, &[]);
            at.insert_block(next);
            (value, at.ins().ineg(value))
        }));
    }
}
