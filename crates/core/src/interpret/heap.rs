//! A sparse heap: terabytes of addresses, of which only the bytes that a run touches exist.
//!
//! The addresses are real ones that no process uses, so machine code can be given the same memory.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_codegen::ir::{AliasRegion, MemFlagsData};

use super::End;
use super::contents::Contents;
use crate::execute::addresses::{ARENA, PAGE};
use crate::execute::scene::weigh_change;

/// The addresses that a process may be given.
pub(crate) const USER_SPACE: Range<u64> = 1 << 16..(1 << 47) - PAGE;
/// The room on either side of an address that is a constant: a 32-bit index fits.
const AROUND_CONSTANT: u64 = 1 << 33;

/// A byte that a run has touched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Byte {
    pub before: u8,
    /// `None` where CLIF leaves the value open.
    pub after: Option<u8>,
    pub written: bool,
    /// The run read `before`.
    pub is_input: bool,
    promised_readonly: bool,
    /// That of the instructions that touched it, if any has.
    alias_region: Option<Option<AliasRegion>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Heap {
    pub contents: Contents,
    pub touched: BTreeMap<u64, Byte>,
    /// An access met an address that does not exist.
    pub missed: bool,
    /// The addresses at which a store has changed the value, since this was last cleared.
    pub(super) changed: Vec<u64>,
    /// Constants that are addresses. Memory exists around them too.
    constants: Vec<u64>,
    digest: u64,
    open_bytes: usize,
}

impl Heap {
    pub fn new(contents: Contents, constants: Vec<u64>) -> Self {
        Heap { contents, constants, ..Heap::default() }
    }

    /// The pages that were touched, in order.
    pub fn pages(&self) -> Vec<u64> {
        let from = |start: u64| self.touched.range(start..).next().map(|(at, _)| at & !(PAGE - 1));
        std::iter::successors(from(0), |page| from(page + PAGE)).collect()
    }

    /// Whether the word at `address` exists, and nothing has touched it.
    pub(super) fn is_fresh(&self, address: u64) -> bool {
        self.holds(address, 8) && self.touched.range(address..address + 8).next().is_none()
    }

    /// Makes `value` the initial contents of a fresh word.
    pub(super) fn plant(&mut self, address: u64, value: u64) {
        self.touched.extend((address..).zip(self.contents.bytes_of(value).map(Byte::new)));
    }

    pub(super) fn load(&mut self, address: u64, size: u32, flags: MemFlagsData, atomic: bool) -> Result<u128, End> {
        self.check(address, size, flags, atomic)?;
        let mut bytes = [0; 16];
        for (at, slot) in (address..).zip(&mut bytes[..size as usize]) {
            let byte = self.touch(at);
            byte.is_input |= !byte.written;
            byte.promised_readonly |= flags.readonly();
            byte.keep_promises(flags)?;
            *slot = byte.after.ok_or(super::READS_OPEN_BITS)?;
        }
        Ok(u128::from_le_bytes(bytes))
    }

    /// Stores `bits`, of which those in `open` may be anything.
    pub(super) fn store(
        &mut self,
        address: u64,
        size: u32,
        (bits, open): (u128, u128),
        flags: MemFlagsData,
        atomic: bool,
    ) -> Result<(), End> {
        let outcome = self.check(address, size, flags, atomic);
        for index in 0..size {
            let at = address.wrapping_add(index.into());
            if self.holds(at, 1) {
                // A store that traps may be split in two, and so may write the part that exists.
                let settled = outcome.is_ok() && (open >> (8 * index)) as u8 == 0;
                self.set(at, settled.then_some((bits >> (8 * index)) as u8)).keep_promises(flags)?;
            }
        }
        outcome
    }

    /// A callee reads a byte. It is bound by no alias region.
    pub(super) fn read(&mut self, address: u64) -> Result<Option<u8>, End> {
        self.check(address, 1, MemFlagsData::trusted(), false)?;
        let byte = self.touch(address);
        byte.is_input |= !byte.written;
        Ok(byte.after)
    }

    pub(super) fn write(&mut self, address: u64, value: Option<u8>) -> Result<(), End> {
        self.check(address, 1, MemFlagsData::trusted(), false)?;
        if self.set(address, value).promised_readonly { Err(WRITES_READONLY) } else { Ok(()) }
    }

    /// See [`Sighting::heap`](crate::execute::scene::Sighting::heap).
    pub(super) fn digest(&self) -> Option<u64> {
        (self.open_bytes == 0).then_some(self.digest)
    }

    pub(super) fn open_changed_bytes(&mut self) {
        for at in std::mem::take(&mut self.changed) {
            self.set(at, None);
        }
    }

    pub(super) fn holds(&self, address: u64, size: u64) -> bool {
        let exists = |at: u64| self.is_ours(at) && self.contents.hole != Some(at & !(PAGE - 1));
        exists(address) && exists(address + size - 1)
    }

    fn is_ours(&self, address: u64) -> bool {
        let is_near = |constant: &u64| constant.abs_diff(address) < AROUND_CONSTANT;
        ARENA.contains(&address) || (USER_SPACE.contains(&address) && self.constants.iter().any(is_near))
    }

    fn check(&mut self, address: u64, size: u32, flags: MemFlagsData, atomic: bool) -> Result<(), End> {
        let size = u64::from(size);
        let exists = self.holds(address, size);
        self.missed |= !exists;
        // Most CPUs fault on such an atomic access. x86-64 locks the bus, which a virtual machine may hold up for seconds.
        if (flags.aligned() || atomic) && !address.is_multiple_of(size) {
            return Err(End::Undefined("an `aligned` or atomic access is misaligned"));
        }
        if exists {
            return Ok(());
        }
        // The first page faults in every process, and so does what is past 48 bits. AArch64 ignores the top byte.
        let last = address.wrapping_add(size - 1);
        let faults = |at: u64| ARENA.contains(&at) || !(PAGE..1 << 48).contains(&(at << 8 >> 8));
        let traps = self.contents.platform.catches_faults && faults(address) && faults(last);
        let Some(code) = flags.trap_code().filter(|_| traps) else {
            return Err(End::Undefined("an access misses the memory that it was given"));
        };
        // The part before the fault must exist, or an access that is too narrow would trap too.
        for at in [address, last] {
            if self.holds(at, 1) {
                self.touch(at);
            }
        }
        Err(End::Trapped(code))
    }

    fn touch(&mut self, address: u64) -> &mut Byte {
        let contents = &self.contents;
        self.touched.entry(address).or_insert_with(|| Byte::new(contents.byte(address)))
    }

    fn set(&mut self, address: u64, new: Option<u8>) -> &mut Byte {
        let contents = &self.contents;
        let byte = self.touched.entry(address).or_insert_with(|| Byte::new(contents.byte(address)));
        let old = std::mem::replace(&mut byte.after, new);
        byte.written = true;
        if old != new {
            let change = weigh_change(address, old.unwrap_or(0), new.unwrap_or(0));
            self.digest = self.digest.wrapping_add(change);
            self.open_bytes = self.open_bytes + usize::from(new.is_none()) - usize::from(old.is_none());
            self.changed.push(address);
        }
        byte
    }
}

const WRITES_READONLY: End = End::Undefined("`readonly` memory is written");

impl Byte {
    fn new(before: u8) -> Self {
        let after = Some(before);
        Byte { before, after, written: false, is_input: false, promised_readonly: false, alias_region: None }
    }

    /// The optimizer relies on `readonly` and on alias regions, so a run that breaks them means nothing.
    fn keep_promises(&mut self, flags: MemFlagsData) -> Result<(), End> {
        if self.written && self.promised_readonly {
            Err(WRITES_READONLY)
        } else if *self.alias_region.get_or_insert(flags.alias_region()) != flags.alias_region() {
            Err(End::Undefined("two alias regions overlap"))
        } else {
            Ok(())
        }
    }
}
