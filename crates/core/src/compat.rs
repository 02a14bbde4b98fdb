//! The parts of Cranelift's interface that the tools use and that differ by series.
#![cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), allow(dead_code, unused_imports))]

use cranelift_codegen::CompiledCode;
use cranelift_codegen::ir::{ExternalName, Function, GlobalValue};

#[cfg(not(since = "137"))]
pub(crate) use cranelift_codegen::{FinalizedMachExceptionHandler as Handler, FinalizedRelocTarget as RelocTarget};
#[cfg(since = "137")]
pub(crate) use cranelift_codegen::{MachExceptionHandler as Handler, RelocTarget};

pub(crate) fn alignment(code: &CompiledCode) -> u64 {
    #[cfg(since = "137")]
    return code.buffer.min_alignment.into();
    #[cfg(not(since = "137"))]
    return code.buffer.alignment.into();
}

/// The name that a relocation refers to, or else the offset in its own function.
pub(crate) fn destination(target: &RelocTarget) -> Result<&ExternalName, u32> {
    match target {
        RelocTarget::ExternalName(name) => Ok(name),
        #[cfg(since = "137")]
        RelocTarget::Label(label) => Err(label.as_offset()),
        #[cfg(not(since = "137"))]
        RelocTarget::Func(offset) => Err(*offset),
    }
}

/// Where in its function `handler` is, if it catches `tag`.
pub(crate) fn catcher(handler: &Handler, tag: u32) -> Option<usize> {
    let place = match *handler {
        Handler::Tag(own, place) if own.as_u32() == tag => place,
        Handler::Default(place) => place,
        _ => return None,
    };
    #[cfg(since = "137")]
    let place = place.as_offset();
    Some(place as usize)
}

/// What its prologue checks the stack against.
pub fn stack_limit(function: &Function) -> Option<GlobalValue> {
    #[cfg(since = "139")]
    return function.stack_limit.limit();
    #[cfg(not(since = "139"))]
    return function.stack_limit;
}
