//! Stack slots, laid far apart so that an access outside its slot is noticed.

use std::collections::HashMap;
use std::ops::Range;

use cranelift_codegen::ir::{Function, StackSlot};

use super::End;

const WINDOW: Range<u64> = 0x1000_0000_0000..0x2000_0000_0000;
const GRID: u64 = 1 << 16;
/// Small slots then start 47 steps apart. That is prime, so no round index leads from one into another.
const GAP: u64 = 46 * GRID;

/// Where stacks lie. Whatever is added to a slot's address, each bit above its alignment differs between two of them.
pub(super) const SKEWS: [u64; 3] = [0, 0x0555_5555_5555, 0x0aaa_aaaa_aaaa];

/// Part of a slot that a stand-in was given a pointer to, and may have written.
#[derive(Clone)]
pub(super) struct Loan {
    pub bytes: Range<u64>,
    /// The call's place in the script.
    pub call: usize,
    pub arg: usize,
}

pub(super) struct Stack {
    /// The slots of each live frame.
    frames: Vec<Vec<Range<u64>>>,
    /// `None` where CLIF leaves the value open.
    pub bytes: HashMap<u64, Option<u8>>,
    loans: Vec<Loan>,
    next: u64,
    skew: u64,
}

impl Stack {
    /// `skew` is one of [`SKEWS`].
    pub fn new(skew: u64) -> Self {
        Stack { frames: Vec::new(), bytes: HashMap::new(), loans: Vec::new(), next: WINDOW.start + skew, skew }
    }

    pub fn contains(address: u64) -> bool {
        WINDOW.contains(&address)
    }

    pub fn push(&mut self, function: &Function) {
        let slots = function.sized_stack_slots.values().map(|slot| {
            let align = 1 << slot.align_shift.min(24);
            let start = (self.next + GAP).next_multiple_of(GRID.max(align)) + self.skew % GRID / align * align;
            self.next = start + u64::from(slot.size);
            start..self.next
        });
        self.frames.push(slots.collect());
    }

    pub fn pop(&mut self) {
        if let Some(first) = self.frames.pop().as_ref().and_then(|slots| slots.first()) {
            self.bytes.retain(|&address, _| address < first.start);
            self.loans.retain(|loan| loan.bytes.start < first.start);
        }
    }

    pub fn address(&self, slot: StackSlot) -> u64 {
        self.frames.last().expect("a running function has a frame")[slot.as_u32() as usize].start
    }

    pub fn load(&self, address: u64, size: u32) -> Result<u128, End> {
        self.check(address, size)?;
        (0..size).try_fold(0, |bits, index| {
            let byte = self.bytes.get(&(address + u64::from(index)));
            let byte = byte.ok_or(End::Undefined("a stack slot is read before it is written"))?;
            Ok(bits | u128::from(byte.ok_or(super::READS_OPEN_BITS)?) << (8 * index))
        })
    }

    pub fn store(&mut self, address: u64, size: u32, (bits, open): (u128, u128)) -> Result<(), End> {
        self.check(address, size)?;
        for index in 0..size {
            let byte = ((open >> (8 * index)) as u8 == 0).then_some((bits >> (8 * index)) as u8);
            self.bytes.insert(address + u64::from(index), byte);
        }
        Ok(())
    }

    /// `None` for a byte that is open, or was never written.
    pub fn read(&self, address: u64) -> Result<Option<u8>, End> {
        self.check(address, 1).map(|()| self.bytes.get(&address).copied().flatten())
    }

    pub fn write(&mut self, address: u64, byte: Option<u8>) -> Result<(), End> {
        self.check(address, 1).map(|()| _ = self.bytes.insert(address, byte))
    }

    /// From `address` to the end of the live slot that it is in.
    pub fn rest_of_slot(&self, address: u64) -> Option<Range<u64>> {
        self.frames.iter().rev().flatten().find(|slot| slot.contains(&address)).map(|slot| address..slot.end)
    }

    pub fn lend(&mut self, loan: Loan) {
        self.loans.retain(|earlier| earlier.bytes != loan.bytes);
        self.loans.push(loan);
    }

    /// The last loan of the byte at `address`.
    pub fn loan_at(&self, address: u64) -> Option<Loan> {
        self.loans.iter().rev().find(|loan| loan.bytes.contains(&address)).cloned()
    }

    fn check(&self, address: u64, size: u32) -> Result<(), End> {
        let mut slots = self.frames.iter().rev().flatten();
        if slots.any(|slot| slot.start <= address && address + u64::from(size) <= slot.end) {
            Ok(())
        } else {
            Err(End::Undefined("an access leaves its stack slot"))
        }
    }
}
