//! CLIF values as plain bits, lane by lane.

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{Type, types};

/// The bits of `value`, zero-extended. Lane 0 of a vector is lowest.
pub(crate) fn to_bits(value: &DataValue) -> u128 {
    let mut bytes = [0; 16];
    value.write_to_slice_le(&mut bytes);
    u128::from_le_bytes(bytes)
}

/// The value of type `ty` that the low bits of `bits` spell.
pub(crate) fn from_bits(bits: u128, ty: Type) -> DataValue {
    DataValue::read_from_slice_le(&bits.to_le_bytes(), ty)
}

/// A mask of the low `count` bits, for a count of 0 to 128.
pub(crate) fn ones(count: u32) -> u128 {
    u128::MAX.checked_shr(128 - count).unwrap_or(0)
}

/// Reads the low `width` bits as a signed number.
pub(crate) fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// The lanes of a value of type `ty`. A scalar has one.
pub(crate) fn lanes(bits: u128, ty: Type) -> impl Iterator<Item = u128> {
    let width = ty.lane_bits();
    (0..ty.lane_count()).map(move |lane| bits >> (lane * width) & ones(width))
}

/// Packs lanes into a value of type `ty`, cutting each to the lane width.
pub(crate) fn join_lanes(lanes: impl IntoIterator<Item = u128>, ty: Type) -> u128 {
    let width = ty.lane_bits();
    (0..ty.lane_count()).zip(lanes).fold(0, |bits, (index, lane)| bits | (lane & ones(width)) << (index * width))
}

/// The bits of positive infinity in the lanes of `ty`, if they are floats.
pub(crate) fn infinity(ty: Type) -> Option<u128> {
    let fraction = match ty.lane_type() {
        types::F16 => 10,
        types::F32 => 23,
        types::F64 => 52,
        types::F128 => 112,
        _ => return None,
    };
    Some(ones(ty.lane_bits() - 1) & !ones(fraction))
}

/// A mask that covers each lane that holds a NaN.
pub(crate) fn nan_lanes(bits: u128, ty: Type) -> u128 {
    let Some(infinity) = infinity(ty) else { return 0 };
    let is_nan = |lane| lane & ones(ty.lane_bits() - 1) > infinity;
    join_lanes(lanes(bits, ty).map(|lane| if is_nan(lane) { u128::MAX } else { 0 }), ty)
}
