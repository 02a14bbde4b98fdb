//! Makes a chain of branches of a branch on and-ed or or-ed comparisons, where one outcome is rare.
//!
//! Each comparison then needs no `setcc`, and the rare outcome keeps the branches predictable. A rule cannot add a block.

use crate::Context;
use crate::analysis::classes::definition;
use crate::analysis::uses::Uses;
use crate::cursor::{Cursor, FuncCursor};
use crate::ir::{Block, BlockArg, Function, Inst, InstBuilder, InstructionData, Opcode, Value};
use crate::passes::edges;
use crate::passes::switch::applies;
use alloc::vec::Vec;
use smallvec::{SmallVec, smallvec};

const MAX_TESTS: usize = 6;

/// For after the e-graph, which has made one test of those that it can. Returns whether the function changed.
pub(crate) fn split_branches(ctx: &mut Context) -> bool {
    let func = &mut ctx.func;
    let branches = func.layout.blocks().filter_map(|block| Some((block, func.layout.last_inst(block)?)));
    let branches = Vec::from_iter(branches.filter(|&(block, branch)| joins_tests(func, block, branch).is_some()));
    if branches.is_empty() {
        return false;
    }
    let uses = Uses::of(func, |(), _, _| {});
    let changed = branches.into_iter().filter_map(|(block, branch)| split(func, &uses, block, branch)).count() > 0;
    if changed {
        ctx.flowgraph();
        ctx.compute_loop_analysis();
    }
    changed
}

/// The operator of the condition, and the number of the edge that one of its operands is enough to take.
fn joins_tests(func: &Function, block: Block, branch: Inst) -> Option<(Opcode, usize)> {
    let InstructionData::Brif { arg, blocks, .. } = func.dfg.insts[branch] else { return None };
    let opcode = definition(&func.dfg, arg)?.opcode();
    let early = [Opcode::Bor, Opcode::Band].iter().position(|&logic| logic == opcode)?;
    let is_rare = func.is_effectively_cold(blocks[early].block(&func.dfg.value_lists));
    (is_rare && !func.is_effectively_cold(block)).then_some((opcode, early))
}

fn split(func: &mut Function, uses: &Uses<()>, mut block: Block, branch: Inst) -> Option<()> {
    let (opcode, early) = joins_tests(func, block, branch)?;
    let (mut pending, mut tests): (SmallVec<[Value; 8]>, SmallVec<[Value; 8]>) = (smallvec![], smallvec![]);
    let mut joins = SmallVec::<[Inst; 8]>::new();
    pending.push(func.dfg.inst_args(branch)[0]);
    while let Some(value) = pending.pop() {
        let inst = func.dfg.value_def(value).inst().filter(|_| tests.len() + pending.len() < MAX_TESTS)?;
        match func.dfg.insts[inst] {
            InstructionData::IntCompare { .. } | InstructionData::FloatCompare { .. } => tests.push(value),
            InstructionData::Binary { opcode: inner, args: [x, y] } if inner == opcode && uses[value].count == 1 => {
                // One that was hoisted is a single test here.
                (func.layout.inst_block(inst) == Some(block)).then_some(())?;
                joins.push(inst);
                pending.extend([y, x]);
            }
            _ => return None,
        }
    }
    applies!("branch_on_joined_tests_splits").then_some(())?;

    let rare = edges::of(func, branch)[early];
    let (target, args) =
        (rare.block(&func.dfg.value_lists), Vec::<BlockArg>::from_iter(rare.args(&func.dfg.value_lists)));
    func.dfg.inst_args_mut(branch)[0] = tests.pop()?;
    joins.into_iter().for_each(|join| func.layout.remove_inst(join));
    for test in tests {
        let next = func.dfg.make_block();
        func.layout.split_block(next, branch);
        let mut at = FuncCursor::new(func).at_bottom(block);
        at.use_srcloc(branch);
        let [(taken, taken_args), (other, other_args)] =
            if early == 0 { [(target, &args[..]), (next, &[])] } else { [(next, &[][..]), (target, &args)] };
        at.ins().brif(test, taken, taken_args, other, other_args);
        block = next;
    }
    Some(())
}
