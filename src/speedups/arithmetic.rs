//! The instructions that most code is made of, about which Cranelift's predicates all say the same.

use crate::ir::{InstructionData, Opcode};

/// Whether `data` surely has one result, and no effect, trap or access. Others may be so too.
#[inline(always)]
pub(crate) fn is_plain_arithmetic(data: &InstructionData) -> bool {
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
            let leaves = op.is_call() || op.is_branch() || op.is_terminator() || op.can_trap();
            let acts = op.can_load() || op.can_store() || op.other_side_effects();
            assert!(!leaves && !acts && op.constraints().num_fixed_results() == 1, "{op}");
        }
    }
}
