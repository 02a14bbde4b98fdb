//! Finds examples of every encoding, by decoding random bytes after each opcode.

use std::collections::BTreeMap;

use iced_x86::{Code, CpuidFeature, Decoder, DecoderOptions, FlowControl, Instruction, OpKind, Register};
use rand::Rng;

/// Bytes that are not opcodes: segments, the address size, `lock`, and the starts of VEX and EVEX.
const PREFIXES: [u8; 12] = [0x26, 0x2e, 0x36, 0x3e, 0x62, 0x64, 0x65, 0x66, 0x67, 0xc4, 0xc5, 0xf0];

/// Examples by encoding, and by whether an operand is in memory. None jumps or names `rsp`.
pub fn examples(rng: &mut impl Rng) -> BTreeMap<(Code, bool), Vec<Instruction>> {
    let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (mandatory, wide, map) in (0..4).flat_map(|p| (0..2).flat_map(move |w| (0..4).map(move |m| (p, w, m)))) {
        for (opcode, round) in (0..=255).flat_map(|opcode| (0..48).map(move |round| (opcode, round))) {
            if map == 0 && PREFIXES.contains(&opcode) {
                continue;
            }
            // An unused `vvvv` field must be all ones.
            let source = if rng.random() { 15 } else { rng.random_range(0..16) };
            let extensions = rng.random_range(0..8u8);
            let mut bytes = match round / 16 {
                0 => {
                    let rex = (wide == 1 || rng.random()).then_some(0x40 | wide << 3 | extensions);
                    let prefix = [&[][..], &[0x66], &[0xf3], &[0xf2]][usize::from(mandatory)];
                    let size = if mandatory == 2 && rng.random_ratio(1, 3) { &[0x66][..] } else { &[] };
                    let escape = [&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]][usize::from(map)];
                    [size, prefix, rex.as_slice(), escape].concat()
                }
                1 => vec![0xc4, extensions << 5 | map, wide << 7 | source << 3 | mandatory],
                _ => vec![0x62, extensions << 5 | 0x10 | map, wide << 7 | source << 3 | 4 | mandatory, 8],
            };
            let mode = if round & 8 == 0 { 3 } else { rng.random_range(0..3) };
            bytes.extend([opcode, mode << 6 | (round & 7) << 3 | rng.random_range(0..8)]);
            bytes.extend(rng.random::<[u8; 12]>());
            let inst = Decoder::new(64, &bytes, DecoderOptions::NONE).decode();
            let names_rsp = (0..inst.op_count()).any(|n| inst.op_register(n).full_register() == Register::RSP)
                || matches!(inst.memory_base(), Register::RSP | Register::RIP);
            let has_short_address = map == 0 && bytes[..inst.len()].contains(&0x67);
            let is_plain = (0..inst.op_count())
                .all(|n| inst.op_register(n).number() < 16 || inst.op_register(n).is_gpr())
                && !(inst.has_lock_prefix() || inst.has_segment_prefix() || has_short_address);
            if is_plain && inst.flow_control() == FlowControl::Next && !inst.is_stack_instruction() && !names_rsp {
                found.entry((inst.code(), inst.op_kinds().any(|kind| kind == OpKind::Memory))).or_default().push(inst);
            }
        }
    }
    found
}

/// Whether this CPU has `feature`. Without some, an instruction silently decodes as another.
pub fn is_present(feature: CpuidFeature) -> bool {
    use CpuidFeature::*;
    match feature {
        INTEL8086 | INTEL186 | INTEL286 | INTEL386 | INTEL486 | X64 | CMOV | MULTIBYTENOP | SSE | SSE2 => true,
        SSE3 => is_x86_feature_detected!("sse3"),
        SSSE3 => is_x86_feature_detected!("ssse3"),
        SSE4_1 => is_x86_feature_detected!("sse4.1"),
        SSE4_2 => is_x86_feature_detected!("sse4.2"),
        POPCNT => is_x86_feature_detected!("popcnt"),
        LZCNT => is_x86_feature_detected!("lzcnt"),
        MOVBE => is_x86_feature_detected!("movbe"),
        BMI1 => is_x86_feature_detected!("bmi1"),
        BMI2 => is_x86_feature_detected!("bmi2"),
        AVX => is_x86_feature_detected!("avx"),
        AVX2 => is_x86_feature_detected!("avx2"),
        AVX512F => is_x86_feature_detected!("avx512f"),
        AVX512VL => is_x86_feature_detected!("avx512vl"),
        AVX512BW => is_x86_feature_detected!("avx512bw"),
        AVX512DQ => is_x86_feature_detected!("avx512dq"),
        AVX512_VBMI => is_x86_feature_detected!("avx512vbmi"),
        AVX512_BITALG => is_x86_feature_detected!("avx512bitalg"),
        AVX512_VPOPCNTDQ => is_x86_feature_detected!("avx512vpopcntdq"),
        _ => false,
    }
}
