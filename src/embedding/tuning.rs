//! Settings that say what is fast on a CPU, which `cranelift-native` does not detect.

use crate::isa;
use crate::settings::Configurable;

/// Turns on the tunings that suit the CPU that this runs on.
///
/// A tuning chooses among instructions that the builder's features already allow, so call this on
/// a builder from `cranelift_native`. It leaves a builder for another architecture as it is.
pub fn tune_for_host(builder: &mut isa::Builder) {
    if builder.triple().architecture == target_lexicon::Architecture::X86_64 {
        for setting in host_tunings() {
            builder.enable(setting).expect("an x86 builder has every tuning");
        }
    }
}

/// The names of the settings that [`tune_for_host`] turns on, for an embedder that takes them by name, as
/// Wasmtime does. There are none unless this runs on x86-64.
pub fn host_tunings() -> impl Iterator<Item = &'static str> {
    amd_family().map_or(&[][..], amd_tunings).iter().copied().chain(host_has_movbe().then_some("has_movbe"))
}

fn host_has_movbe() -> bool {
    #[cfg(target_arch = "x86_64")]
    return core::arch::x86_64::__cpuid(1).ecx & (1 << 22) != 0;
    #[cfg(not(target_arch = "x86_64"))]
    false
}

fn amd_tunings(family: u32) -> &'static [&'static str] {
    const BARCELONA: u32 = 0x10;
    const JAGUAR: u32 = 0x16;
    const ZEN_5: u32 = 0x1a;
    match family {
        BARCELONA..JAGUAR => &["has_slow_bts", "has_slow_shld"],
        JAGUAR..ZEN_5 => &["has_fast_bextr", "has_slow_bts", "has_slow_shld"],
        ZEN_5.. => &["has_fast_bextr", "has_slow_bts"],
        _ => &[],
    }
}

/// The host's family number, if it has AMD's cores.
#[cfg(target_arch = "x86_64")]
fn amd_family() -> Option<u32> {
    use core::arch::x86_64::__cpuid;
    let id = __cpuid(0);
    let vendor = [id.ebx, id.edx, id.ecx].map(u32::to_le_bytes);
    matches!(vendor.as_flattened(), b"AuthenticAMD" | b"HygonGenuine").then(|| family(__cpuid(1).eax))
}

#[cfg(not(target_arch = "x86_64"))]
fn amd_family() -> Option<u32> {
    None
}

#[cfg(any(target_arch = "x86_64", test))]
fn family(signature: u32) -> u32 {
    match (signature >> 8) & 0xf {
        0xf => 0xf + ((signature >> 20) & 0xff),
        base => base,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bextr_is_fast_from_jaguar_on() {
        let (piledriver, jaguar, zen3) = (0x0060_0f20, 0x0070_0f01, 0x00a2_0f10);
        let fast = |signature| amd_tunings(family(signature)).contains(&"has_fast_bextr");
        assert_eq!([piledriver, jaguar, zen3].map(fast), [false, true, true]);
    }

    #[test]
    fn shld_is_slow_until_zen_5() {
        let (piledriver, zen4, zen5) = (0x0060_0f20, 0x00a1_0f11, 0x00b4_0f40);
        let slow = |signature| amd_tunings(family(signature)).contains(&"has_slow_shld");
        assert_eq!([piledriver, zen4, zen5].map(slow), [true, true, false]);
    }
}
