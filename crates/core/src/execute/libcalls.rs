//! What Cranelift's libcalls on floats compute.

use cranelift_codegen::ir::LibCall;

/// The result's bits. `None` if `libcall` is of another kind, or `args` do not fit it.
pub(crate) fn float_libcall(libcall: LibCall, args: &[u128]) -> Option<u128> {
    let single = |bits: u128| f32::from_bits(bits as u32);
    let double = |bits: u128| f64::from_bits(bits as u64);
    Some(match (libcall, args) {
        (LibCall::CeilF32, &[x]) => single(x).ceil().to_bits().into(),
        (LibCall::CeilF64, &[x]) => double(x).ceil().to_bits().into(),
        (LibCall::FloorF32, &[x]) => single(x).floor().to_bits().into(),
        (LibCall::FloorF64, &[x]) => double(x).floor().to_bits().into(),
        (LibCall::TruncF32, &[x]) => single(x).trunc().to_bits().into(),
        (LibCall::TruncF64, &[x]) => double(x).trunc().to_bits().into(),
        (LibCall::NearestF32, &[x]) => single(x).round_ties_even().to_bits().into(),
        (LibCall::NearestF64, &[x]) => double(x).round_ties_even().to_bits().into(),
        (LibCall::FmaF32, &[x, y, z]) => single(x).mul_add(single(y), single(z)).to_bits().into(),
        (LibCall::FmaF64, &[x, y, z]) => double(x).mul_add(double(y), double(z)).to_bits().into(),
        _ => return None,
    })
}

/// What `memcmp` gives. C defines only its sign, and every machine must give the same.
pub(crate) fn compare_bytes(left: &[u8], right: &[u8]) -> i32 {
    left.iter().zip(right).map(|(&a, &b)| i32::from(a) - i32::from(b)).find(|&it| it != 0).unwrap_or(0)
}
