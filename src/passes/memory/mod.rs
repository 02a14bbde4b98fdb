//! Narrows and joins loads and stores, and holds back a load that would come too soon.
//!
//! ISLE cannot do this. A mid-end rule cannot create a load, and lowering cannot merge one whose result feeds
//! anything that is used twice.
//!
//! A survey visits each instruction once. Only what it lists is traced, and each trace is bounded.

mod access;
mod bits;
mod editor;
mod equalities;
mod field;
mod loads;
mod neighbours;
mod stalls;
mod stores;
mod strides;
mod survey;
mod trace;
mod updates;
mod wide_results;

use crate::analysis::costs::Costs;
use crate::flowgraph::ControlFlowGraph;
use crate::ir::Function;
use crate::isa::TargetIsa;
use crate::loop_analysis::LoopAnalysis;
use editor::Editor;
use stalls::Flow;
use survey::Survey;

/// For before the e-graph, which may compute a value's pieces apart so that they no longer look like one.
///
/// This and [`fold_accesses`] expect no aliases in `func` and leave none. They return whether it changed.
pub(crate) fn join_stores(func: &mut Function, isa: &dyn TargetIsa) -> bool {
    join_runs(func, isa, None)
}

fn join_runs(func: &mut Function, isa: &dyn TargetIsa, flow: Option<Flow>) -> bool {
    let runs = stores::runs(func);
    if runs.is_empty() {
        return false;
    }
    let mut editor = Editor::new(func, isa);
    runs.iter().for_each(|run| stores::join(&mut editor, flow, run));
    editor.finish()
}

/// For after the e-graph, which has then made equal addresses one value and forwarded stores to loads.
pub(crate) fn fold_accesses(
    func: &mut Function,
    isa: &dyn TargetIsa,
    cfg: &ControlFlowGraph,
    loops: &LoopAnalysis,
) -> bool {
    let flow = Flow { cfg, loops };
    let joined = join_runs(func, isa, Some(flow));
    let survey = Survey::of(func, Costs::of(isa));
    if survey.is_empty() {
        return joined;
    }
    let mut editor = Editor::new(func, isa);
    for &store in &survey.updates {
        updates::narrow(&mut editor, &survey, flow, store);
    }
    // Users come before their operands, so the largest tree has the first try.
    for &root in survey.roots.iter().rev() {
        loads::fold(&mut editor, &survey, flow, root);
    }
    for &root in survey.equalities.iter().rev() {
        equalities::join(&mut editor, flow, root);
    }
    for halves in survey.wide_results.chunk_by(|a, b| a.0 == b.0) {
        wide_results::reload_base(&mut editor, halves[0].0, halves.iter().map(|&(_, load)| load));
    }
    editor.finish() || joined
}
