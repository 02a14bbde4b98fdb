//! The function's graph, and the fuel for walks over it.

use crate::Context;
use crate::dominator_tree::DominatorTree;
use crate::flowgraph::ControlFlowGraph;
use crate::ir::{Block, Function};
use crate::loop_analysis::LoopAnalysis;

#[derive(Clone, Copy)]
pub(super) struct Flow<'a> {
    pub cfg: &'a ControlFlowGraph,
    pub domtree: &'a DominatorTree,
    pub loops: &'a LoopAnalysis,
}

impl<'a> Flow<'a> {
    pub fn of(ctx: &'a mut Context) -> (&'a mut Function, Self) {
        (&mut ctx.func, Self { cfg: &ctx.cfg, domtree: &ctx.domtree, loops: &ctx.loop_analysis })
    }

    pub fn is_join(self, block: Block) -> bool {
        self.cfg.pred_iter(block).nth(1).is_some()
    }
}

/// In effects that may be looked at. Each walk adds some, so a long one can use what short ones have left.
pub(super) struct Fuel(usize);

impl Fuel {
    const PER_WALK: usize = 64;
    const MOST: usize = 8192;
    /// What it costs to enter a block.
    pub const BLOCK: usize = 8;

    pub fn full() -> Self {
        Self(Self::MOST)
    }

    pub fn begin_walk(&mut self) {
        self.0 = Self::MOST.min(self.0 + Self::PER_WALK);
    }

    #[inline]
    pub fn burn(&mut self, amount: usize) -> Option<()> {
        self.0 = self.0.checked_sub(amount)?;
        Some(())
    }
}
