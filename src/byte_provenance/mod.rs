//! Traces each byte of a value to a byte of one source, and finds a shorter way to move them there.
//!
//! A byte swap is written as a tree of any shape, deeper than patterns or nested rewrites reach.

mod plan;
#[cfg(test)]
mod tests;

pub(crate) use plan::Plan;

use crate::classes::{constant, nodes};
use crate::costs::{Costs, STEP};
use crate::ir::{DataFlowGraph, InstructionData, Opcode, Type, Value, ValueDef};
use crate::known_bits::KnownBits;
use plan::{cast_cost, int, ones};
use smallvec::SmallVec;

/// How many values one query may trace. Any more are taken as sources. An i64 swap has about 30.
const MAX_VALUES: usize = 64;

/// The origin of each byte of a source.
const IN_PLACE: u64 = 0x0706_0504_0302_0100;

/// Byte `i` of a value is byte `origins[i]` of `source`, masked by `kept[i]`.
///
/// Both words are laid out like the value, so one operation moves all three alike. A byte with no
/// bit kept has origin 0, and a byte of sign copies has origin 0xff, which no plan can supply.
#[derive(Clone, Copy, Debug)]
struct Bytes {
    source: Value,
    origins: u64,
    kept: u64,
    /// Of the instructions that lead here from the source.
    cost: u32,
}

impl Bytes {
    fn moved(self, cost: u32, operation: impl Fn(u64) -> u64) -> Self {
        let cost = self.cost.saturating_add(cost);
        Self { origins: operation(self.origins), kept: operation(self.kept), cost, ..self }
    }

    fn masked(self, cost: u32, mask: u64) -> Self {
        let (kept, cost) = (self.kept & mask, self.cost.saturating_add(cost));
        Self { origins: self.origins & whole_bytes(kept), kept, cost, ..self }
    }
}

/// 0xff in each byte of `bits` that is not zero.
fn whole_bytes(bits: u64) -> u64 {
    const LOW_SEVEN: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let tops = (((bits & LOW_SEVEN) + LOW_SEVEN) | bits) & !LOW_SEVEN;
    (tops >> 7) * 0xff
}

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
    match dfg.value_def(value) {
        ValueDef::Result(inst, _) => match dfg.insts[inst] {
            Binary { opcode: Bor | Bxor | Iadd, args } => {
                depth == 0 || args.into_iter().all(|arg| may_move_bytes(dfg, arg, depth - 1))
            }
            Binary { opcode: Ishl | Ushr | Rotl | Rotr, args: [_, amount] } => {
                constant(dfg, amount).is_some_and(|k| k.is_multiple_of(8))
            }
            node => matches!(node.opcode(), Band | Bswap | Uextend | Ireduce),
        },
        ValueDef::Union(x, y) => may_move_bytes(dfg, x, depth) || may_move_bytes(dfg, y, depth),
        ValueDef::Param(..) => false,
    }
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
        let allowed = if self.started <= MAX_VALUES { usize::MAX } else { 0 };
        let bytes = nodes(self.dfg, value).take(allowed).find_map(|node| self.through(node, width));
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
        match node {
            InstructionData::Unary { opcode: Bswap, arg } => {
                Some(self.trace(arg).moved(costs.instruction(Bswap, int(width)), |word| plan::swap(width, word)))
            }
            InstructionData::Unary { opcode: opcode @ (Ireduce | Uextend | Sextend), arg } => {
                let from = Some(self.width(arg)).filter(|&from| from <= 64)?;
                let signs = if opcode == Sextend { !ones(from) } else { 0 };
                Some(self.trace(arg).moved(cast_cost(costs, from, width), |word| (word | signs) & all))
            }
            InstructionData::Binary { opcode: opcode @ (Ishl | Ushr | Sshr | Rotl | Rotr), args: [x, n] } => {
                let k = constant(self.dfg, n).filter(|k| k.is_multiple_of(8))? as u32 % width;
                Some(self.trace(x).moved(costs.instruction(opcode, int(width)), |word| match opcode {
                    Sshr => word >> k | all & !(all >> k),
                    Rotr => plan::shift(Rotl, width, word, (width - k) % width),
                    _ => plan::shift(opcode, width, word, k),
                }))
            }
            InstructionData::Binary { opcode: Band, args: [x, y] } => {
                let (x, mask) = [(x, y), (y, x)].into_iter().find_map(|(x, y)| Some((x, constant(self.dfg, y)?)))?;
                Some(self.trace(x).masked(costs.mask(width, mask), mask))
            }
            InstructionData::Binary { opcode: Bor | Bxor | Iadd, args: [x, y] } => self.join(x, y),
            _ => None,
        }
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
