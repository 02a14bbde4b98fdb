//! Keeps spill slots off the offsets that AMD's Zen takes for those of a call's stack arguments.
//!
//! Zen guesses which store feeds a load from the base register and ten bits of the offset. A reload of `[rsp + 1024]`
//! after an argument's store to `[rsp]` is guessed wrongly each time, and costs more than a short call.
#![cfg_attr(not(feature = "x86"), allow(dead_code))]

use crate::passes::switch::applies;
use alloc::vec::Vec;
use regalloc2::{Allocation, Edit, Function, Output, RegClass, SpillSlot};

const PERIOD: usize = 1024;
const SLOT_BYTES: usize = 8;
/// This bounds the room that is left empty.
const MAX_ARGUMENT_BYTES: usize = 64;
/// A larger frame could outgrow the allocator's numbers.
const MAX_SLOTS: usize = 1 << 16;

/// The frame has `arguments` bytes for calls at its bottom, then `explicit` bytes of stack slots, then the spills.
pub(crate) fn leave_gaps(allocation: &mut Output, code: &impl Function, [arguments, explicit]: [usize; 2]) {
    if !(1..=MAX_ARGUMENT_BYTES).contains(&arguments) || allocation.num_spillslots > MAX_SLOTS {
        return;
    }
    // A value's slots are aligned to their count, so none has slots in two groups.
    let width = code.spillslot_size(RegClass::Int).max(code.spillslot_size(RegClass::Float));
    let is_clear = |slot: usize| (arguments + explicit + slot * SLOT_BYTES) % PERIOD >= arguments;
    let starts = (0..).step_by(width).filter(|&start| (start..start + width).all(is_clear));
    if (0..allocation.num_spillslots).all(is_clear) || !applies!("spill_avoids_argument_offsets") {
        return;
    }
    let starts = Vec::from_iter(starts.take(allocation.num_spillslots.div_ceil(width)));
    let moved = |slot: usize| starts[slot / width] + slot % width;

    let Output { num_spillslots, allocs, edits, debug_locations, inst_alloc_offsets: _, stats: _ } = allocation;
    let moves = edits.iter_mut().flat_map(|(_, Edit::Move { from, to })| [from, to]);
    for place in allocs.iter_mut().chain(moves).chain(debug_locations.iter_mut().map(|(.., place)| place)) {
        if let Some(slot) = place.as_stack() {
            *place = Allocation::stack(SpillSlot::new(moved(slot.index())));
        }
    }
    *num_spillslots = moved(*num_spillslots - 1) + 1;
}
