//! Which values serve only as shift amounts.

use crate::entity::SecondaryMap;
use crate::ir::{Function, InstructionData, Opcode, Value};
use core::cell::OnceCell;

/// The uses of one function's values, found on the first question.
#[derive(Default)]
pub(crate) struct AmountUses(OnceCell<SecondaryMap<Value, u8>>);

impl AmountUses {
    /// `w - 1` for the widest shift that `value` is the amount of, or 255 if it has any other use.
    pub(crate) fn bits_read(&self, func: &Function, value: Value) -> u8 {
        self.0.get_or_init(|| find_bits_read(func))[value]
    }
}

fn find_bits_read(func: &Function) -> SecondaryMap<Value, u8> {
    let mut read = SecondaryMap::new();
    read.resize(func.dfg.num_values());
    for inst in func.layout.blocks().flat_map(|block| func.layout.block_insts(block)) {
        match func.dfg.insts[inst] {
            InstructionData::Binary {
                opcode: Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Rotl | Opcode::Rotr,
                args: [x, amount],
            } if func.dfg.value_type(x).is_int() => {
                read[x] = u8::MAX;
                read[amount] |= (func.dfg.value_type(x).bits() - 1) as u8;
            }
            _ => func.dfg.inst_values(inst).for_each(|value| read[value] = u8::MAX),
        }
    }
    read
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{InstBuilder, types::I16};
    use crate::lowering::build;

    #[test]
    fn the_widest_reader_decides() {
        let (func, values) = build(|at, [x, n]| {
            let (narrow, m, returned) = (at.ins().ireduce(I16, x), at.ins().bnot(x), at.ins().ineg(x));
            at.ins().ishl(x, n);
            at.ins().rotr(narrow, n);
            at.ins().sshr(narrow, m);
            at.ins().ushr(x, returned);
            at.ins().return_(&[returned]);
            [n, m, returned, narrow]
        });
        let uses = AmountUses::default();
        assert_eq!(values.map(|value| uses.bits_read(&func, value)), [63, 15, 255, 255]);
    }
}
