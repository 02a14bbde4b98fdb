//! How one function uses memory and cold blocks.

use cranelift_codegen::ir::Type;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::program::Id;

/// The bytes that an access covers.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub pointer: Id,
    pub offset: i32,
    pub ty: Type,
}

#[derive(Clone, Default)]
pub(super) struct Habits {
    /// The most pointers among its parameters. The inputs often give two the same bytes.
    pub pointers: usize,
    /// The percentage of its accesses that may trap.
    pub trapping: u32,
    /// The percentage that go exactly where an earlier one went.
    pub repeating: u32,
    /// The percentage of its blocks that are cold.
    pub cold: u32,
    /// It leaves its slots, and so is only compiled.
    pub strays: bool,
    /// Its pointers may be its caller's slots.
    pub is_callee: bool,
    /// The pointers that may lead into a slot.
    pub into_slots: Vec<Id>,
}

impl Habits {
    pub fn random(rng: &mut impl Rng) -> Self {
        let mut among = |values: &[u32]| *values.choose(rng).expect("not empty");
        Habits {
            pointers: among(&[1, 1, 2]) as usize,
            trapping: among(&[0, 0, 40, 100]),
            repeating: among(&[20, 50, 90]),
            cold: among(&[4, 4, 4, 30]),
            strays: rng.random_ratio(1, 10),
            ..Habits::default()
        }
    }
}
