//! The cheapest swap, shift and mask that put a source's bytes where a tree puts them.

use super::bytes::{Bytes, IN_PLACE, whole_bytes};
use crate::analysis::costs::Costs;
use crate::ir::{Opcode, Type, Value};

/// Cut or zero-extend `source` to `window`, swap its bytes if `reversed`, shift it, mask it, and then
/// cut or zero-extend it to the result's type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Plan {
    pub(crate) source: Value,
    pub(crate) window: Type,
    pub(crate) reversed: bool,
    /// `ishl`, `ushr` or `rotl`.
    pub(crate) shift: Opcode,
    pub(crate) amount: u32,
    pub(crate) mask: u64,
}

/// A little below its instruction, so that a cast wins a tie with a mask.
pub(super) fn cast_cost(costs: Costs, from: u32, to: u32) -> u32 {
    if from < to { costs.instruction(Opcode::Uextend, int(from)) - 1 } else { 0 }
}

pub(super) fn int(width: u32) -> Type {
    Type::int(width as u16).expect("bytes are traced in integers")
}

pub(super) fn ones(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

pub(super) fn swap(width: u32, word: u64) -> u64 {
    word.swap_bytes() >> (64 - width)
}

/// `ishl`, `ushr` or `rotl` by less than `width`.
pub(super) fn shift(opcode: Opcode, width: u32, word: u64, amount: u32) -> u64 {
    match opcode {
        Opcode::Ishl => word << amount & ones(width),
        Opcode::Ushr => word >> amount,
        _ => (word << amount | word.unbounded_shr(width - amount)) & ones(width),
    }
}

/// A plan for `wanted` that costs less than its tree. `live` marks the source's bytes that may not be zero.
pub(super) fn cheapest(costs: Costs, wanted: Bytes, from: u32, live: u64, to: u32) -> Option<Plan> {
    let source = Bytes { source: wanted.source, origins: IN_PLACE & live, kept: live, cost: 0 };
    let windows = [64, 32, 16].into_iter().filter(|&width| width <= from.max(to));
    let plans = windows.flat_map(|width| [true, false].map(|reversed| (width, reversed)));
    let plans = plans.filter_map(|(width, reversed)| {
        let start = source.masked(cast_cost(costs, from, width), ones(width));
        let (plan, cost) = within(costs, start, wanted, width, reversed, to)?;
        Some((plan, cost + cast_cost(costs, width, to)))
    });
    plans.min_by_key(|&(_, cost)| cost).filter(|&(_, cost)| cost < wanted.cost).map(|(plan, _)| plan)
}

/// The cheapest plan with this window and byte order, and its cost.
fn within(costs: Costs, start: Bytes, wanted: Bytes, width: u32, reversed: bool, to: u32) -> Option<(Plan, u32)> {
    let window = int(width);
    let cost_of = |opcode| costs.instruction(opcode, window);
    let start = if reversed { start.moved(cost_of(Opcode::Bswap), |word| swap(width, word)) } else { start };
    let (needed, seen) = (whole_bytes(wanted.kept), ones(to));
    let plans = shifts_toward(wanted, width, reversed).into_iter().filter_map(|(opcode, amount)| {
        (amount < width).then_some(())?;
        let moved =
            start.moved(if amount == 0 { 0 } else { cost_of(opcode) }, |word| shift(opcode, width, word, amount));
        if moved.kept & needed != needed || moved.origins & needed != wanted.origins {
            return None;
        }
        let is_exact = moved.kept & seen == wanted.kept;
        let (mask, cost) = if is_exact { (ones(width), 0) } else { (wanted.kept, costs.mask(width, wanted.kept)) };
        Some((Plan { source: wanted.source, window, reversed, shift: opcode, amount, mask }, moved.cost + cost))
    });
    plans.min_by_key(|&(_, cost)| cost)
}

/// The only shifts that can serve: those that bring the lowest wanted byte to its place.
fn shifts_toward(wanted: Bytes, width: u32, reversed: bool) -> [(Opcode, u32); 3] {
    let to = (wanted.kept.trailing_zeros() % 64) & !7;
    let origin = 8 * u32::from((wanted.origins >> to) as u8);
    let from = if reversed { (width - 8).wrapping_sub(origin) } else { origin };
    let left = to.wrapping_sub(from);
    [(Opcode::Ushr, left.wrapping_neg()), (Opcode::Ishl, left), (Opcode::Rotl, left % width)]
}
