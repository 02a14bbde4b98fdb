//! The types that the fuzzer uses, and which operations take them.

use cranelift_codegen::ir::types::*;
use cranelift_codegen::ir::{Opcode, Type};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

pub(super) const SCALARS: [Type; 5] = [I8, I16, I32, I64, I128];

/// Each type with its weight. x86-64 lowers little of the 64-bit vectors, but the mid-end sees them.
const WEIGHTED: [(Type, u32); 12] = [
    (I8, 140),
    (I16, 120),
    (I32, 260),
    (I64, 300),
    (I128, 80),
    (I8X16, 20),
    (I16X8, 25),
    (I32X4, 30),
    (I64X2, 25),
    (I8X8, 1),
    (I16X4, 1),
    (I32X2, 1),
];

pub(super) fn is_known(ty: Type) -> bool {
    WEIGHTED.iter().any(|&(known, _)| known == ty)
}

/// A random type among those that `allowed` accepts.
pub(super) fn choose(rng: &mut StdRng, allowed: impl Fn(Type) -> bool) -> Option<Type> {
    WEIGHTED.choose_weighted(rng, |&(ty, weight)| if allowed(ty) { weight } else { 0 }).ok().map(|&(ty, _)| ty)
}

/// Whether `opcode` may have the controlling type `ctrl`, and x86-64 can lower it then.
pub(super) fn controls(opcode: Opcode, ctrl: Type) -> bool {
    use Opcode::*;
    let lowers = match opcode {
        Udiv | Sdiv | Urem | Srem | Umulhi | Smulhi | UmulOverflow | SmulOverflow => ctrl.is_int() && ctrl != I128,
        Rotl | Rotr | Clz | Ctz | Cls | Bitrev | Bswap | Bmask => ctrl.is_int(),
        Imul => ctrl != I8X16,
        Popcnt => ctrl.is_int() || ctrl == I8X16,
        Iconcat => ctrl == I64,
        Isplit => ctrl == I128,
        AvgRound | UaddSat | SaddSat | UsubSat | SsubSat => ctrl == I8X16 || ctrl == I16X8,
        _ => true,
    };
    lowers && opcode.constraints().ctrl_typeset().is_some_and(|set| set.contains(ctrl))
}
