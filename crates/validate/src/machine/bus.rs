//! Sends one instruction's memory accesses to the stack, the constants or the heap.

use shiftfold_semantics::Term;
use shiftfold_semantics::x86::Memory;

use super::Executor;
use super::state::{Area, Private};
use crate::Stop;
use crate::abi::WORD;
use crate::heap::{Location, offset_from};
use crate::source::little_endian;

/// System V lets a function use this much below its stack pointer.
const RED_ZONE: i64 = 128;

pub struct Bus<'a, 'b, 'c> {
    pub executor: &'a mut Executor<'b, 'c>,
    pub guard: &'a mut Term,
    pub private: &'a mut Private,
    pub stack_pointer: Term,
    /// An access cannot fail by itself, so the first failure waits here.
    pub stop: Option<Stop>,
}

enum Target {
    Private(Area, i64),
    /// The function's own bytes, at this offset.
    Code(Term),
    Heap(Location),
}

impl Bus<'_, '_, '_> {
    /// Finds what `address` points at, and records how the access can fault.
    fn target(&mut self, address: Term, bits: u32, is_store: bool) -> Result<Target, Stop> {
        let Executor { abi, entry, .. } = *self.executor;
        let size = i64::from(bits / 8);
        let mut private = |area, offset: i64, allowed: std::ops::Range<i64>| {
            let is_outside = offset < allowed.start || offset > allowed.end - size;
            self.executor.fault(*self.guard & Term::bool(is_outside), "reaches outside the function's stack");
            Ok(Target::Private(area, offset.clamp(i64::MIN / 2, i64::MAX / 2)))
        };
        if let Some(offset) = offset_from(abi.stack_pointer, address)
            && !abi.slots.iter().any(|slot| slot.contains(&offset))
        {
            let top = offset_from(abi.stack_pointer, self.stack_pointer).unwrap_or(0);
            let slots_above = abi.slots.iter().map(|slot| slot.start).filter(|&start| start > offset);
            return private(
                Area::Stack,
                offset,
                top - RED_ZONE..slots_above.fold(WORD + abi.stack_argument_bytes, i64::min),
            );
        }
        if let Some((register, bytes)) = abi.result_area
            && let Some(offset) = offset_from(entry.register(register), address)
        {
            return private(Area::Results, offset, 0..bytes);
        }
        let code_base = entry.cpu.code_base;
        if address.variables().contains(&code_base.variables()[0]) {
            self.executor.fault(*self.guard & Term::bool(is_store), "writes to the function's code");
            return Ok(Target::Code(address - code_base));
        }
        let at = self.executor.heap.recognize(address, self.executor.oracle)?;
        let faults = self.executor.heap.faults(at, bits, is_store);
        let verb = if is_store {
            "writes memory that may be unmapped or read-only"
        } else {
            "reads memory that may be unmapped"
        };
        self.executor.trap_if(self.guard, faults, verb);
        Ok(Target::Heap(at))
    }

    /// Reads a constant, or an entry of a table.
    fn load_code(&mut self, offset: Term, bits: u32) -> Result<Term, Stop> {
        let mut value = Term::zero(bits);
        for start in self.executor.offsets(offset, *self.guard)? {
            let is_here = offset.equals(offset.like(start.into()));
            let bytes = self.executor.bytes.get(start as usize..).and_then(|rest| rest.get(..bits as usize / 8));
            match bytes {
                Some(bytes) => value = is_here.ite(little_endian(bytes), value),
                None => self.executor.fault(*self.guard & is_here, "reads outside the function's constants"),
            }
        }
        Ok(value)
    }
}

impl Memory for Bus<'_, '_, '_> {
    fn load(&mut self, address: Term, bits: u32) -> Term {
        let value = self.target(address, bits, false).and_then(|target| match target {
            Target::Private(area, offset) => Ok(self.private.load(area, offset, bits)),
            Target::Code(offset) => self.load_code(offset, bits),
            Target::Heap(at) => Ok(self.executor.heap.load(&self.executor.machine.behaviour.writes, at, bits)),
        });
        value.unwrap_or_else(|stop| {
            self.stop.get_or_insert(stop);
            Term::zero(bits)
        })
    }

    fn store(&mut self, address: Term, value: Term) {
        match self.target(address, value.width(), true) {
            Ok(Target::Private(area, offset)) => self.private.store(area, offset, value),
            Ok(Target::Heap(at)) => self.executor.machine.behaviour.writes.store(*self.guard, at, value),
            Ok(Target::Code(_)) => {}
            Err(stop) => self.stop = self.stop.take().or(Some(stop)),
        }
    }
}
