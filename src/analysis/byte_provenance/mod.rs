//! Traces each byte of a value to a byte of one source, and finds a shorter way to move them there.
//!
//! A byte swap is written as a tree of any shape, deeper than patterns or nested rewrites reach.

mod bytes;
mod plan;
#[cfg(test)]
mod tests;

pub(crate) use plan::Plan;

use crate::analysis::classes::{constant, find_node, has_node};
use crate::analysis::costs::{Costs, STEP};
use crate::analysis::known_bits::KnownBits;
use crate::analysis::moves::{self, Move};
use crate::ir::{DataFlowGraph, InstructionData, Opcode, Type, Value};
use bytes::{Bytes, IN_PLACE, whole_bytes};
use plan::{cast_cost, int, ones};
use smallvec::SmallVec;

/// How many values one query may trace. Any more are taken as sources. An i64 swap has about 30.
const MAX_VALUES: usize = 64;

/// A cheaper way to compute `value`, if it is a scalar integer of at most 64 bits.
pub(crate) fn plan_value(dfg: &DataFlowGraph, known: &mut KnownBits, costs: Costs, value: Value) -> Option<Plan> {
    if !is_word(dfg.value_type(value)) {
        return None;
    }
    let mut tracer = Tracer::new(dfg, known, costs);
    let bytes = tracer.trace(value);
    tracer.plan(bytes, value)
}

/// A cheaper way to compute `x | y`, where no bit is set in both.
pub(crate) fn plan_join(dfg: &DataFlowGraph, known: &mut KnownBits, costs: Costs, x: Value, y: Value) -> Option<Plan> {
    let ty = dfg.value_type(x);
    if ty != dfg.value_type(y) || !is_word(ty) || !may_move_bytes(dfg, x, 2) || !may_move_bytes(dfg, y, 2) {
        return None;
    }
    let mut tracer = Tracer::new(dfg, known, costs);
    let bytes = tracer.join(x, y)?;
    tracer.plan(bytes, x)
}

fn is_word(ty: Type) -> bool {
    ty.is_int() && ty.bits() <= 64
}

/// Whether a trace may get through `value`, judged `depth` joins deep. Every sum in a function comes here,
/// and most stop here.
fn may_move_bytes(dfg: &DataFlowGraph, value: Value, depth: u8) -> bool {
    use {InstructionData::Binary, Opcode::*};
    has_node(dfg, value, |node| match (moves::merged(node), node) {
        (Some(args), _) => depth == 0 || args.into_iter().all(|arg| may_move_bytes(dfg, arg, depth - 1)),
        (_, Binary { opcode: Ishl | Ushr | Rotl | Rotr, args: [_, amount] }) => {
            constant(dfg, amount).is_some_and(|k| k.is_multiple_of(8))
        }
        _ => matches!(node.opcode(), Band | Bswap | Uextend | Ireduce),
    })
}

struct Tracer<'a> {
    dfg: &'a DataFlowGraph,
    known: &'a mut KnownBits,
    costs: Costs,
    traced: SmallVec<[(Value, Bytes); 16]>,
    started: usize,
}

impl<'a> Tracer<'a> {
    fn new(dfg: &'a DataFlowGraph, known: &'a mut KnownBits, costs: Costs) -> Self {
        Self { dfg, known, costs, traced: SmallVec::new(), started: 0 }
    }

    fn width(&self, value: Value) -> u32 {
        self.dfg.value_type(value).bits()
    }

    fn possible_bits(&mut self, value: Value) -> u64 {
        !(self.known.of(self.dfg, value).zeros as u64) & ones(self.width(value))
    }

    fn plan(&mut self, bytes: Bytes, result: Value) -> Option<Plan> {
        let live = whole_bytes(self.possible_bits(bytes.source));
        plan::cheapest(self.costs, bytes, self.width(bytes.source), live, self.width(result))
    }

    fn trace(&mut self, value: Value) -> Bytes {
        if let Some(&(_, bytes)) = self.traced.iter().find(|(traced, _)| *traced == value) {
            // Its instructions have been counted.
            return Bytes { cost: 0, ..bytes };
        }
        self.started += 1;
        let width = self.width(value);
        let is_allowed = self.started <= MAX_VALUES;
        let bytes = if is_allowed { find_node(self.dfg, value, |node| self.through(node, width)) } else { None };
        let bytes = bytes.unwrap_or_else(|| {
            let kept = whole_bytes(self.possible_bits(value));
            Bytes { source: value, origins: IN_PLACE & kept, kept, cost: 0 }
        });
        self.traced.push((value, bytes));
        bytes
    }

    fn through(&mut self, node: InstructionData, width: u32) -> Option<Bytes> {
        use Opcode::*;
        let (all, costs) = (ones(width), self.costs);
        if let Some([x, y]) = moves::merged(node) {
            return self.join(x, y);
        }
        let cost = |opcode| costs.instruction(opcode, int(width));
        Some(match moves::decode(self.dfg, node)? {
            (x, Move::Swap) => self.trace(x).moved(cost(Bswap), |word| plan::swap(width, word)),
            (x, Move::Mask(mask)) => self.trace(x).masked(costs.mask(width, mask), mask),
            (x, Move::Cast { signed }) => {
                let from = Some(self.width(x)).filter(|&from| from <= 64)?;
                let signs = if signed { !ones(from) } else { 0 };
                self.trace(x).moved(cast_cost(costs, from, width), |word| (word | signs) & all)
            }
            (_, Move::Shift(_, k)) if !k.is_multiple_of(8) => return None,
            (x, Move::Shift(opcode, k)) => self.trace(x).moved(cost(opcode), |word| match opcode {
                Sshr => word >> k | all & !(all >> k),
                Rotr => plan::shift(Rotl, width, word, (width - k) % width),
                _ => plan::shift(opcode, width, word, k),
            }),
        })
    }

    fn join(&mut self, x: Value, y: Value) -> Option<Bytes> {
        let both_move = may_move_bytes(self.dfg, x, 0) && may_move_bytes(self.dfg, y, 0);
        if !both_move || self.possible_bits(x) & self.possible_bits(y) != 0 {
            return None;
        }
        let (x, y) = (self.trace(x), self.trace(y));
        let clashes = (x.origins ^ y.origins) & whole_bytes(x.kept) & whole_bytes(y.kept);
        let cost = y.cost.saturating_add(x.cost).saturating_add(STEP);
        let joined = Bytes { origins: x.origins | y.origins, kept: x.kept | y.kept, cost, ..x };
        (x.source == y.source && clashes == 0).then_some(joined)
    }
}
