//! The types that the fuzzer uses, and which operations take them.

use cranelift_codegen::ir::types::*;
use cranelift_codegen::ir::{Opcode, Type};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

pub(super) const SCALARS: [Type; 5] = [I8, I16, I32, I64, I128];

/// The types that one function favours. A back end that lacks a type refuses the whole function, so the rare types
/// are kept to functions of their own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Palette {
    Words,
    Integers,
    Floats,
    /// `f16` and `f128`.
    RareFloats,
    SmallVectors,
    DynamicVectors,
}

/// Each type with its weight in each palette.
const WEIGHTS: [(Type, [u32; 6]); 22] = [
    (I8, [1400, 140, 40, 40, 20, 20]),
    (I16, [1200, 120, 30, 40, 20, 20]),
    (I32, [2600, 260, 100, 60, 50, 50]),
    (I64, [3000, 300, 100, 60, 50, 50]),
    (I128, [1, 110, 5, 20, 1, 1]),
    (I8X16, [1, 30, 2, 0, 5, 100]),
    (I16X8, [1, 35, 2, 0, 5, 100]),
    (I32X4, [1, 40, 15, 0, 5, 100]),
    (I64X2, [1, 35, 10, 0, 5, 100]),
    (I8X8, [0, 0, 0, 0, 150, 20]),
    (I16X4, [0, 0, 0, 0, 150, 20]),
    (I32X2, [0, 0, 0, 0, 150, 20]),
    (I8X4, [0, 0, 0, 0, 8, 0]),
    (I8X2, [0, 0, 0, 0, 4, 0]),
    (I16X2, [0, 0, 0, 0, 8, 0]),
    (F32, [0, 1, 150, 5, 1, 1]),
    (F64, [0, 1, 150, 5, 1, 1]),
    (F32X4, [0, 0, 40, 0, 0, 15]),
    (F64X2, [0, 0, 40, 0, 0, 15]),
    (F32X2, [0, 0, 0, 0, 25, 0]),
    (F16, [0, 0, 0, 200, 0, 0]),
    (F128, [0, 0, 0, 200, 0, 0]),
];

pub(super) fn is_known(ty: Type) -> bool {
    WEIGHTS.iter().any(|&(known, _)| known == ty)
}

impl Palette {
    pub fn random(rng: &mut StdRng) -> Self {
        use Palette::*;
        let shares =
            [(Words, 38), (Integers, 42), (Floats, 8), (RareFloats, 3), (SmallVectors, 6), (DynamicVectors, 3)];
        super::weighted(rng, &shares)
    }

    pub fn is_rare(self) -> bool {
        matches!(self, Palette::RareFloats | Palette::SmallVectors | Palette::DynamicVectors)
    }

    pub fn has_floats(self) -> bool {
        matches!(self, Palette::Floats | Palette::RareFloats)
    }

    /// How often, in percent, a template's scalars become vectors.
    pub fn vector_share(self) -> u32 {
        match self {
            Palette::SmallVectors | Palette::DynamicVectors => 80,
            Palette::Integers => 15,
            _ => 0,
        }
    }

    /// A random type among those that `allowed` accepts.
    pub fn choose(self, rng: &mut StdRng, allowed: impl Fn(Type) -> bool) -> Option<Type> {
        let weight = |&(ty, weights): &(Type, [u32; 6])| if allowed(ty) { weights[self as usize] } else { 0 };
        WEIGHTS.choose_weighted(rng, weight).ok().map(|&(ty, _)| ty)
    }
}

/// Whether `opcode` may have the controlling type `ctrl`, and is likely to be lowered then.
pub(super) fn controls(opcode: Opcode, ctrl: Type) -> bool {
    use Opcode::*;
    let lowers = match opcode {
        Udiv | Sdiv | Urem | Srem | Umulhi | Smulhi | UmulOverflow | SmulOverflow => ctrl.is_int() && ctrl != I128,
        Rotl | Rotr | Clz | Ctz | Cls | Bitrev | Bswap | Bmask => ctrl.is_int(),
        Imul => ctrl != I8X16,
        Popcnt => ctrl.is_int() || ctrl.lane_type() == I8,
        Iconcat => ctrl == I64,
        Isplit => ctrl == I128,
        AvgRound | UaddSat | SaddSat | UsubSat | SsubSat => ctrl.is_vector() && ctrl.lane_bits() <= 16,
        FcvtToUint | FcvtToSint | FcvtToUintSat | FcvtToSintSat => ctrl == I32 || ctrl == I64,
        FcvtFromUint | FcvtFromSint => ctrl.is_float(),
        _ => true,
    };
    lowers && opcode.constraints().ctrl_typeset().is_some_and(|set| set.contains(ctrl))
}
