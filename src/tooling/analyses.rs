//! What the rules would be told of a function's values, and of costs on x86-64.

use crate::analysis::costs::Costs;
use crate::analysis::known_bits::KnownBits;
use crate::ir::{Function, Opcode, Type};
use crate::traversals::Dfs;
use alloc::vec::Vec;

/// The known zeros and ones of each value, by its number. Only those of scalars of up to 64 bits are filled in.
pub fn known_bits(func: &Function) -> Vec<(u64, u64)> {
    let postorder = Vec::from_iter(Dfs::new().post_order_iter(func));
    let (mut known, mut all) = (KnownBits::with_parameters(func, &postorder), vec![(0, 0); func.dfg.num_values()]);
    for &block in postorder.iter().rev() {
        let results = func.layout.block_insts(block).flat_map(|inst| func.dfg.inst_results(inst));
        for &value in func.dfg.block_params(block).iter().chain(results) {
            let ty = func.dfg.value_type(value);
            if ty.is_int() && ty.bits() <= 64 {
                let fact = known.of(&func.dfg, value);
                all[value.as_u32() as usize] = (fact.zeros as u64, fact.ones as u64);
            }
        }
    }
    all
}

/// What `opcode` costs, in halves of a plain instruction. `bits` is the width of its first operand, and `constant`
/// its second operand, if that is one.
pub fn cost(opcode: Opcode, bits: u32, constant: Option<u64>) -> u32 {
    let plain = Costs::X86.instruction(opcode, Type::int(bits as u16).expect("a type has that width"));
    match (opcode, constant) {
        (Opcode::Band, Some(mask)) => Costs::X86.mask(bits, mask),
        (_, Some(constant)) => plain + Costs::X86.constant(bits, constant),
        (_, None) => plain,
    }
}
