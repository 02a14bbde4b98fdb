//! Gathers compiled functions, and what they refer to, into a program. A real linker lays it out: `jit` or `elf`.

pub(super) mod adapters;
pub(super) mod elf;
pub(super) mod jit;
mod unit;

use std::collections::HashMap;
use std::sync::OnceLock;

use cranelift_codegen::ir::{ExternalName, Function, InstructionData, LibCall, Signature};
use cranelift_codegen::isa::CallConv;

use self::adapters::Adapters;
pub(super) use self::unit::{Destination, Unit};
use super::machines::{Kind, qemu, runtime};
use crate::compile::Compiled;
use crate::execute::{Outcome, THROW, addresses};

/// Functions linked to each other, ready for a [`Sandbox`](super::Sandbox) to call.
pub struct Program {
    pub(super) kind: Kind,
    pub(super) units: Vec<Unit>,
    entries: Vec<Result<Entry, Outcome>>,
    pub(super) imports: Vec<Import>,
    /// What its target may use, and the emulator lacks.
    pub(super) lacking: Vec<&'static str>,
    /// Made at the first call, and so only in a child, unless an emulator is to run it.
    placement: OnceLock<Result<Placement, String>>,
}

pub(super) struct Entry {
    pub signature: Signature,
    /// Indexes of units.
    pub code: usize,
    pub trampoline: usize,
}

/// A function that is not in the program. Its unit hands the arguments to the host.
pub(super) struct Import {
    pub role: Role,
    pub signature: Signature,
    pub unit: usize,
}

#[derive(PartialEq)]
pub(super) enum Role {
    Named(String),
    /// Whatever an indirect call with this signature finds where there is no code.
    Indirect,
    LibCall(LibCall),
    /// A call that gets here ends so.
    DeadEnd(Outcome),
}

/// Where a linker put a program.
pub(super) struct Placement {
    /// The address of each unit.
    pub addresses: Vec<u64>,
    /// The file that holds it, for an emulator.
    pub executable: Option<std::sync::Arc<qemu::Executable>>,
}

struct Builder {
    program: Program,
    adapters: Adapters,
    /// The unit of each function.
    names: HashMap<String, usize>,
}

impl Program {
    /// Links functions of one target, which may call each other by name, and Cranelift's libcalls.
    ///
    /// A function without code, like a name that is not among them, gives [`Outcome::NotRun`] to any call that
    /// reaches it. Code with relocations must be compiled as [`Loadable`](crate::Loadable).
    pub fn link<'a>(functions: impl IntoIterator<Item = (&'a Function, Option<&'a Compiled>)>) -> Self {
        let functions = Vec::from_iter(functions);
        let sample = functions.iter().find_map(|(_, compiled)| *compiled);
        let kind = sample.ok_or_else(|| "it did not compile".to_owned()).and_then(|sample| Kind::of(&sample.target));
        let mut program = Program {
            kind: *kind.as_ref().unwrap_or(&Kind::Native),
            units: vec![Unit::default(); functions.len()],
            entries: Vec::new(),
            imports: Vec::new(),
            lacking: Vec::new(),
            placement: OnceLock::new(),
        };
        let (Some(sample), Ok(kind)) = (sample, &kind) else {
            let cause = kind.err().unwrap_or_default();
            program.entries.extend(functions.iter().map(|_| Err(Outcome::NotRun(cause.clone()))));
            return program;
        };
        program.lacking = kind.lacks(&sample.target);
        let names = functions.iter().enumerate().rev().map(|(unit, (function, _))| (function.name.to_string(), unit));
        let adapters = Adapters::new(sample, &program.lacking);
        let mut builder = Builder { program, adapters, names: names.collect() };
        for (unit, (function, compiled)) in functions.into_iter().enumerate() {
            builder.add_function(unit, function, compiled);
        }
        builder.program.skip_known_faults();
        builder.program
    }

    /// A function is not called if it may reach an instruction that the emulator gets wrong.
    fn skip_known_faults(&mut self) {
        let Kind::Emulated(emulator) = self.kind else { return };
        let mut faults = Vec::from_iter(self.units.iter().map(|unit| emulator.known_fault(&unit.bytes)));
        let mut pending = Vec::from_iter((0..faults.len()).filter(|&unit| faults[unit].is_some()));
        while let Some(callee) = pending.pop() {
            for (caller, unit) in self.units.iter().enumerate() {
                if faults[caller].is_none() && unit.references.iter().any(|it| it.to == Destination::Unit(callee)) {
                    faults[caller] = faults[callee];
                    pending.push(caller);
                }
            }
        }
        for (entry, fault) in self.entries.iter_mut().zip(faults) {
            fault.into_iter().for_each(|fault| *entry = Err(Outcome::Skipped(fault.into())));
        }
    }

    /// Links those that need an emulator into one file for each, since starting a linker is dear.
    pub(crate) fn prepare(programs: &[&Program]) {
        let mut waiting = programs.to_vec();
        waiting.retain(|program| program.placement.get().is_none());
        while let Some(kind) = waiting.first().map(|program| program.kind) {
            let alike = Vec::from_iter(waiting.extract_if(.., |program| program.kind == kind));
            let Kind::Emulated(emulator) = kind else { continue };
            match qemu::Executable::link(emulator, &alike) {
                Ok(placements) => alike.iter().zip(placements).for_each(|(it, own)| drop(it.placement.set(Ok(own)))),
                Err(cause) => alike.iter().for_each(|it| drop(it.placement.set(Err(cause.clone())))),
            }
        }
    }

    pub(super) fn entry(&self, function: usize) -> Result<&Entry, Outcome> {
        self.entries[function].as_ref().map_err(Outcome::clone)
    }

    pub(super) fn placement(&self) -> Result<&Placement, Outcome> {
        if self.placement.get().is_none() {
            Self::prepare(&[self]);
        }
        let load = || Ok(Placement { addresses: jit::load(&self.units)?, executable: None });
        self.placement.get_or_init(load).as_ref().map_err(|cause| Outcome::NotRun(format!("linking failed: {cause}")))
    }

    /// The unit that `address` is in, and the offset there.
    pub(super) fn locate(&self, address: u64) -> Option<(&Unit, u32)> {
        let starts = &self.placement.get()?.as_ref().ok()?.addresses;
        let index = starts.partition_point(|&start| start <= address).checked_sub(1)?;
        let (unit, offset) = (&self.units[index], address - starts[index]);
        (offset < unit.bytes.len() as u64).then_some((unit, offset as u32))
    }
}

impl Builder {
    fn add_function(&mut self, index: usize, function: &Function, compiled: Option<&Compiled>) {
        let dead_end = |cause| Role::DeadEnd(Outcome::NotRun(format!("{} {cause}", function.name)));
        let unit = compiled.ok_or_else(|| "did not compile".to_owned()).and_then(|compiled| {
            self.add_indirect_callees(function);
            Unit::new(compiled, |name| self.resolve(name, &compiled.optimized))
        });
        self.program.units[index] = unit.unwrap_or_else(|cause| self.stub(dead_end(cause), None, index));

        let signature = function.signature.clone();
        let trampoline = self.adapters.trampoline(&signature).map(|unit| self.add(unit)).map_err(Outcome::NotRun);
        self.program.entries.push(trampoline.map(|trampoline| Entry { signature, code: index, trampoline }));
    }

    fn add_indirect_callees(&mut self, function: &Function) {
        for inst in function.layout.blocks().flat_map(|block| function.layout.block_insts(block)) {
            if let InstructionData::CallIndirect { .. } | InstructionData::TryCallIndirect { .. } =
                function.dfg.insts[inst]
                && let Some(signature) = function.dfg.call_signature(inst).map(|it| &function.dfg.signatures[it])
                && self.program.imports.iter().all(|it| it.role != Role::Indirect || it.signature != *signature)
            {
                self.import(Role::Indirect, Some(signature));
            }
        }
    }

    fn resolve(&mut self, name: &ExternalName, function: &Function) -> Destination {
        let text = name.display(Some(&function.params)).to_string();
        if let Some(&unit) = self.names.get(&text) {
            return Destination::Unit(unit);
        }
        let declared = function.dfg.ext_funcs.values().find(|callee| callee.name == *name);
        let signature = declared.map(|callee| &function.dfg.signatures[callee.signature]);
        let is_native = self.program.kind == Kind::Native;
        let skip = |what| Role::DeadEnd(Outcome::Skipped(format!("{what} is provided only on x86-64")));
        let unit = match (name, signature) {
            (ExternalName::LibCall(libcall), _) if is_native && let Some(address) = runtime::libcall(*libcall) => {
                self.add(Unit::jump_to(address))
            }
            _ if is_native && text == THROW => self.add(Unit::jump_to(runtime::throw as *const () as u64)),
            _ if text == THROW => self.import(skip(THROW), None),
            (ExternalName::LibCall(libcall), Some(_)) => self.import(Role::LibCall(*libcall), signature),
            (ExternalName::LibCall(_), None) => self.import(skip(&text), None),
            (_, Some(_)) => self.import(Role::Named(text.clone()), signature),
            (_, None) => return Destination::Address(addresses::of_symbol(&text)),
        };
        self.names.insert(text, unit);
        Destination::Unit(unit)
    }

    fn import(&mut self, role: Role, signature: Option<&Signature>) -> usize {
        let index = self.add(Unit::default());
        self.program.units[index] = self.stub(role, signature, index);
        index
    }

    /// The code of a new import, which is to be the unit at `index`.
    fn stub(&mut self, role: Role, signature: Option<&Signature>, index: usize) -> Unit {
        let signature = signature.cloned().unwrap_or_else(|| Signature::new(CallConv::SystemV));
        match self.adapters.stub(&signature, self.program.imports.len()) {
            Ok(mut unit) => {
                let host = self.host();
                unit.references.iter_mut().filter(|it| it.to == Destination::Host).for_each(|it| it.to = host);
                self.program.imports.push(Import { role, signature, unit: index });
                unit
            }
            Err(cause) => {
                assert!(!matches!(role, Role::DeadEnd(_)), "a function with no values compiles: {cause}");
                self.stub(Role::DeadEnd(Outcome::NotRun(cause)), None, index)
            }
        }
    }

    /// What a stub calls.
    fn host(&mut self) -> Destination {
        match self.program.kind {
            Kind::Native => Destination::Address(runtime::call_host as *const () as u64),
            Kind::Pulley => Destination::Unit(self.add(Unit::pulley_host_call())),
            Kind::Emulated(_) => Destination::Host,
        }
    }

    fn add(&mut self, unit: Unit) -> usize {
        self.program.units.push(unit);
        self.program.units.len() - 1
    }
}
