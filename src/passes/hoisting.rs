//! Tells elaboration which loops it may hoist out of.
//!
//! It forgets a loop on visiting one of its exits, which may come before its body.
#![allow(dead_code, reason = "newer releases do this themselves")]

use crate::entity::SecondaryMap;
use crate::ir::{Block, Layout};
use crate::loop_analysis::{Loop, LoopAnalysis};
use crate::passes::switch::applies;
use core::iter::successors;
use smallvec::SmallVec;

/// What elaboration noted at the header of each loop that it has entered.
pub(crate) struct EnteredLoops<T: Clone>(SecondaryMap<Loop, Option<T>>);

impl<T: Clone> EnteredLoops<T> {
    pub(crate) fn new() -> Self {
        Self(SecondaryMap::new())
    }

    /// Makes `stack` the notes of the loops around `block`, outermost first. That of a header is on it already.
    ///
    /// A header dominates its loop, so its note holds throughout. Work in a cold block stays there.
    pub(crate) fn restore(
        &mut self,
        stack: &mut SmallVec<[T; 8]>,
        loops: &LoopAnalysis,
        layout: &Layout,
        block: Block,
    ) {
        let Some(innermost) = loops.innermost_loop(block) else { return };
        if loops.loop_header(innermost) == block {
            self.0[innermost] = stack.last().cloned();
        }
        if layout.is_cold(block) {
            if !stack.is_empty() && applies!("cold_work_is_not_hoisted") {
                stack.clear();
            }
        } else if stack.len() != loops.loop_level(block).level() && applies!("hoisting_outlasts_an_exit") {
            let nest = successors(Some(innermost), |&lp| loops.loop_parent(lp));
            *stack = nest.filter_map(|lp| self.0[lp].clone()).collect();
            stack.reverse();
        }
    }
}
