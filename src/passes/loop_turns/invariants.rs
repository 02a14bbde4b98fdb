//! Hoists `x op constant` out of a loop that has no other use for `x`.
//!
//! Elaboration repeats it in each block that uses it, to spare a register. Here it spares none.

use crate::Context;
use crate::analysis::classes::constant;
use crate::ir::{Block, Function, Inst, InstructionData, Opcode, Value};
use crate::passes::edges::Renaming;
use crate::passes::inner_loops::block_of;
use crate::passes::switch::applies;

/// `insts` are the loop's, and `before` dominates it. Returns whether anything changed.
pub(super) fn hoist(ctx: &mut Context, insts: &[Inst], before: Block) -> bool {
    let Context { func, domtree, .. } = ctx;
    let mut changed = false;
    for &inst in insts {
        let Some((x, bits)) = with_constant(func, inst) else { continue };
        let dfg = &func.dfg;
        let users = |value| insts.iter().filter(move |&&user| dfg.inst_values(user).any(|it| it == value));
        let is_idle = block_of(func, x).is_some_and(|block| domtree.block_dominates(block, before))
            && users(x).all(|&user| user == inst || func.layout.inst_block(user) == Some(before))
            && users(func.dfg.first_result(inst)).all(|&user| !may_absorb(func, user));
        if is_idle && applies!("repeated_invariant_is_hoisted") {
            let branch = func.layout.last_inst(before).expect("a block ends in a branch");
            let mut renaming = Renaming::default();
            let copy = renaming.copy(func, func.dfg.value_def(bits).unwrap_inst());
            func.dfg.map_inst_values(inst, |value| renaming.get(value));
            func.layout.remove_inst(inst);
            [copy, inst].into_iter().for_each(|moved| func.layout.insert_inst(moved, branch));
            changed = true;
        }
    }
    changed
}

/// The variable and the constant operand of an instruction that elaboration repeats.
fn with_constant(func: &Function, inst: Inst) -> Option<(Value, Value)> {
    use Opcode::*;
    let InstructionData::Binary { opcode: Iadd | Isub | Band | Bor | Bxor, args: [x, y] } = func.dfg.insts[inst] else {
        return None;
    };
    [(x, y), (y, x)].into_iter().find(|&(_, bits)| constant(&func.dfg, bits).is_some())
}

/// An address, a `lea` or a `test` may take the constant at no cost.
fn may_absorb(func: &Function, user: Inst) -> bool {
    let opcode = func.dfg.insts[user].opcode();
    opcode.can_load() || opcode.can_store() || matches!(opcode, Opcode::Iadd | Opcode::Brif | Opcode::Select)
}
