//! Clears up after a pass: needless block parameters, dead instructions, and jumps to a block with no other way in.

use crate::Context;
use crate::entity::EntitySet;
use crate::flowgraph::ControlFlowGraph;
use crate::inst_predicates::has_lowering_side_effect;
use crate::ir::{Block, Function, Inst, InstructionData, Value, ValueDef};
use crate::passes::edges;
use crate::unreachable_code::eliminate_unreachable_code;
use alloc::vec::Vec;
use smallvec::SmallVec;

/// Each round sees through one more level of nested loops.
const MAX_ROUNDS: usize = 4;

/// Leaves no aliases, and the context's graph and dominator tree up to date.
pub(crate) fn tidy(ctx: &mut Context) {
    drop_unreachable(ctx);
    ctx.func.dfg.resolve_all_aliases();
    drop_dead_code(&mut ctx.func, &ctx.cfg);
    join_blocks(ctx);
}

/// The same for a function that has no aliases, at half the cost: it leaves dead instructions to the e-graph.
pub(crate) fn tidy_edges(ctx: &mut Context) {
    if drop_unreachable(ctx) {
        ctx.func.dfg.resolve_all_aliases();
    }
    join_blocks(ctx);
}

/// Returns whether a parameter has become an alias.
fn drop_unreachable(ctx: &mut Context) -> bool {
    ctx.flowgraph();
    let Context { func, cfg, domtree, .. } = ctx;
    eliminate_unreachable_code(func, cfg, |block| domtree.is_reachable(block));
    let changes =
        |_: &usize| domtree.cfg_rpo().filter(|&&block| drop_needless_parameters(func, cfg, block)).count() > 0;
    (0..MAX_ROUNDS).take_while(changes).count() > 0
}

fn join_blocks(ctx: &mut Context) {
    let Context { func, cfg, domtree, .. } = ctx;
    if domtree.cfg_rpo().filter(|&&block| absorb_successors(func, cfg, block)).count() > 0 {
        ctx.flowgraph();
    }
}

fn can_lose_parameters(func: &Function, cfg: &ControlFlowGraph, block: Block) -> bool {
    func.layout.entry_block() != Some(block) && cfg.pred_iter(block).all(|pred| edges::is_plain(func, pred.inst))
}

/// Drops the parameters that are only ever given one value, or themselves. Returns whether there were any.
fn drop_needless_parameters(func: &mut Function, cfg: &ControlFlowGraph, block: Block) -> bool {
    if func.dfg.num_block_params(block) == 0 || !can_lose_parameters(func, cfg, block) {
        return false;
    }
    let only_value = |(index, &param): (usize, &Value)| {
        let values = edges::passed(func, cfg, block, index).map(|value| func.dfg.resolve_aliases(value));
        let mut others = values.filter(|&value| value != param);
        others.next().filter(|&first| others.all(|value| value == first)).map(|value| (param, value))
    };
    let values = SmallVec::<[_; 8]>::from_iter(func.dfg.block_params(block).iter().enumerate().map(only_value));
    if values.iter().all(Option::is_none) {
        return false;
    }
    retain_parameters(func, cfg, block, |index| values[index].is_none());
    values.into_iter().flatten().for_each(|(param, value)| func.dfg.change_to_alias(param, value));
    true
}

fn retain_parameters(func: &mut Function, cfg: &ControlFlowGraph, block: Block, keeps: impl Fn(usize) -> bool) {
    let params = SmallVec::<[Value; 8]>::from_slice(func.dfg.block_params(block));
    func.dfg.detach_block_params(block);
    for (_, param) in params.into_iter().enumerate().filter(|&(index, _)| keeps(index)) {
        func.dfg.attach_block_param(block, param);
    }
    for pred in cfg.pred_iter(block) {
        edges::edit(func, pred.inst, block, |args| {
            *args = (0..args.len()).filter(|&index| keeps(index)).map(|index| args[index]).collect();
        });
    }
}

fn is_needed_anyway(func: &Function, inst: Inst) -> bool {
    match func.dfg.insts[inst] {
        InstructionData::Load { flags, .. } => {
            !func.dfg.mem_flags[flags].notrap() || func.dfg.mem_flags[flags].volatile()
        }
        _ => has_lowering_side_effect(func, inst),
    }
}

fn drop_dead_code(func: &mut Function, cfg: &ControlFlowGraph) {
    let blocks = Vec::from_iter(func.layout.blocks());
    let (mut pending, mut optional) = (Vec::new(), Vec::new());
    for &block in &blocks {
        if !can_lose_parameters(func, cfg, block) {
            pending.extend(func.dfg.block_params(block));
        }
        for inst in func.layout.block_insts(block) {
            if !is_needed_anyway(func, inst) {
                optional.push(inst);
            } else if edges::is_plain(func, inst) {
                pending.extend(func.dfg.inst_args(inst));
            } else {
                // With the contexts of a `try_call`, which are not among its arguments.
                pending.extend(func.dfg.inst_values(inst));
            }
        }
    }
    let mut live = EntitySet::<Value>::with_capacity(func.dfg.num_values());
    while let Some(value) = pending.pop() {
        match func.dfg.value_def(value) {
            _ if !live.insert(value) => {}
            ValueDef::Param(block, index) => pending.extend(edges::passed(func, cfg, block, index)),
            def => pending.extend(func.dfg.inst_args(def.unwrap_inst())),
        }
    }
    for inst in optional {
        if !func.dfg.inst_results(inst).iter().any(|&result| live.contains(result)) {
            func.layout.remove_inst(inst);
        }
    }
    for block in blocks {
        let is_live = func.dfg.block_params(block).iter().map(|&param| live.contains(param));
        let is_live = SmallVec::<[bool; 16]>::from_iter(is_live);
        if is_live.contains(&false) {
            retain_parameters(func, cfg, block, |index| is_live[index]);
        }
    }
}

/// Returns whether there were any. `cfg` then has the wrong blocks, but still the right number of ways into each.
fn absorb_successors(func: &mut Function, cfg: &ControlFlowGraph, block: Block) -> bool {
    let mut absorbed = false;
    while let Some(jump) = func.layout.last_inst(block)
        && let InstructionData::Jump { destination, .. } = func.dfg.insts[jump]
        && let next = destination.block(&func.dfg.value_lists)
        && cfg.pred_iter(next).nth(1).is_none()
        && func.dfg.num_block_params(next) == 0
        && func.is_effectively_cold(next) == func.layout.is_cold(block)
        // An instruction may name the block that ends in a `try_call`.
        && func.layout.last_inst(next).is_some_and(|last| !func.dfg.insts[last].opcode().is_call())
    {
        func.layout.remove_inst(jump);
        while let Some(inst) = func.layout.first_inst(next) {
            func.layout.remove_inst(inst);
            func.layout.append_inst(inst, block);
        }
        func.layout.remove_block(next);
        absorbed = true;
    }
    absorbed
}
