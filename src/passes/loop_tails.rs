//! Places the end of a loop above its header, so that a test closes each turn and no jump is needed.
//!
//! This runs after register allocation, which decides whether the way back has any code of its own.

use crate::machinst::BlockIndex;
use crate::passes::switch::applies;
use alloc::vec::Vec;
use core::iter::successors;
use regalloc2::{Function, Output};

/// The most empty blocks in a row that are looked through.
const MAX_EMPTY: usize = 4;
const NOWHERE: usize = usize::MAX;

/// `order` has the blocks that are not cold, by their numbers, in which each loop's stand together.
pub(crate) fn move_tails_up(order: &mut [BlockIndex], code: &impl Function, allocation: &Output) {
    if !order.iter().any(|&block| code.block_succs(block).iter().any(|&next| next <= block)) {
        return;
    }
    // The branches to an empty block are sent on to its successor, and it takes no room.
    let is_empty = |block| {
        code.block_succs(block).len() == 1
            && code.block_insns(block).len() == 1
            && allocation.block_insts_and_edits(code, block).nth(1).is_none()
    };
    let real = Vec::from_iter((0..order.len()).filter(|&at| !is_empty(order[at])).map(|at| (at, order[at])));
    let mut numbers = alloc::vec![NOWHERE; code.num_blocks()];
    real.iter().enumerate().for_each(|(number, &(_, block))| numbers[block.index()] = number);
    let targets = |number: usize| {
        code.block_succs(real[number].1).iter().map(|&next| {
            let is_passed = |block: &BlockIndex| numbers[block.index()] == NOWHERE && is_empty(*block);
            let chain = successors(Some(next), |block| is_passed(block).then(|| code.block_succs(*block)[0]));
            chain.take(MAX_EMPTY).last().map_or(NOWHERE, |block| numbers[block.index()])
        })
    };
    // For each header, the last block that goes back to it.
    let mut lasts = alloc::vec![None; real.len()];
    for number in 0..real.len() {
        targets(number).filter(|&target| target <= number).for_each(|header| lasts[header] = Some(number));
    }

    // Inner loops come first, and stay whole when the loop around them turns.
    for (header, last) in (0..real.len()).rev().filter_map(|header| Some((header, lasts[header]?))) {
        let is_own = |&number: &usize| number == header || lasts[number].is_none();
        let next = |&number: &usize| Some(1 + lasts[number].filter(|_| number != header).unwrap_or(number));
        let own = || successors(Some(header), |number| next(number).filter(|&it| it <= last)).filter(is_own);
        let ends_in_jump = targets(last).len() == 1 && own().any(|number| number == last);
        let is_test = |&number: &usize| {
            let mut ways = targets(number);
            ways.len() == 2 && ways.clone().any(|to| to == number + 1) && ways.any(|to| to == last + 1)
        };
        if ends_in_jump
            && let Some(test) = own().filter(is_test).last()
            && applies!("loop_ends_in_its_test")
        {
            let end = real.get(last + 1).map_or(order.len(), |&(at, _)| at);
            let (start, tail) = (real[header].0, real[test + 1].0);
            // The empty blocks on the way out stay below the test.
            let end = (real[last].0 + 1..end).find(|&at| code.block_succs(order[at])[0] > order[at]).unwrap_or(end);
            order[start..end].rotate_left(tail - start);
        }
    }
}
