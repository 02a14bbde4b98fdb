//! Argument values: edges, random bits, and the function's own constants.

use std::collections::BTreeSet;

use cranelift_codegen::ir::{Function, InstructionData, Type};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::compare::instructions;
use crate::interpret::bits::{infinity, join_lanes, ones};

/// How large an argument may be, if the function is to end and to stay inside its memory.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Size {
    /// A flag, or one of a few cases.
    Tiny,
    /// A length or a trip count.
    Small,
    /// An index of 32 bits, of either sign.
    Index,
    Any,
}

/// How many of the first inputs give every argument the same edge value.
const UNIFORM_INPUTS: usize = 5;

pub(super) struct Values {
    pub rng: StdRng,
    constants: Vec<u128>,
}

impl Values {
    pub fn new(function: &Function, rng: StdRng) -> Self {
        let insts = instructions(function);
        let constants = insts.filter_map(|inst| match function.dfg.insts[inst] {
            InstructionData::UnaryImm { imm, .. } => Some(imm.bits() as u128),
            _ => None,
        });
        let constants: BTreeSet<u128> = constants.collect();
        // The largest come first, since chance finds the small ones.
        Values { rng, constants: constants.into_iter().rev().collect() }
    }

    /// An argument for the input numbered `input`.
    pub fn argument(&mut self, ty: Type, size: Size, input: usize) -> u128 {
        let width = ty.lane_bits();
        if size == Size::Any && input < UNIFORM_INPUTS {
            let edges: [u128; UNIFORM_INPUTS] = [0, u128::MAX, 1, 1 << (width - 1), ones(width - 1)];
            return join_lanes(std::iter::repeat(edges[input]), ty);
        }
        // Every fourth input is one of the constants or its neighbour, until all have had their turn.
        let turn = input.saturating_sub(UNIFORM_INPUTS) / 4;
        if let Some(constant) = self.constants.get(turn / 3).filter(|_| size == Size::Any && input % 4 == 1) {
            return join_lanes(std::iter::repeat(constant.wrapping_add_signed([0, -1, 1][turn % 3])), ty);
        }
        let lane = || match (infinity(ty), size) {
            (Some(infinity), _) => self.float(width, infinity),
            (None, Size::Tiny) => self.rng.random_range(0..4),
            (None, Size::Small) if self.rng.random() => self.rng.random_range(0..=70),
            (None, Size::Small) => 1 << self.rng.random_range(0..=10.min(width - 2)),
            (None, Size::Index) => self.integer(32) as i32 as u128,
            (None, Size::Any) => self.integer(width),
        };
        join_lanes(std::iter::repeat_with(lane), ty)
    }

    /// A few of the function's constants, for it to find in memory.
    pub fn some_constants(&mut self) -> [u32; 4] {
        [(); 4].map(|()| *self.constants.choose(&mut self.rng).unwrap_or(&0) as u32)
    }

    /// An argument as large as `size` allows, to find out whether the function can take it.
    pub fn large(&mut self, ty: Type, size: Size) -> u128 {
        let bits = match size {
            Size::Tiny | Size::Small => self.rng.random_range(32..128),
            Size::Index => self.rng.random::<i32>() as u128,
            Size::Any => self.rng.random(),
        };
        bits & ones(ty.bits())
    }

    fn integer(&mut self, width: u32) -> u128 {
        let rng = &mut self.rng;
        let bit = rng.random_range(0..width);
        let nudge = rng.random_range(-1..=1);
        let amounts = [0, 1, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, 127, 128];
        match rng.random_range(0..16) {
            0 => 0u128.wrapping_add_signed(nudge),
            1 => (1u128 << (width - 1)).wrapping_add_signed(nudge),
            2 => (1u128 << bit).wrapping_add_signed(nudge),
            3 => u128::MAX << bit,
            4 => amounts[rng.random_range(0..amounts.len())],
            5 => rng.random_range(-2..=130_i128) as u128,
            6 => rng.random::<u128>() & ones(bit),
            7 => rng.random::<u128>() | u128::MAX << bit,
            8 => rng.random::<u128>() << bit,
            9..12 if !self.constants.is_empty() => self.near_constants(width).wrapping_add_signed(nudge),
            _ => rng.random(),
        }
    }

    /// A comparison with a constant is met only by that constant, taken back through what precedes it.
    fn near_constants(&mut self, width: u32) -> u128 {
        let [a, b] = [(); 2].map(|()| *self.constants.choose(&mut self.rng).unwrap_or(&0));
        let amount = (b % u128::from(width)) as u32;
        match self.rng.random_range(0..8) {
            0 | 1 => a << amount,
            2 => a.wrapping_add(1) << amount,
            3 => (a & ones(width)) >> amount,
            4 => a.wrapping_sub(b),
            5 => !a,
            _ => a,
        }
    }

    fn float(&mut self, width: u32, infinity: u128) -> u128 {
        let rng = &mut self.rng;
        let unit = 1 << infinity.trailing_zeros();
        let one = infinity >> 1 & infinity;
        let fraction = rng.random::<u128>() & (unit - 1);
        let magnitude = match rng.random_range(0..12) {
            0 => 0,
            1 => infinity,
            2 => infinity | fraction | 1,
            3 => fraction,
            4 => infinity - 1,
            5 => rng.random::<u128>() & ones(width - 1),
            // Powers of two, and halves between integers, are where conversions and rounding turn.
            6 => one + unit * rng.random_range(0..=64) - rng.random_range(0..=1),
            7 => one + unit * rng.random_range(0..3) + unit / 4 * rng.random_range(0..4),
            _ => one + unit * rng.random_range(0..12) + fraction,
        };
        magnitude | u128::from(rng.random::<bool>()) << (width - 1)
    }
}
