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
    match *data {
        InstructionData::UnaryImm { opcode, .. }
        | InstructionData::Unary { opcode, .. }
        | InstructionData::Binary { opcode, .. }
        | InstructionData::IntCompare { opcode, .. } => is_plain(opcode),
        _ => false,
    }
}

#[inline(always)]
fn is_plain(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Iconst
            | Icmp
            | Iadd
            | Isub
            | Imul
            | Band
            | Bor
            | Bxor
            | Ishl
            | Ushr
            | Sshr
            | Rotl
            | Rotr
            | Uextend
            | Sextend
            | Ireduce
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cranelift_agrees() {
        for &op in Opcode::all().iter().filter(|&&op| is_plain(op)) {
            assert!(!op.is_call() && op.constraints().num_fixed_results() == 1, "{op}");
            assert!(!(op.can_trap() || op.can_load() || op.can_store() || op.other_side_effects()), "{op}");
        }
    }
}
