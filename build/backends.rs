//! Chooses the back ends from the features and the target, as cranelift-codegen does.

use crate::has_feature;
use anyhow::Result;
use shiftfold_codegen_meta::isa::Isa;
use std::env;

/// The back ends to build. Tells Cargo of those that the target calls for, where no feature names them.
pub(crate) fn selected() -> Result<Vec<Isa>> {
    let mut isas: Vec<Isa> = Isa::all().iter().copied().filter(|&isa| has_feature(names(isa).feature)).collect();
    let native = env::var("TARGET")?.split('-').next().and_then(Isa::from_arch);
    let must_interpret = native.is_none() || env::var_os("CARGO_CFG_MIRI").is_some();
    let fallback: &[Isa] =
        if has_feature("pulley-fallback") && must_interpret { &[Isa::Pulley32, Isa::Pulley64] } else { &[] };
    let native = native.filter(|_| isas.is_empty() && fallback.is_empty() || has_feature("host-arch"));
    for isa in fallback.iter().copied().chain(native) {
        if !isas.contains(&isa) {
            println!("cargo::rustc-cfg=feature=\"{}\"", names(isa).feature);
            isas.push(isa);
        }
    }
    Ok(isas)
}

/// Whether a build of `isas` includes the ISLE unit `unit`.
pub(crate) fn needs(isas: &[Isa], unit: &str) -> bool {
    unit == "opt" || isas.iter().any(|&isa| names(isa).unit == unit)
}

struct Names {
    feature: &'static str,
    unit: &'static str,
}

fn names(isa: Isa) -> Names {
    let (feature, unit) = match isa {
        Isa::X86 => ("x86", "x64"),
        Isa::Arm64 => ("arm64", "aarch64"),
        Isa::S390x => ("s390x", "s390x"),
        Isa::Riscv64 => ("riscv64", "riscv64"),
        Isa::Pulley32 | Isa::Pulley64 => ("pulley", "pulley"),
    };
    Names { feature, unit }
}
