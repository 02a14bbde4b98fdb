//! Keeps state that a front end holds in memory in values: forwards stores to loads, and drops overwritten stores.
//!
//! Cranelift's own analysis knows only the last store to each alias region, and ISLE cannot walk from one access to
//! another. Every walk here draws on fuel that grows with the function, so the pass is linear.

mod contents;
mod effects;
mod exposure;
mod flow;
mod loads;
mod loop_entries;
mod rotation;
mod stores;

use crate::Context;
use crate::analysis::costs::Costs;
use crate::entity::EntityRef;
use crate::ir::{Function, Inst, InstructionData};
use crate::isa::TargetIsa;
use crate::passes::tidy::tidy;
use effects::Effects;
use flow::Flow;

/// For before the e-graph, whose folds then see through the state.
///
/// This and [`drop_stores`] expect no aliases, and leave none. Returns whether the function changed.
pub(crate) fn keep_in_values(ctx: &mut Context, isa: &dyn TargetIsa) -> bool {
    let effects = is_mostly_state(&ctx.func).then(|| Effects::of(&ctx.func, &ctx.domtree, isa));
    let Some(mut effects) = effects.flatten() else { return false };
    ctx.compute_loop_analysis();
    let mut changed = false;
    for _ in 0..rotation::MAX_ROUNDS {
        if !rotation::prepare_a_loop(ctx, &effects) {
            break;
        }
        changed = true;
        let Some(again) = survey_again(ctx, isa) else { return true };
        effects = again;
    }
    let (func, flow) = Flow::of(ctx);
    let registers = if Costs::of(isa) == Costs::X86 { 8 } else { 12 };
    if loads::forward(func, flow, &mut effects, registers) {
        changed = true;
        // The loads that have gone, and those that only fed them, no longer see the stores.
        let Some(again) = survey_again(ctx, isa) else { return true };
        effects = again;
    }
    drop_listed_stores(ctx, effects) || changed
}

/// An access that may trap and has an alias region is taken for a sandbox's. Where those prevail, as in WebAssembly,
/// the pass would add a tenth or more to compiling.
fn is_mostly_state(func: &Function) -> bool {
    let (mut state, mut sandboxed) = (0, 0);
    for inst in (0..func.dfg.num_insts()).map(Inst::new) {
        if let InstructionData::Load { flags, .. } | InstructionData::Store { flags, .. } = func.dfg.insts[inst] {
            let flags = func.dfg.mem_flags[flags];
            state += usize::from(!flags.readonly() && (flags.notrap() || flags.alias_region().is_none()));
            sandboxed += usize::from(!flags.notrap() && flags.alias_region().is_some());
        }
    }
    state > 0 && 2 * state >= sandboxed
}

/// For after the e-graph, which may have removed the guards that saw a store.
pub(crate) fn drop_stores(ctx: &mut Context, isa: &dyn TargetIsa) {
    if let Some(effects) = survey_again(ctx, isa) {
        drop_listed_stores(ctx, effects);
    }
}

fn survey_again(ctx: &mut Context, isa: &dyn TargetIsa) -> Option<Effects> {
    tidy(ctx);
    ctx.compute_loop_analysis();
    Effects::of(&ctx.func, &ctx.domtree, isa)
}

fn drop_listed_stores(ctx: &mut Context, mut effects: Effects) -> bool {
    let (func, flow) = Flow::of(ctx);
    let changed = stores::drop_unseen(func, flow, &mut effects);
    if changed {
        tidy(ctx);
        ctx.compute_loop_analysis();
    }
    changed
}
