//! The registers and the private memory of the paths that have reached one instruction.

use std::collections::BTreeMap;

use iced_x86::Register;
use shiftfold_semantics::Term;
use shiftfold_semantics::x86::{Cpu, Flags};

use crate::abi::{Abi, Output, Place, WORD, carrier_bits};

/// Memory that the CLIF cannot name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    /// The frame, the return address and the arguments, by offset from the first stack pointer.
    Stack,
    /// Where results go that no register holds.
    Results,
}

#[derive(Clone, Default)]
pub struct Private(BTreeMap<(Area, i64), Term>);

impl Private {
    fn byte(&self, key: (Area, i64)) -> Term {
        self.0.get(&key).copied().unwrap_or_else(|| Term::var(&format!("area {}[{}]", key.0 as u8, key.1), 8))
    }

    pub fn load(&self, area: Area, offset: i64, bits: u32) -> Term {
        Term::from_lanes((0..i64::from(bits / 8)).map(|index| self.byte((area, offset + index))))
    }

    pub fn store(&mut self, area: Area, offset: i64, value: Term) {
        self.0.extend((offset..).zip(value.lanes(8)).map(|(offset, byte)| ((area, offset), byte)));
    }
}

#[derive(Clone)]
pub struct State {
    /// When execution gets here.
    pub guard: Term,
    pub cpu: Cpu,
    pub private: Private,
    /// The number of instructions on the longest of the paths.
    pub depth: usize,
}

impl State {
    /// The state on entry. Whatever the caller does not set is unknown.
    pub fn new(abi: &Abi) -> Self {
        let cpu = Cpu {
            gpr: [(); 16].map(|()| Term::fresh("register", 64)),
            xmm: [(); 16].map(|()| Term::fresh("register", 128)),
            flags: Flags::unknown(),
            // Cranelift asks that a function be aligned for its constants.
            code_base: Term::var("code", 60).concat(Term::zero(4)),
        };
        let mut state = Self { guard: Term::bool(true), cpu, private: Private::default(), depth: 0 };
        *state.register_mut(Register::RSP) = abi.stack_pointer;
        for input in &abi.inputs {
            let parts = input.carrier.lanes(input.carrier.width() / input.places.len() as u32);
            for (place, part) in input.places.iter().zip(parts) {
                match *place {
                    Place::Register(register) => *state.register_mut(register) = part,
                    Place::Memory(offset) => state.private.store(Area::Stack, WORD + offset, part),
                }
            }
        }
        state
    }

    pub fn register(&self, register: Register) -> Term {
        (if register.is_xmm() { &self.cpu.xmm } else { &self.cpu.gpr })[register.number()]
    }

    fn register_mut(&mut self, register: Register) -> &mut Term {
        &mut (if register.is_xmm() { &mut self.cpu.xmm } else { &mut self.cpu.gpr })[register.number()]
    }

    /// All the bits that carry a result.
    pub fn result(&self, output: &Output) -> Term {
        let bits = carrier_bits(output.ty, output.places[0]) / output.places.len() as u32;
        Term::from_lanes(output.places.iter().map(|place| match *place {
            Place::Register(register) => self.register(register),
            Place::Memory(offset) => self.private.load(Area::Results, offset, bits),
        }))
    }

    /// Takes in the paths of `other`.
    pub fn merge(&mut self, other: &Self) {
        let theirs = other.guard;
        let registers = self.cpu.gpr.iter_mut().chain(&mut self.cpu.xmm);
        for (ours, &new) in registers.zip(other.cpu.gpr.iter().chain(&other.cpu.xmm)) {
            *ours = theirs.ite(new, *ours);
        }
        self.cpu.flags = Flags::choose(theirs, &other.cpu.flags, &self.cpu.flags);
        let keys = self.private.0.keys().chain(other.private.0.keys());
        self.private.0 = keys.map(|&key| (key, theirs.ite(other.private.byte(key), self.private.byte(key)))).collect();
        self.guard = self.guard | theirs;
        self.depth = self.depth.max(other.depth);
    }
}
