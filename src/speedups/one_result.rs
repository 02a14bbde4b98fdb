//! Tells of the instructions that most code is made of, without a look at their lists, that they have one result
//! and no effect.

use crate::ir::{InstructionData, Opcode};

/// Others may have one result too.
#[inline(always)]
pub(crate) fn surely_has_one_result(data: &InstructionData) -> bool {
    is_surely_pure(data) || matches!(data, InstructionData::Load { .. })
}

/// It has one result and no effect. Others may be pure too.
#[inline(always)]
pub(crate) fn is_surely_pure(data: &InstructionData) -> bool {
    static BY_OPCODE: [bool; 256] = {
        let (mut table, mut index) = ([false; 256], 0);
        while index < PLAIN.len() {
            table[PLAIN[index] as usize] = true;
            index += 1;
        }
        table
    };
    BY_OPCODE[data.opcode() as usize]
}

const PLAIN: [Opcode; 16] = {
    use Opcode::*;
    [Iconst, Icmp, Iadd, Isub, Imul, Band, Bor, Bxor, Ishl, Ushr, Sshr, Rotl, Rotr, Uextend, Sextend, Ireduce]
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cranelift_agrees() {
        for op in PLAIN {
            assert!(!op.is_call() && op.constraints().num_fixed_results() == 1, "{op}");
            assert!(!(op.can_trap() || op.can_load() || op.can_store() || op.other_side_effects()), "{op}");
        }
    }
}
