//! One piece of code for a linker, with what the linker does not keep: its traps and exception handlers.

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, TrapCode};
use pulley_interpreter::encode;

use crate::compat::{self, Handler};
use crate::compile::Compiled;

/// A cache line, so that timings do not depend on where a function falls.
const ALIGNMENT: u64 = 64;

#[derive(Clone)]
pub(in crate::execute) struct Unit {
    pub bytes: Vec<u8>,
    pub alignment: u64,
    pub references: Vec<Reference>,
    /// By offset, as are the rest.
    pub traps: Vec<(u32, TrapCode)>,
    pub catches: Vec<Catch>,
}

#[derive(Clone)]
pub(in crate::execute) struct Reference {
    pub offset: u32,
    pub kind: Reloc,
    pub to: Destination,
    pub addend: i64,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::execute) enum Destination {
    /// By its index.
    Unit(usize),
    /// An offset in the same unit.
    Own(u32),
    Address(u64),
    /// The way out to the process that runs the program.
    Host,
}

/// A call that has exception handlers.
#[derive(Clone)]
pub(in crate::execute) struct Catch {
    pub return_offset: u32,
    pub frame_size: u32,
    pub handlers: Vec<Handler>,
}

impl Default for Unit {
    fn default() -> Self {
        Unit::of_bytes(vec![0; 4])
    }
}

impl Unit {
    pub fn new(compiled: &Compiled, mut resolve: impl FnMut(&ExternalName) -> Destination) -> Result<Self, String> {
        let buffer = &compiled.code().buffer;
        let mut unit = Unit::of_bytes(compiled.bytes.clone());
        // Code that was cut short still has room for its relocations.
        unit.bytes.resize(unit.bytes.len().max(buffer.data().len()), 0);
        unit.alignment = ALIGNMENT.max(compat::alignment(compiled.code()));
        for reloc in buffer.relocs() {
            use Reloc::{Abs8, PulleyPcRel, X86CallPCRel4, X86PCRel4};
            let kind = reloc.kind;
            if ![Abs8, X86PCRel4, X86CallPCRel4, PulleyPcRel].contains(&kind) && super::elf::relocation(kind).is_none()
            {
                return Err(format!("needs a relocation of kind {kind}"));
            }
            let to = compat::destination(&reloc.target).map_or_else(Destination::Own, &mut resolve);
            unit.references.push(Reference { offset: reloc.offset, kind, to, addend: reloc.addend });
        }
        unit.traps.extend(buffer.traps().iter().map(|trap| (trap.offset, trap.code)));
        unit.catches.extend(buffer.call_sites().filter_map(|site| {
            let handlers = site.exception_handlers.to_vec();
            Some(Catch { return_offset: site.ret_addr, frame_size: site.frame_offset?, handlers })
        }));
        Ok(unit)
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Unit { bytes, alignment: ALIGNMENT, references: Vec::new(), traps: Vec::new(), catches: Vec::new() }
    }

    /// x86-64 code that jumps to `address`. It brings a far function within reach of a near call.
    pub fn jump_to(address: u64) -> Self {
        // jmp [rip]
        Unit::of_bytes([&[0xff, 0x25, 0, 0, 0, 0], &address.to_le_bytes()[..]].concat())
    }

    /// Bytecode that leaves Pulley's interpreter, and returns when that goes on.
    pub fn pulley_host_call() -> Self {
        let mut bytes = Vec::new();
        encode::call_indirect_host(&mut bytes, 0_u8);
        encode::ret(&mut bytes);
        Unit::of_bytes(bytes)
    }

    pub fn trap_at(&self, offset: u32) -> Option<TrapCode> {
        self.traps.iter().rev().find(|trap| trap.0 == offset).map(|trap| trap.1)
    }
}
