//! Pairs the low half of a product with its high half, which CLIF computes apart.

use crate::FxHashMap;
use crate::ir::{Function, Inst, InstructionData, Opcode};
use core::cell::OnceCell;

/// An `imul`, and a `umulhi` or `smulhi` of the same operands in the same block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Twins {
    /// The one that comes first.
    pub(crate) first: Inst,
    pub(crate) signed: bool,
}

/// The pairs of one function, found on the first question. No instruction is in two.
#[derive(Default)]
pub(crate) struct TwinProducts(OnceCell<FxHashMap<Inst, Twins>>);

impl TwinProducts {
    pub(crate) fn of(&self, func: &Function, inst: Inst) -> Option<Twins> {
        self.0.get_or_init(|| find_twins(func)).get(&inst).copied()
    }
}

fn find_twins(func: &Function) -> FxHashMap<Inst, Twins> {
    let mut twins = FxHashMap::default();
    let mut unpaired = FxHashMap::default();
    for block in func.layout.blocks() {
        for inst in func.layout.block_insts(block) {
            let InstructionData::Binary {
                opcode: opcode @ (Opcode::Imul | Opcode::Umulhi | Opcode::Smulhi),
                args: [x, y],
            } = func.dfg.insts[inst]
            else {
                continue;
            };
            let (operands, is_low) = ((block, x.min(y), x.max(y)), opcode == Opcode::Imul);
            if let Some(first) = unpaired.remove(&(operands, !is_low)) {
                let signed = [opcode, func.dfg.insts[first].opcode()].contains(&Opcode::Smulhi);
                twins.extend([first, inst].map(|half| (half, Twins { first, signed })));
            } else {
                unpaired.insert((operands, is_low), inst);
            }
        }
    }
    twins
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::lowering::build;
    use crate::cursor::Cursor;
    use crate::ir::InstBuilder;

    #[test]
    fn halves_pair_once_and_within_a_block() {
        let (func, values) = build(|at, [x, y]| {
            let here = [at.ins().smulhi(x, y), at.ins().imul(y, x), at.ins().umulhi(x, y), at.ins().imul(x, x)];
            let next = at.func.dfg.make_block();
            at.insert_block(next);
            [here, [at.ins().umulhi(x, x), at.ins().imul(x, y), at.ins().umulhi(y, y), at.ins().umulhi(x, y)]]
        });
        let [here, next] = values.map(|values| values.map(|value| func.dfg.value_def(value).unwrap_inst()));
        let products = TwinProducts::default();
        let signed = Some(Twins { first: here[0], signed: true });
        let unsigned = Some(Twins { first: next[1], signed: false });
        assert_eq!(here.map(|inst| products.of(&func, inst)), [signed, signed, None, None]);
        assert_eq!(next.map(|inst| products.of(&func, inst)), [None, unsigned, None, unsigned]);
    }
}
