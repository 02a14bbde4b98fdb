//! What earlier branches and traps say of a later one.
//!
//! Such a fact does not hold under speculation. So it only ever decides a branch or a trap, and no value is computed
//! from it.

use crate::FxHashMap;
use crate::analysis::classes::{constant, find_node};
use crate::analysis::comparisons::{Comparison, Operand, orders};
use crate::dominator_tree::DominatorTree;
use crate::flowgraph::ControlFlowGraph;
use crate::ir::condcodes::IntCC;
use crate::ir::{DataFlowGraph, Function, Inst, InstructionData, Opcode, Value};
use alloc::vec::Vec;
use core::iter::successors;

/// Only the latest tests of a value are read.
const MAX_FACTS: usize = 12;
/// How deep a condition is taken apart.
const MAX_LOGIC: u32 = 2;

/// `comparison` holds where the condition of `guard` was found true, and its complement where it was found false.
#[derive(Clone, Copy)]
struct Fact {
    guard: Inst,
    comparison: Comparison,
    /// A part of a condition is known after only one of its outcomes.
    only_if: Option<bool>,
    /// The fact about the same value before this one.
    earlier: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Guards {
    facts: Vec<Fact>,
    latest: FxHashMap<Value, u32>,
    noted: Option<(Inst, Value)>,
}

/// The function, whose graph may since have lost edges.
#[derive(Clone, Copy)]
pub(crate) struct Flow<'a> {
    pub func: &'a Function,
    pub cfg: &'a ControlFlowGraph,
    pub domtree: &'a DominatorTree,
}

impl Guards {
    /// Whether `value` is non-zero whenever `guard` is reached, or zero. The mid-end asks of each `brif`, `trapz` and
    /// `trapnz` in turn, so this also notes what `guard` tests.
    pub fn outcome(&mut self, flow: Flow, guard: Inst, value: Value) -> Option<bool> {
        let dfg = &flow.func.dfg;
        let condition = dfg.inst_args(guard)[0];
        if constant(dfg, value).is_some() {
            return None;
        }
        let asked = Comparison::of(dfg, value);
        let outcome = self.decide(flow, guard, asked);
        if outcome.is_none() && self.noted.replace((guard, condition)) != Some((guard, condition)) {
            let whole = if value == condition { asked } else { Comparison::of(dfg, condition) };
            self.note(dfg, Fact { guard, comparison: whole, only_if: None, earlier: None }, MAX_LOGIC);
        }
        outcome
    }

    fn note(&mut self, dfg: &DataFlowGraph, fact: Fact, depth: u32) {
        for comparison in [fact.comparison].into_iter().chain(fact.comparison.swapped()) {
            let earlier = self.latest.insert(comparison.x, self.facts.len() as u32);
            self.facts.push(Fact { comparison, earlier, ..fact });
        }
        let logic = |node| match node {
            InstructionData::Binary { opcode: Opcode::Band, args } => Some((args, IntCC::NotEqual)),
            InstructionData::Binary { opcode: Opcode::Bor, args } => Some((args, IntCC::Equal)),
            _ => None,
        };
        let tested = fact.comparison.tested().filter(|_| depth > 0);
        let Some((parts, shared)) = tested.and_then(|value| find_node(dfg, value, logic)) else { return };
        // The parts of a non-zero `band` are non-zero, and those of a zero `bor` are zero.
        let outcome = fact.comparison.cc == shared;
        if fact.only_if != Some(!outcome) {
            for part in parts.into_iter().filter(|&part| constant(dfg, part).is_none()) {
                let comparison = Comparison::of(dfg, part).when(fact.comparison.cc == IntCC::NotEqual);
                self.note(dfg, Fact { comparison, only_if: Some(outcome), ..fact }, depth - 1);
            }
        }
    }

    fn decide(&self, flow: Flow, at: Inst, asked: Comparison) -> Option<bool> {
        let fact = |index: &u32| &self.facts[*index as usize];
        let facts = successors(Some(fact(self.latest.get(&asked.x)?)), |later| later.earlier.as_ref().map(fact));
        let holding = facts.take(MAX_FACTS).filter_map(|fact| {
            let outcome = flow.outcome_before(fact.guard, at)?;
            (fact.only_if != Some(!outcome)).then(|| fact.comparison.when(outcome))
        });
        let width = flow.func.dfg.value_type(asked.x).bits();
        let (mut possible, mut bounds) = (0b11111, Bounds::new(width.min(64)));
        for known in holding {
            if known.y == asked.y {
                possible &= orders(known.cc);
            }
            bounds.narrow(known.cc, known.y);
        }
        let may_be = |outcome| {
            let Comparison { cc, y, .. } = asked.when(outcome);
            let mut bounds = bounds;
            bounds.narrow(cc, y);
            possible & orders(cc) != 0 && (width > 64 || !bounds.is_empty())
        };
        [true, false].into_iter().find(|&outcome| !may_be(!outcome))
    }
}

impl Flow<'_> {
    /// What the condition of `guard` was, if `at` is only reached after one of its outcomes.
    fn outcome_before(self, guard: Inst, at: Inst) -> Option<bool> {
        let (dfg, layout) = (&self.func.dfg, &self.func.layout);
        // A guard that has been replaced has left the layout.
        layout.inst_block(guard).filter(|_| guard != at)?;
        let InstructionData::Brif { blocks, .. } = dfg.insts[guard] else {
            return self.domtree.dominates(guard, at, layout).then_some(dfg.insts[guard].opcode() == Opcode::Trapz);
        };
        let (here, [taken, other]) = (layout.inst_block(at)?, blocks.map(|edge| edge.block(&dfg.value_lists)));
        let leads_here =
            |block| self.domtree.block_dominates(block, here) && self.cfg.pred_iter(block).nth(1).is_none();
        [(taken, true), (other, false)].into_iter().find(|&(block, _)| taken != other && leads_here(block)).map(|x| x.1)
    }
}

/// The least and the greatest that a number can be: unsigned, and with its sign flipped.
#[derive(Clone, Copy)]
struct Bounds {
    ranges: [(i128, i128); 2],
    sign: i128,
}

impl Bounds {
    fn new(width: u32) -> Self {
        Self { ranges: [(0, (1 << width) - 1); 2], sign: 1 << (width - 1) }
    }

    fn narrow(&mut self, cc: IntCC, y: Operand) {
        use IntCC::*;
        let sign = self.sign;
        for (is_signed, (least, most)) in [false, true].into_iter().zip(&mut self.ranges) {
            let (low, high) = match y {
                Operand::Constant(y) => [i128::from(y) ^ if is_signed { sign } else { 0 }; 2].into(),
                Operand::Value(_) => (0, 2 * sign - 1),
            };
            match cc {
                Equal => (*least, *most) = (low.max(*least), high.min(*most)),
                NotEqual if low == high => {
                    *least += i128::from(*least == low);
                    *most -= i128::from(*most == low);
                }
                _ if is_signed == (cc == cc.unsigned()) => {}
                UnsignedLessThan | SignedLessThan => *most = (high - 1).min(*most),
                UnsignedLessThanOrEqual | SignedLessThanOrEqual => *most = high.min(*most),
                UnsignedGreaterThan | SignedGreaterThan => *least = (low + 1).max(*least),
                UnsignedGreaterThanOrEqual | SignedGreaterThanOrEqual => *least = low.max(*least),
                NotEqual => {}
            }
        }
        // A range on one side of the sign is a range in the other order too.
        for (from, to) in [(0, 1), (1, 0)] {
            let ((least, most), other) = (self.ranges[from], &mut self.ranges[to]);
            if least <= most && (least ^ most) & sign == 0 {
                *other = (other.0.max(least ^ sign), other.1.min(most ^ sign));
            }
        }
    }

    fn is_empty(&self) -> bool {
        self.ranges.iter().any(|(least, most)| least > most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{SliceRandom, StdRng, cursor};
    use crate::cursor::Cursor;
    use crate::ir::{InstBuilder, TrapCode, types::I8};

    #[test]
    fn an_outcome_holds_of_every_input_that_passes_the_earlier_traps() {
        let mut random = StdRng::seed_from_u64(1);
        let mut decided = 0;
        for _ in 0..3000 {
            let mut func = Function::new();
            let mut at = cursor(&mut func);
            let block = at.current_block().unwrap();
            let x = at.func.dfg.append_block_param(block, I8);
            let mut traps = Vec::new();
            for _ in 0..4 {
                let parts = [(); 2].map(|()| {
                    let near = [0, 5, 0x80].choose(&mut random).unwrap() + random.random_range(0..3) + 0xff;
                    let bound = at.ins().iconst(I8, i64::from(near as u8));
                    at.ins().icmp(*IntCC::all().choose(&mut random).unwrap(), x, bound)
                });
                let kind = random.random_range(0..4);
                let condition =
                    [at.ins().band(parts[0], parts[1]), at.ins().bor(parts[0], parts[1]), parts[0], x][kind];
                let (passes, code) = (random.random::<u8>() < 128, TrapCode::INTEGER_OVERFLOW);
                let trap = if passes { at.ins().trapz(condition, code) } else { at.ins().trapnz(condition, code) };
                let parts = parts.map(|part| Comparison::of(&at.func.dfg, part));
                traps.push((trap, condition, passes, kind, parts));
            }
            at.ins().return_(&[]);

            let cfg = ControlFlowGraph::with_function(&func);
            let flow = Flow { func: &func, cfg: &cfg, domtree: &DominatorTree::with_function(&func, &cfg) };
            let (mut guards, mut inputs) = (Guards::default(), Vec::from_iter(0..256));
            for (trap, condition, passes, kind, parts) in traps {
                let is_true = |input: u64| {
                    let [a, b] = parts.map(|part| part.outcome_for(&func.dfg, input).unwrap());
                    [a && b, a || b, a, input != 0][kind]
                };
                if let Some(outcome) = guards.outcome(flow, trap, condition) {
                    decided += usize::from(!inputs.is_empty());
                    assert!(inputs.iter().all(|&input| is_true(input) == outcome), "{trap} of {}", func.display());
                }
                inputs.retain(|&input| is_true(input) == passes);
            }
        }
        assert!(decided > 1000, "{decided}");
    }
}
