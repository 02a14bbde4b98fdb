//! Which values serve only as shift amounts.

use crate::analysis::uses::Uses;
use crate::ir::{Function, InstructionData, Opcode, Value};
use core::cell::OnceCell;

/// The uses of one function's values, found on the first question.
#[derive(Default)]
pub(crate) struct AmountUses(OnceCell<Uses<u8>>);

impl AmountUses {
    /// `w - 1` for the widest shift that `value` is the amount of, or 255 if it has any other use.
    pub(crate) fn bits_read(&self, func: &Function, value: Value) -> u8 {
        self.0.get_or_init(|| find_bits_read(func))[value].note
    }
}

fn find_bits_read(func: &Function) -> Uses<u8> {
    Uses::of(func, |read, user, value| {
        *read |= match func.dfg.insts[user] {
            InstructionData::Binary {
                opcode: Opcode::Ishl | Opcode::Ushr | Opcode::Sshr | Opcode::Rotl | Opcode::Rotr,
                args: [x, _],
            } if x != value && func.dfg.value_type(x).is_int() => (func.dfg.value_type(x).bits() - 1) as u8,
            _ => u8::MAX,
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::lowering::build;
    use crate::ir::{InstBuilder, types::I16};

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
