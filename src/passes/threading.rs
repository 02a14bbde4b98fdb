//! Sends a branch straight to where the next block would send it.
//!
//! Front ends pass the outcome of `&&` and `||` as a block parameter, and then test it. A rule cannot change an edge.

use crate::Context;
use crate::analysis::classes::constant;
use crate::analysis::comparisons::{Comparison, Operand};
use crate::analysis::uses::Uses;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{Block, Function, Inst, InstructionData, Value, ValueDef};
use crate::passes::edges::{self, Renaming};
use crate::passes::switch::applies;
use crate::passes::tidy::tidy_edges;
use alloc::vec::Vec;
use smallvec::SmallVec;

/// The most instructions and parameters of a block that is passed by.
const MAX_INSTS: usize = 6;
const MAX_PARAMS: usize = 8;
/// The most such blocks in a row.
const MAX_HOPS: usize = 4;

/// Expects no aliases and leaves none. Returns whether the function changed.
pub(crate) fn thread_branches(ctx: &mut Context) -> bool {
    let Context { func, cfg, domtree, .. } = ctx;
    // In postorder, so that a block which only jumps to a test is seen after that test.
    let mut passable = Vec::<Block>::new();
    let mut is_passable = crate::entity::EntitySet::new();
    let mut uses = None;
    for &block in domtree.cfg_postorder() {
        let Some(branch) = func.layout.last_inst(block) else { continue };
        let decides = match func.dfg.insts[branch] {
            InstructionData::Jump { destination, .. } => is_passable.contains(destination.block(&func.dfg.value_lists)),
            _ => (1..=MAX_PARAMS).contains(&func.dfg.num_block_params(block)) && test(func, block).is_some(),
        };
        // Passing a loop's header would give the loop a second way in.
        if decides
            && !func.layout.is_cold(block)
            && is_small(func, block)
            && cfg.pred_iter(block).nth(1).is_some()
            && cfg.pred_iter(block).all(|pred| !domtree.block_dominates(block, pred.block))
            && keeps_its_values(func, uses.get_or_insert_with(|| Uses::of(func, |(), _, _| {})), block)
        {
            is_passable.insert(block);
            passable.push(block);
        }
    }
    let mut changed = false;
    for &block in &passable {
        for pred in cfg.pred_iter(block).filter(|pred| !is_passable.contains(pred.block)) {
            // A jump may become a `brif`, whose first edge then has a turn too.
            for index in [0, 0, 1] {
                changed |= thread(func, pred.inst, index, |block| is_passable.contains(block));
            }
        }
    }
    if changed {
        tidy_edges(ctx);
    }
    changed
}

/// The comparison of a parameter with a constant that ends `block`.
fn test(func: &Function, block: Block) -> Option<Comparison> {
    let InstructionData::Brif { arg, .. } = func.dfg.insts[func.layout.last_inst(block)?] else { return None };
    let test = Comparison::of(&func.dfg, arg);
    let is_parameter = matches!(func.dfg.value_def(test.x), ValueDef::Param(owner, _) if owner == block);
    (is_parameter && matches!(test.y, Operand::Constant(_))).then_some(test)
}

fn is_small(func: &Function, block: Block) -> bool {
    let mut before_branch = func.layout.block_insts(block).rev().skip(1);
    func.dfg.num_block_params(block) <= MAX_PARAMS
        && before_branch.by_ref().take(MAX_INSTS).all(|inst| is_pure_for_egraph(func, inst))
        && before_branch.next().is_none()
}

/// Whether no other block uses a value of `block`.
fn keeps_its_values(func: &Function, uses: &Uses<()>, block: Block) -> bool {
    let insts = || func.layout.block_insts(block);
    let mut own = func.dfg.block_params(block).iter().chain(insts().flat_map(|inst| func.dfg.inst_results(inst)));
    let operands = || insts().flat_map(|inst| func.dfg.inst_values(inst));
    own.all(|&value| operands().filter(|&operand| operand == value).count() == uses[value].count as usize)
}

/// Follows edge number `index` of `branch` through passable blocks, as far as the last test that it decides.
fn thread(func: &mut Function, branch: Inst, index: usize, is_passable: impl Fn(Block) -> bool) -> bool {
    let Some(&first) = edges::of(func, branch).get(index).filter(|_| edges::is_plain(func, branch)) else {
        return false;
    };
    let is_jump = edges::of(func, branch).len() == 1;
    // Each block that is passed, with the edge into it.
    let (mut path, mut renaming) = (SmallVec::<[_; MAX_HOPS]>::new(), Renaming::default());
    let (mut edge, mut decided, mut is_copied) = (first, None, false);
    while path.len() < MAX_HOPS && is_passable(edge.block(&func.dfg.value_lists)) {
        let block = edge.block(&func.dfg.value_lists);
        if path.iter().any(|&(passed, _)| passed == block) {
            return false;
        }
        bind(func, &mut renaming, block, &edges::values(func, edge));
        path.push((block, edge));
        let ways = edges::of(func, func.layout.last_inst(block).expect("a block ends in a branch"));
        let Some(test) = test(func, block) else {
            edge = ways[0];
            continue;
        };
        let given = renaming.get(test.x);
        let Some(outcome) = constant(&func.dfg, given).and_then(|value| test.outcome_for(&func.dfg, value)) else {
            // A jump that passes a comparison can become the branch on it.
            is_copied = is_jump && Comparison::of(&func.dfg, given).x != given && test.tested().is_some();
            break;
        };
        edge = ways[usize::from(!outcome)];
        decided = Some((path.len(), edge));
    }
    let hops = if is_copied { path.len() } else { decided.map_or(0, |(hops, _)| hops) };
    if hops == 0 || !applies!("branch_skips_decided_test") {
        return false;
    }

    let mut renaming = Renaming::default();
    for &(block, edge) in &path[..hops] {
        bind(func, &mut renaming, block, &edges::values(func, edge));
        for inst in SmallVec::<[Inst; 8]>::from_iter(func.layout.block_insts(block)) {
            if !func.dfg.insts[inst].opcode().is_terminator() {
                let copy = renaming.copy(func, inst);
                func.layout.insert_inst(copy, branch);
            } else if is_copied && block == path[hops - 1].0 {
                let copy = renaming.copy(func, inst);
                (func.dfg.insts[branch], func.dfg.insts[copy]) = (func.dfg.insts[copy], func.dfg.insts[branch]);
            }
        }
    }
    if let Some((_, edge)) = decided.filter(|_| !is_copied) {
        let args = SmallVec::<[Value; 8]>::from_iter(edges::values(func, edge).into_iter().map(|v| renaming.get(v)));
        edges::redirect(func, branch, index, edge.block(&func.dfg.value_lists), &args);
    }
    true
}

fn bind(func: &Function, renaming: &mut Renaming, block: Block, args: &[Value]) {
    let args = SmallVec::<[Value; 8]>::from_iter(args.iter().map(|&arg| renaming.get(arg)));
    renaming.0.extend(func.dfg.block_params(block).iter().copied().zip(args));
}
