//! Decides whether a store can go, given a later one to the same bytes.
//!
//! Post-dominance is not enough. It ignores the paths that never leave the function, on which a callee, a trap handler
//! or another thread may still see the store.

use crate::inst_predicates::visit_block_succs;
use crate::ir::{Block, Function, Inst};
use smallvec::{SmallVec, smallvec};

/// A longer walk gives up, and the store stays.
const MAX_INSTS: usize = 2000;
const MAX_BLOCKS: usize = 64;

enum Step {
    Enter(Block),
    Leave(Block),
}

/// Whether every path from `store` comes to `overwriter`, with no loop on the way and nothing that could tell whether
/// `store` ran.
pub(crate) fn is_overwritten_unseen(func: &Function, store: Inst, overwriter: Inst) -> bool {
    let layout = &func.layout;
    let Some(home) = layout.inst_block(store) else { return false };
    let mut steps: SmallVec<[Step; 8]> = smallvec![Step::Enter(home)];
    let (mut entered, mut left) = (SmallVec::<[Block; 8]>::new(), SmallVec::<[Block; 8]>::new());
    let mut insts = 0;
    while let Some(step) = steps.pop() {
        let block = match step {
            Step::Leave(block) => {
                left.push(block);
                continue;
            }
            Step::Enter(block) if left.contains(&block) => continue,
            // It was entered and not left, so this path is a loop.
            Step::Enter(block) if entered.contains(&block) || entered.len() == MAX_BLOCKS => return false,
            Step::Enter(block) => block,
        };
        entered.push(block);
        steps.push(Step::Leave(block));
        let mut next = if block == home { layout.next_inst(store) } else { layout.first_inst(block) };
        while let Some(inst) = next.filter(|&inst| inst != overwriter) {
            insts += 1;
            if insts > MAX_INSTS || could_tell(func, store, inst) {
                return false;
            }
            next = layout.next_inst(inst);
        }
        if next.is_none() {
            visit_block_succs(func, block, |_, successor, _| steps.push(Step::Enter(successor)));
        }
    }
    true
}

/// Whether it could show, at `inst`, that `store` is gone.
fn could_tell(func: &Function, store: Inst, inst: Inst) -> bool {
    let opcode = func.dfg.insts[inst].opcode();
    if opcode.is_call() || opcode.is_return() || opcode.can_trap() || opcode.other_side_effects() {
        return true;
    }
    if !opcode.can_load() && !opcode.can_store() {
        return false;
    }
    let flags = |inst: Inst| func.dfg.insts[inst].memflags_data(&func.dfg);
    let (Some(stored), Some(accessed)) = (flags(store), flags(inst)) else { return true };
    // An access with no region may be to any.
    let is_apart = stored.alias_region().zip(accessed.alias_region()).is_some_and(|(a, b)| a != b);
    // Had `store` trapped, a later store would not have run.
    let overtakes_a_trap = opcode.can_store() && !stored.notrap();
    !accessed.notrap() || overtakes_a_trap || !(is_apart || (opcode.can_load() && accessed.readonly()))
}
