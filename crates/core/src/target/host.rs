//! What this machine can run.

use std::sync::LazyLock;

use cranelift_codegen::isa::{CallConv, TargetIsa};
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

fn enabled_flags(isa: &dyn TargetIsa) -> impl Iterator<Item = &'static str> + use<> {
    let flags = isa.isa_flags().into_iter();
    flags.filter_map(|flag| flag.as_bool()?.then_some(flag.name))
}

pub(super) fn can_run(isa: &dyn TargetIsa) -> Result<(), String> {
    let architecture = isa.triple().architecture;
    if architecture != Triple::host().architecture {
        return Err(format!("this host cannot run {architecture} code"));
    }
    if !crate::execute::SUPPORTED {
        return Err("running code needs x86-64 Linux".into());
    }
    if isa.default_call_conv() != CallConv::SystemV {
        return Err(format!("this host cannot run {} code", isa.triple()));
    }
    let missing: Vec<_> = enabled_flags(isa).filter(|flag| !FEATURES.contains(flag)).collect();
    if missing.is_empty() { Ok(()) } else { Err(format!("this host lacks {}", missing.join(", "))) }
}
