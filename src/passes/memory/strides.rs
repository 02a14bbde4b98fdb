//! How much an address grows with each turn of a loop.

use super::access::distance;
use crate::analysis::classes::{constant, definition};
use crate::flowgraph::ControlFlowGraph;
use crate::ir::{Function, InstructionData, Opcode, Value, ValueDef};
use crate::loop_analysis::{Loop, LoopAnalysis};

const MAX_DEPTH: u8 = 4;

/// What a turn of `turned` adds to `value`, if that is a constant.
pub(super) fn stride(
    func: &Function,
    cfg: &ControlFlowGraph,
    loops: &LoopAnalysis,
    turned: Loop,
    value: Value,
) -> Option<i64> {
    Turn { func, cfg, loops, turned }.adds_to(value, MAX_DEPTH)
}

struct Turn<'a> {
    func: &'a Function,
    cfg: &'a ControlFlowGraph,
    loops: &'a LoopAnalysis,
    turned: Loop,
}

impl Turn<'_> {
    fn adds_to(&self, value: Value, depth: u8) -> Option<i64> {
        let dfg = &self.func.dfg;
        let value = dfg.resolve_aliases(value);
        let block = match dfg.value_def(value) {
            ValueDef::Param(block, index) if block == self.loops.loop_header(self.turned) => {
                return self.adds_to_parameter(value, index);
            }
            ValueDef::Param(block, _) => block,
            definition => self.func.layout.inst_block(definition.inst()?)?,
        };
        if !self.loops.is_in_loop(block, self.turned) {
            return Some(0);
        }
        let of = |operand| self.adds_to(operand, depth.checked_sub(1)?);
        match definition(dfg, value)? {
            InstructionData::UnaryImm { .. } | InstructionData::StackAddr { .. } => Some(0),
            InstructionData::Binary { opcode, args: [x, y] } => match (opcode, of(x)?, of(y)?) {
                (_, 0, 0) => Some(0),
                (Opcode::Iadd, x, y) => x.checked_add(y),
                (Opcode::Isub, x, y) => x.checked_sub(y),
                (Opcode::Imul, x, _) => x.checked_mul(constant(dfg, y)? as i64),
                (Opcode::Ishl, x, _) => Some(x.wrapping_shl(constant(dfg, y)? as u32)),
                _ => None,
            },
            _ => None,
        }
    }

    /// Only where one edge leads back to the header.
    fn adds_to_parameter(&self, parameter: Value, index: usize) -> Option<i64> {
        let (dfg, header) = (&self.func.dfg, self.loops.loop_header(self.turned));
        let mut edges = self.cfg.pred_iter(header).filter(|edge| self.loops.is_in_loop(edge.block, self.turned));
        let edge = edges.next().filter(|_| edges.next().is_none())?;
        let calls = dfg.insts[edge.inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
        let call = calls.iter().find(|call| call.block(&dfg.value_lists) == header)?;
        let next = call.args(&dfg.value_lists).nth(index)?.as_value()?;
        distance(dfg, (next, 0), (parameter, 0))
    }
}
