//! Values as CLIF spells them.

use cranelift_codegen::ir::Type;
use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64, Ieee128};
use cranelift_codegen::ir::types::{F16, F32, F64, F128};

pub(super) fn literal(ty: Type, bits: u128) -> String {
    if ty.is_vector() {
        let lane =
            |index| literal(ty.lane_type(), (bits >> (index * ty.lane_bits())) & (u128::MAX >> (128 - ty.lane_bits())));
        return format!("[{}]", Vec::from_iter((0..ty.lane_count()).map(lane)).join(" "));
    }
    match ty {
        F16 => Ieee16::with_bits(bits as u16).to_string(),
        F32 => Ieee32::with_bits(bits as u32).to_string(),
        F64 => Ieee64::with_bits(bits as u64).to_string(),
        F128 => Ieee128::with_bits(bits).to_string(),
        _ if bits < 10 => bits.to_string(),
        _ => format!("{bits:#x}"),
    }
}
