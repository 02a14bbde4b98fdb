//! Real memory for machine code: the pages that the interpreter touched, and nothing round them.

use std::collections::BTreeSet;
use std::io;

use crate::interpret::heap::{Heap, PAGE, REGION};

const PAGE_BYTES: usize = PAGE as usize;

/// Memory mapped at a fixed address. Only a sandbox's process makes one.
struct Mapping {
    address: u64,
    length: usize,
}

impl Mapping {
    fn new(address: u64, length: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: without `MAP_FIXED` the address is a hint, so no existing mapping is replaced.
        let mapped = unsafe { libc::mmap(address as *mut _, length, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
        if mapped == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let mapping = Mapping { address: mapped as u64, length };
        if mapping.address == address { Ok(mapping) } else { Err(io::ErrorKind::AddrInUse.into()) }
    }

    fn page(&mut self, address: u64) -> Option<&mut [u8; PAGE_BYTES]> {
        let inside = address >= self.address && address + PAGE <= self.address + self.length as u64;
        // SAFETY: the page lies in this mapping, which is writable and which `self` owns.
        inside.then(|| unsafe { &mut *(address as *mut [u8; PAGE_BYTES]) })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: `self` owns the mapping, and no borrow of it outlives `self`.
        unsafe { libc::munmap(self.address as *mut _, self.length) };
    }
}

pub(super) struct GuardedMemory {
    mappings: Vec<Mapping>,
    /// Each page that was filled, and with what.
    pages: Vec<(u64, [u8; PAGE_BYTES])>,
}

impl GuardedMemory {
    /// Maps the pages that `heap` touched, and `extra` ones, as they were before the run.
    pub fn new(heap: &Heap, extra: impl Iterator<Item = u64>) -> io::Result<Self> {
        Self::map(heap, extra, PAGE)
    }

    /// The same contents with no guards, for repeated calls that may wander as they overwrite their data.
    pub fn without_guards(heap: &Heap) -> io::Result<Self> {
        Self::map(heap, std::iter::empty(), REGION)
    }

    fn map(heap: &Heap, extra: impl Iterator<Item = u64>, unit: u64) -> io::Result<Self> {
        let pages: BTreeSet<u64> = heap.touched.keys().copied().chain(extra).map(|at| at & !(PAGE - 1)).collect();
        let mut memory = GuardedMemory { mappings: Vec::new(), pages: Vec::new() };
        for address in pages {
            let mut bytes = heap.contents.page(address);
            for (at, byte) in heap.touched.range(address..address + PAGE) {
                bytes[(at - address) as usize] = byte.before;
            }
            let start = address & !(unit - 1);
            if memory.mappings.last().is_none_or(|last| last.address != start) {
                memory.mappings.push(Mapping::new(start, unit as usize)?);
            }
            *memory.page(address) = bytes;
            memory.pages.push((address, bytes));
        }
        Ok(memory)
    }

    /// Each byte that no longer has its first value, in order of address.
    pub fn changes(mut self) -> Vec<(u64, u8)> {
        let mut changes = Vec::new();
        for (address, before) in std::mem::take(&mut self.pages) {
            let after = self.page(address);
            for (start, (old, new)) in (address..).step_by(64).zip(before.chunks(64).zip(after.chunks(64))) {
                if old != new {
                    let bytes = (start..).zip(old.iter().zip(new));
                    changes.extend(bytes.filter(|(_, (old, new))| old != new).map(|(at, (_, &new))| (at, new)));
                }
            }
        }
        changes
    }

    fn page(&mut self, address: u64) -> &mut [u8; PAGE_BYTES] {
        let index = self.mappings.partition_point(|mapping| mapping.address <= address) - 1;
        self.mappings[index].page(address).expect("every filled page is mapped")
    }
}
