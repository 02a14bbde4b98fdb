//! Where things lie when code runs. No process uses these addresses, so every machine can have the same ones.
//!
//! From low to high: a gap, the stack, code, and the arena of data, which starts with the symbols.
#![cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), allow(dead_code))]

use std::ops::Range;

/// The unit in which memory is mapped and guarded.
pub(crate) const PAGE: u64 = 4096;

/// The room around one pointer: a scaled 32-bit index fits on either side.
pub(crate) const REGION: u64 = 1 << 38;
pub(crate) const REGIONS: u64 = 32;
pub(crate) const ARENA: Range<u64> = 0x2000_0000_0000..0x2000_0000_0000 + REGIONS * REGION;

/// Code reaches these by a 32-bit distance, as a `colocated` symbol asks.
pub(crate) const SYMBOLS: Range<u64> = ARENA.start..ARENA.start + (1 << 30);
pub(crate) const CODE: Range<u64> = ARENA.start - (1 << 29)..ARENA.start;

pub(crate) const STACK_BYTES: u64 = 32 << 20;
pub(crate) const STACK: Range<u64> = CODE.start - (1 << 30) - STACK_BYTES..CODE.start - (1 << 30);
/// It is wide because a large frame is not probed unless the file asks for that.
pub(crate) const BELOW_STACK: Range<u64> = STACK.start - (1 << 32)..STACK.start;
pub(crate) const SIGNAL_STACK: Range<u64> = STACK.end + (1 << 20)..STACK.end + (2 << 20);

/// The middle of a region of the arena.
pub(crate) fn pointer_into(region: u64) -> u64 {
    ARENA.start + region % REGIONS * REGION + REGION / 2
}

/// The address of the data that goes by `name`. Two names may share one, which CLIF allows.
pub(crate) fn of_symbol(name: &str) -> u64 {
    const ROOM: u64 = 1 << 18;
    let hash = name.bytes().fold(0, |hash, byte| mix(hash ^ u64::from(byte)));
    SYMBOLS.start + (1 + hash % ((SYMBOLS.end - SYMBOLS.start) / ROOM - 1)) * ROOM
}

/// A hash that is the same in every process and release.
pub(crate) fn mix(bits: u64) -> u64 {
    let mut hash = bits.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    hash ^ hash >> 31
}
