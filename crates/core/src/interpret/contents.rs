//! What a run finds in memory that it has not written, and gets back from a function that is not there.

use std::collections::HashMap;

use cranelift_codegen::ir::{GlobalValue, Inst};

use crate::execute::addresses::{PAGE, mix, pointer_into};
use crate::execute::scene::Page;
use crate::target::Platform;

/// Elements of all the usual sizes fill this exactly.
const RANGE_BYTES: u64 = 240;
/// Pointers that one instruction finds lie this far apart, and those of different ones farther.
const NODE_BYTES: u64 = 0x2040;

/// Where a value comes from that might be a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// A parameter of the function that is called first.
    Param(usize),
    /// A load, or a call of a stand-in, in the function of that index.
    Inst(usize, Inst),
    /// A link in the chain of loads that leads to a stack limit.
    Global(GlobalValue),
    /// An address that a JIT wrote into the code.
    Constant(u64),
    /// A stack slot, a symbol or a function.
    Placed,
}

/// What kind of pointer a source gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Pointer {
    Valid,
    /// The function tests it, so it is sometimes null.
    Optional,
    /// The end of a short range that starts at this other one.
    EndOf(Source),
}

/// The sources that give pointers. CLIF has no type for those.
pub(crate) type Pointers = HashMap<Source, Pointer>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Style {
    #[default]
    Random,
    /// Every aligned word is a small number, so that it can serve as an index or a length.
    Small,
    /// Like a program's state: many zeros, small numbers, and these constants.
    Sparse([u32; 4]),
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Contents {
    pub seed: u64,
    pub style: Style,
    pub platform: Platform,
    /// All pointers lie within a few bytes of each other.
    pub overlap: bool,
    pub misaligned: bool,
    /// How far the contents and all pointers are moved.
    pub shift: u64,
    /// A page that faults.
    pub hole: Option<u64>,
}

impl Contents {
    /// A number in this style, for any `index`.
    pub(super) fn number(&self, index: u64) -> u64 {
        let hash = mix(index ^ self.seed);
        let sparse = |bits: u64, constants: [u32; 4]| match bits & 7 {
            0..4 => 0,
            4 | 5 => bits >> 3 & 3,
            6 => constants[bits as usize >> 3 & 3].into(),
            _ => bits >> 3 & 0x1f1f_1f7f,
        };
        match (self.style, hash >> 20 & 15) {
            (Style::Small, _) => hash & 0x3f,
            (Style::Sparse(constants), _) => sparse(hash, constants) | sparse(hash >> 32, constants) << 32,
            (Style::Random, 0) => 0,
            (Style::Random, 1) => u64::MAX,
            (Style::Random, _) => hash,
        }
    }

    pub(super) fn bytes_of(&self, word: u64) -> [u8; 8] {
        if self.platform.big_endian { word.to_be_bytes() } else { word.to_le_bytes() }
    }

    pub fn byte(&self, address: u64) -> u8 {
        let at = address.wrapping_sub(self.shift);
        self.bytes_of(self.number(at / 8))[(at % 8) as usize]
    }

    pub fn page(&self, address: u64) -> Page {
        let at = address.wrapping_sub(self.shift);
        let mut words = [[0; 8]; PAGE as usize / 8 + 1];
        for (index, word) in (at / 8..).zip(&mut words) {
            *word = self.bytes_of(self.number(index));
        }
        *words.as_flattened()[(at % 8) as usize..].first_chunk().expect("there is a word to spare")
    }

    /// The pointer that `source` gives the `nth` time that it gives a new one.
    pub fn pointer(&self, source: Source, kind: Pointer, nth: u64) -> u64 {
        let (key, is_param) = match source {
            Source::Param(index) => (index as u64, true),
            Source::Inst(function, inst) => (mix((function as u64 + 1) << 32 | u64::from(inst.as_u32())), false),
            Source::Global(value) => (mix(!u64::from(value.as_u32())), false),
            Source::Constant(address) => return address,
            Source::Placed => unreachable!("the machine places these"),
        };
        let luck = mix(mix(key ^ self.seed).wrapping_add(nth));
        match kind {
            Pointer::EndOf(start) => return self.pointer(start, Pointer::Valid, nth) + luck % 3 * RANGE_BYTES,
            Pointer::Optional if luck >> 8 & 3 == 0 => return 0,
            _ => {}
        }
        let place = match () {
            () if self.overlap => pointer_into(0),
            () if is_param => pointer_into(key),
            () => pointer_into(key) + ((1 + (key >> 8 & 0xfff)) << 22),
        };
        let step = if self.misaligned { [1, 8][(luck >> 4 & 1) as usize] } else { 16 };
        place + nth * NODE_BYTES + step * (luck & 3) + self.shift
    }
}
