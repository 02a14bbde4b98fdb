//! A sparse heap: terabytes of addresses, of which only the bytes that a run touches exist.
//!
//! The addresses are real ones that no process uses, so machine code can be given the same memory.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_codegen::ir::{AliasRegion, MemFlagsData};

use super::End;

/// The unit in which memory is mapped and guarded.
pub(crate) const PAGE: u64 = 4096;
/// The room around one pointer: a scaled 32-bit index fits on either side.
pub(crate) const REGION: u64 = 1 << 38;
const REGIONS: u64 = 16;
const ARENA: Range<u64> = 0x2000_0000_0000..0x2000_0000_0000 + REGIONS * REGION;

/// The middle of a region of the heap.
pub(crate) fn pointer_into(region: usize) -> u64 {
    ARENA.start + region as u64 % REGIONS * REGION + REGION / 2
}

/// What memory holds before a run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Contents {
    pub seed: u64,
    /// Every aligned word is a small number, so that it can serve as an index or a length.
    pub small: bool,
    /// How far the contents are moved, to follow pointers that were moved as far.
    pub shift: u64,
    /// A page that faults.
    pub hole: Option<u64>,
}

impl Contents {
    fn word(&self, index: u64) -> u64 {
        let mut hash = (index ^ self.seed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        hash ^= hash >> 31;
        match hash >> 20 & 15 {
            _ if self.small => hash & 0x3f,
            0 => 0,
            1 => u64::MAX,
            _ => hash,
        }
    }

    pub fn byte(&self, address: u64) -> u8 {
        let at = address.wrapping_sub(self.shift);
        (self.word(at / 8) >> (at % 8 * 8)) as u8
    }

    pub fn page(&self, address: u64) -> [u8; PAGE as usize] {
        let at = address.wrapping_sub(self.shift);
        let mut words = [[0; 8]; PAGE as usize / 8 + 1];
        for (index, word) in (at / 8..).zip(&mut words) {
            *word = self.word(index).to_le_bytes();
        }
        *words.as_flattened()[(at % 8) as usize..].first_chunk().expect("there is a word to spare")
    }
}

/// A byte that a run has touched.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Byte {
    pub before: u8,
    /// `None` where CLIF leaves the value open.
    pub after: Option<u8>,
    written: bool,
    promised_readonly: bool,
    alias_region: Option<AliasRegion>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Heap {
    pub contents: Contents,
    pub touched: BTreeMap<u64, Byte>,
    /// An access met an address that does not exist.
    pub missed: bool,
    /// The addresses at which a store has changed the value, since this was last cleared.
    pub(super) changed: Vec<u64>,
}

impl Heap {
    pub fn new(contents: Contents) -> Self {
        Heap { contents, ..Heap::default() }
    }

    /// Makes `value` the initial contents of a word that nothing has touched yet.
    pub(super) fn plant(&mut self, address: u64, value: u64, flags: MemFlagsData) {
        if self.holds(address, 8) && self.touched.range(address..address + 8).next().is_none() {
            for (at, byte) in (address..).zip(value.to_le_bytes()) {
                self.touched.insert(at, Byte::new(byte, flags));
            }
        }
    }

    pub(super) fn load(&mut self, address: u64, size: u32, flags: MemFlagsData) -> Result<u128, End> {
        self.check(address, size, flags)?;
        let mut bytes = [0; 16];
        for (at, slot) in (address..).zip(&mut bytes[..size as usize]) {
            let byte = self.touch(at, flags);
            byte.promised_readonly |= flags.readonly();
            byte.keeps_promises(flags)?;
            *slot = byte.after.ok_or(super::READS_NAN)?;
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
    ) -> Result<(), End> {
        let outcome = self.check(address, size, flags);
        for index in 0..size {
            let at = address.wrapping_add(index.into());
            if self.holds(at, 1) {
                // A store that traps may be split in two, and so may write the part that exists.
                let settled = outcome.is_ok() && (open >> (8 * index)) as u8 == 0;
                let byte = self.touch(at, flags);
                let after = settled.then_some((bits >> (8 * index)) as u8);
                let changes = std::mem::replace(&mut byte.after, after) != after;
                byte.written = true;
                byte.keeps_promises(flags)?;
                self.changed.extend(changes.then_some(at));
            }
        }
        outcome
    }

    pub(super) fn open_changed_bytes(&mut self) {
        for at in self.changed.drain(..) {
            self.touched.entry(at).and_modify(|byte| byte.after = None);
        }
    }

    fn holds(&self, address: u64, size: u64) -> bool {
        let exists = |at: u64| ARENA.contains(&at) && self.contents.hole != Some(at & !(PAGE - 1));
        exists(address) && exists(address + size - 1)
    }

    fn check(&mut self, address: u64, size: u32, flags: MemFlagsData) -> Result<(), End> {
        let size = u64::from(size);
        if flags.aligned() && !address.is_multiple_of(size) {
            return Err(End::Undefined("an `aligned` access is misaligned"));
        }
        if self.holds(address, size) {
            return Ok(());
        }
        self.missed = true;
        // The first page and the kernel's half fault in every process. Anything else may be mapped.
        let last = address.wrapping_add(size - 1);
        let faults = |at: u64| ARENA.contains(&at) || !(PAGE..1 << 57).contains(&at);
        let Some(code) = flags.trap_code().filter(|_| faults(address) && faults(last)) else {
            return Err(End::Undefined("an access misses the memory that it was given"));
        };
        // The part before the fault must exist, or an access that is too narrow would trap too.
        for at in [address, last] {
            if self.holds(at, 1) {
                self.touch(at, flags);
            }
        }
        Err(End::Trapped(code))
    }

    fn touch(&mut self, address: u64, flags: MemFlagsData) -> &mut Byte {
        let contents = &self.contents;
        self.touched.entry(address).or_insert_with(|| Byte::new(contents.byte(address), flags))
    }
}

impl Byte {
    fn new(value: u8, flags: MemFlagsData) -> Self {
        Byte {
            before: value,
            after: Some(value),
            written: false,
            promised_readonly: false,
            alias_region: flags.alias_region(),
        }
    }

    /// The optimizer relies on `readonly` and on alias regions, so a run that breaks them means nothing.
    fn keeps_promises(&self, flags: MemFlagsData) -> Result<(), End> {
        if self.written && self.promised_readonly {
            Err(End::Undefined("`readonly` memory is written"))
        } else if self.alias_region != flags.alias_region() {
            Err(End::Undefined("two alias regions overlap"))
        } else {
            Ok(())
        }
    }
}
