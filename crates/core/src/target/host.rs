//! What this machine can run.

use std::sync::LazyLock;

use cranelift_codegen::isa::TargetIsa;
use cranelift_codegen::settings;
use target_lexicon::{Architecture, Triple};

/// The x86-64 feature flags that the host has. None on another architecture.
pub(super) static FEATURES: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    let flags = settings::Flags::new(settings::builder());
    let host = cranelift_native::builder().ok().filter(|_| is_x86_64());
    let isa = host.and_then(|builder| builder.finish(flags).ok());
    isa.map_or(Vec::new(), |isa| enabled_flags(&*isa).collect())
});

pub(super) fn is_x86_64() -> bool {
    Triple::host().architecture == Architecture::X86_64
}

pub(super) fn enabled_flags(isa: &dyn TargetIsa) -> impl Iterator<Item = &'static str> + use<> {
    let flags = isa.isa_flags().into_iter();
    flags.filter_map(|flag| flag.as_bool()?.then_some(flag.name))
}

pub(super) fn check_features(isa: &dyn TargetIsa) -> Result<(), String> {
    let missing: Vec<_> = enabled_flags(isa).filter(|flag| !FEATURES.contains(flag)).collect();
    if missing.is_empty() { Ok(()) } else { Err(format!("this host lacks {}", missing.join(", "))) }
}
