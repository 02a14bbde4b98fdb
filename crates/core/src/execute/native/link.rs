//! Lays compiled functions out as one image and resolves their references.

use std::collections::HashMap;
use std::io;
use std::sync::OnceLock;

use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::{ExternalName, Function, GlobalValueData, Signature};

use super::mapping::Mapping;
use super::runtime::{self, CallSite, Handlers};
use super::trampoline::{self, Abi};
use crate::compat;
use crate::compile::Compiled;
use crate::execute::Outcome;

/// A cache line, so that timings do not depend on where a function falls.
const FUNCTION_ALIGNMENT: usize = 64;
const INT3: u8 = 0xcc;
const UD2: [u8; 2] = [0x0f, 0x0b];
/// `jmp [rip]`, which jumps to the address that follows it.
const JUMP_TO_NEXT_WORD: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];

/// Functions linked to each other, ready for a [`Sandbox`](super::Sandbox) to call.
///
/// All positions here are offsets into the image.
#[derive(Default)]
pub struct Program {
    image: Vec<u8>,
    /// The 64-bit words that hold an offset, to which loading adds the image's address.
    pointers: Vec<usize>,
    entries: Vec<Result<Entry, String>>,
    /// What a fault at each of these instructions means.
    planned_stops: HashMap<usize, Outcome>,
    pub(super) handlers: Handlers,
    /// Made at the first call, and so only in a child.
    loaded: OnceLock<Result<Mapping, String>>,
}

pub(super) struct Entry {
    pub signature: Signature,
    pub code: usize,
    pub trampoline: usize,
}

impl Program {
    /// Links x86-64 functions, which may call each other by name, and Cranelift's libcalls.
    ///
    /// A function without code, like a name that is not among them, gives
    /// [`Outcome::NotRun`] to any call that reaches it.
    pub fn link<'a>(functions: impl IntoIterator<Item = (&'a Function, Option<&'a Compiled>)>) -> Self {
        let mut program = Self::default();
        let mut symbols = HashMap::new();
        let mut trampolines = HashMap::new();
        let mut placed = Vec::new();
        for (function, compiled) in functions {
            let code = match linkable(function, compiled) {
                Ok(compiled) => {
                    let code = program.add_function(compiled);
                    placed.push((code, compiled));
                    code
                }
                Err(cause) => program.add_dead_end(cause),
            };
            symbols.entry(function.name.to_string()).or_insert(code);

            let signature = &function.signature;
            let llvm_extensions =
                compiled.is_none_or(|code| code.target.stock_isa().flags().enable_llvm_abi_extensions());
            let trampoline = trampolines
                .entry(Abi { signature: signature.clone(), llvm_extensions })
                .or_insert_with_key(|abi| trampoline::code(abi).map(|code| program.append(&code, FUNCTION_ALIGNMENT)));
            let entry = trampoline.clone().map(|trampoline| Entry { signature: signature.clone(), code, trampoline });
            program.entries.push(entry);
        }
        for (code, compiled) in placed {
            program.relocate(code, compiled, &mut symbols);
        }
        program
    }

    fn append(&mut self, bytes: &[u8], alignment: usize) -> usize {
        let start = self.image.len().next_multiple_of(alignment);
        self.image.resize(start, INT3);
        self.image.extend_from_slice(bytes);
        start
    }

    fn add_function(&mut self, compiled: &Compiled) -> usize {
        let buffer = &compiled.code().buffer;
        let alignment = FUNCTION_ALIGNMENT.max(compat::alignment(compiled.code()));
        let function = self.append(&compiled.bytes, alignment);
        // Code that was cut short still has room for its relocations.
        let end = self.image.len().max(function + buffer.data().len());
        self.image.resize(end, INT3);

        for trap in buffer.traps() {
            let at = function + trap.offset as usize;
            self.planned_stops.insert(at, Outcome::Trap(trap.code));
        }
        for site in buffer.call_sites() {
            if let Some(frame_size) = site.frame_offset {
                let call_site =
                    CallSite { function, frame_size: frame_size as usize, handlers: site.exception_handlers.to_vec() };
                let return_address = function + site.ret_addr as usize;
                self.handlers.insert(return_address, call_site);
            }
        }
        function
    }

    fn add_dead_end(&mut self, cause: String) -> usize {
        let at = self.append(&UD2, 1);
        self.planned_stops.insert(at, Outcome::NotRun(cause));
        at
    }

    /// Gives a name from outside the image a place inside it, within reach of any relocation.
    fn add_import(&mut self, name: &ExternalName, text: &str) -> usize {
        let address = match name {
            ExternalName::LibCall(libcall) => runtime::libcall_address(*libcall),
            _ => (text == runtime::THROW).then_some(runtime::throw as *const () as usize),
        };
        match address {
            Some(address) => {
                let at = self.append(&JUMP_TO_NEXT_WORD, 16);
                self.append(&address.to_le_bytes(), 1);
                at
            }
            None => self.add_dead_end(format!("it calls {text}, which is not defined")),
        }
    }

    fn relocate(&mut self, code: usize, compiled: &Compiled, symbols: &mut HashMap<String, usize>) {
        for reloc in compiled.code().buffer.relocs() {
            let mut target = match compat::destination(&reloc.target) {
                Err(offset) => code + offset,
                Ok(name) => {
                    let text = name.display(Some(&compiled.optimized.params)).to_string();
                    let symbol = symbols.entry(text);
                    *symbol.or_insert_with_key(|text| self.add_import(name, text))
                }
            };
            if reloc.kind == Reloc::X86GOTPCRel4 {
                target = self.append(&target.to_le_bytes(), 8);
                self.pointers.push(target);
            }
            let at = code + reloc.offset as usize;
            let target = target as i64 + reloc.addend;
            if reloc.kind == Reloc::Abs8 {
                self.image[at..at + 8].copy_from_slice(&target.to_le_bytes());
                self.pointers.push(at);
            } else {
                let distance = (target - at as i64) as i32;
                self.image[at..at + 4].copy_from_slice(&distance.to_le_bytes());
            }
        }
    }

    pub(super) fn entry(&self, function: usize) -> Result<&Entry, String> {
        self.entries[function].as_ref().map_err(String::clone)
    }

    /// The image's address in this process.
    pub(super) fn base(&self) -> Result<usize, String> {
        let load = || self.load().map_err(|e| format!("cannot map code: {e}"));
        match self.loaded.get_or_init(load) {
            Ok(mapping) => Ok(mapping.start),
            Err(cause) => Err(cause.clone()),
        }
    }

    fn load(&self) -> io::Result<Mapping> {
        let len = self.image.len();
        let mapping = Mapping::reserve(len)?;
        mapping.protect(0..len, libc::PROT_READ | libc::PROT_WRITE)?;
        // SAFETY: the pages are writable, `len` bytes long, and known to nothing else.
        let image = unsafe { std::slice::from_raw_parts_mut(mapping.start as *mut u8, len) };
        image.copy_from_slice(&self.image);
        for &at in &self.pointers {
            let word = image[at..].first_chunk_mut().expect("a pointer is 8 bytes");
            *word = (mapping.start.wrapping_add(usize::from_le_bytes(*word))).to_le_bytes();
        }
        mapping.protect(0..len, libc::PROT_READ | libc::PROT_EXEC)?;
        Ok(mapping)
    }

    pub(super) fn planned_stop(&self, offset: usize) -> Option<Outcome> {
        self.planned_stops.get(&offset).cloned()
    }
}

fn linkable<'a>(function: &Function, compiled: Option<&'a Compiled>) -> Result<&'a Compiled, String> {
    let name = &function.name;
    let compiled = compiled.ok_or_else(|| format!("{name} did not compile"))?;
    for value in function.global_values.values() {
        if let GlobalValueData::Symbol { name: symbol, .. } = value {
            let symbol = symbol.display(Some(&function.params));
            return Err(format!("{name} uses the symbol {symbol}, which has no data"));
        }
    }
    for reloc in compiled.code().buffer.relocs() {
        use Reloc::{Abs8, X86CallPCRel4, X86CallPLTRel4, X86GOTPCRel4, X86PCRel4};
        if ![Abs8, X86PCRel4, X86CallPCRel4, X86CallPLTRel4, X86GOTPCRel4].contains(&reloc.kind) {
            return Err(format!("{name} needs a relocation of kind {}", reloc.kind));
        }
    }
    Ok(compiled)
}
