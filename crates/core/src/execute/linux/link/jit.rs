//! Loads x86-64 code and Pulley's bytecode into this process, through cranelift-jit.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::{self, CallConv};
use cranelift_codegen::settings;
use cranelift_jit::{BranchProtection, JITBuilder, JITMemoryKind, JITMemoryProvider, JITModule};
use cranelift_module::{Linkage, Module, ModuleError, ModuleReloc, ModuleRelocTarget, ModuleResult};

use super::super::mapping;
use super::{Destination, Unit};
use crate::execute::addresses::{CODE, PAGE};

/// The first address of `CODE` that is free. Code stays until the child ends.
static FREE: AtomicU64 = AtomicU64::new(CODE.start);

/// Leaves `bytes` unused before the next program.
pub(in crate::execute) fn skip(bytes: u64) {
    FREE.fetch_add(bytes, Ordering::Relaxed);
}

/// Gives the address of each unit. They ascend.
pub(super) fn load(units: &[Unit]) -> Result<Vec<u64>, String> {
    define(units).map_err(|error| error.to_string())
}

fn define(units: &[Unit]) -> anyhow::Result<Vec<u64>> {
    // The module compiles nothing, so this decides only the least alignment.
    let isa = isa::lookup_by_name("x86_64")?.finish(settings::Flags::new(settings::builder()))?;
    let mut builder = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
    let start = FREE.load(Ordering::Relaxed) & !(PAGE - 1);
    builder.memory_provider(Box::new(NearSymbols { pages: start..start }));
    builder.symbol_lookup_fn(Box::new(|address| address.parse::<u64>().ok().map(|address| address as *const u8)));
    let mut module = JITModule::new(builder);

    let signature = Signature::new(CallConv::SystemV);
    let declare = |_| Ok(module.declare_anonymous_function(&signature)?);
    let ids: Vec<_> = units.iter().map(declare).collect::<anyhow::Result<_>>()?;
    for (unit, &id) in units.iter().zip(&ids) {
        let mut relocs = Vec::new();
        for it in &unit.references {
            let name = match it.to {
                Destination::Unit(index) => ids[index].into(),
                Destination::Own(offset) => ModuleRelocTarget::FunctionOffset(id, offset),
                Destination::Address(at) => module.declare_data(&at.to_string(), Linkage::Import, true, false)?.into(),
                Destination::Host => unreachable!("in this process the host has an address"),
            };
            relocs.push(ModuleReloc { offset: it.offset, kind: it.kind, name, addend: it.addend });
        }
        module.define_function_bytes(id, unit.alignment, &unit.bytes, &relocs)?;
    }
    module.finalize_definitions()?;
    Ok(ids.into_iter().map(|id| module.get_finalized_function(id) as u64).collect())
}

/// Hands out `CODE` in order, so that functions reach each other and the symbols by 32-bit distances.
struct NearSymbols {
    /// Those that this module has mapped.
    pages: Range<u64>,
}

impl JITMemoryProvider for NearSymbols {
    fn allocate(&mut self, size: usize, align: u64, _: JITMemoryKind) -> io::Result<*mut u8> {
        let start = FREE.load(Ordering::Relaxed).next_multiple_of(align);
        let end = start + size as u64;
        if end > CODE.end {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        if end > self.pages.end {
            mapping::map(self.pages.end..end.next_multiple_of(PAGE))?;
            self.pages.end = end.next_multiple_of(PAGE);
        }
        FREE.store(end, Ordering::Relaxed);
        Ok(start as *mut u8)
    }

    unsafe fn free_memory(&mut self) {}

    fn finalize(&mut self, _: BranchProtection) -> ModuleResult<()> {
        // SAFETY: the pages are ours, and the module has done writing.
        unsafe { mapping::make_executable(self.pages.clone()) }.map_err(|error| ModuleError::Backend(error.into()))
    }
}

impl Drop for NearSymbols {
    fn drop(&mut self) {
        FREE.fetch_max(self.pages.end, Ordering::Relaxed);
    }
}
