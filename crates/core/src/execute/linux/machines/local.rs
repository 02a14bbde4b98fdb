//! The child process itself, as a machine.

use std::io;
use std::ops::Range;

use super::super::guard::{self, Guard};
use super::super::mapping;
use super::{Call, Host, Kind, Machine, Memory, Stop, pulley, runtime};

pub(in crate::execute) struct Local {
    pub guard: Guard,
}

/// The memory of this process.
pub(super) struct Own;

impl Memory for Own {
    fn read(&mut self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(ranges.iter().map(|range| (range.end - range.start) as usize).sum());
        for range in ranges.iter().filter(|range| !range.is_empty()) {
            let (start, len) = (range.start as *const u8, (range.end - range.start) as usize);
            // SAFETY: none. A bad address faults, in a process that exists to be expendable.
            bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(start, len) });
        }
        Ok(bytes)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()> {
        // SAFETY: as for `read`.
        unsafe { libc::memcpy(address as *mut _, bytes.as_ptr().cast(), bytes.len()) };
        Ok(())
    }
}

impl Memory for Local {
    fn read(&mut self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        Own.read(ranges)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()> {
        Own.write(address, bytes)
    }
}

impl Machine for Local {
    fn map(&mut self, pages: Range<u64>) -> io::Result<()> {
        mapping::map(pages)
    }

    fn unmap(&mut self, pages: Range<u64>) -> io::Result<()> {
        // SAFETY: a machine is asked to unmap only what it mapped, and we keep no reference into that.
        unsafe { mapping::unmap(pages) };
        Ok(())
    }

    fn run(&mut self, call: &mut Call, host: &mut dyn Host) -> io::Result<Result<(), Stop>> {
        let restore = if call.restore.is_empty() { 0 } else { call.restore.as_ptr() as u64 };
        let args = [call.callee, call.slots.as_mut_ptr() as u64, call.repeats, restore];
        self.guard.restart_clock();
        Ok(guard::with_alarm(call.limit, || match call.program.kind {
            Kind::Pulley => pulley::run(&mut self.guard, call.trampoline, args, host),
            // SAFETY: the trampoline was made for this signature and these slots. What the callee does
            // is confined to this process, which exists to be expendable.
            _ => runtime::serving(call.program, host, || unsafe {
                self.guard.call(call.trampoline, args, runtime::redirect)
            }),
        }))
    }
}
