//! What can run generated code: this CPU, Pulley's interpreter, and QEMU.

mod local;
mod pulley;
pub(super) mod qemu;
pub(super) mod runtime;

use std::io;
use std::ops::{ControlFlow, Range};
use std::time::Duration;

use cranelift_codegen::ir::{Signature, TrapCode};
use cranelift_codegen::isa::CallConv;
use target_lexicon::Architecture;

pub(super) use self::local::Local;
use self::qemu::Emulator;
use super::link::Program;
use super::link::adapters::Slot;
use crate::Target;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Native,
    Pulley,
    Emulated(&'static Emulator),
}

impl Kind {
    /// The machine for `target`'s code, or why there is none.
    pub fn of(target: &Target) -> Result<Self, String> {
        let isa = target.stock_isa();
        let kind = match isa.triple().architecture {
            Architecture::Pulley64 => return Ok(Kind::Pulley),
            Architecture::X86_64 => target.check_host_features().map(|()| Kind::Native),
            other => Emulator::of(other).map(Kind::Emulated),
        };
        match isa.default_call_conv() {
            CallConv::SystemV => kind,
            _ => Err(format!("this host cannot run {} code", isa.triple())),
        }
    }

    /// The features that `target` may use and this machine lacks. Most functions run without them.
    pub fn lacks(self, target: &Target) -> Vec<&'static str> {
        let Kind::Emulated(emulator) = self else { return Vec::new() };
        target.features().filter(|feature| emulator.lacks(feature)).collect()
    }

    /// About how many times as long as on this CPU code takes.
    pub fn slowness(self) -> u32 {
        if self == Kind::Native { 1 } else { 20 }
    }
}

/// The memory that generated code sees. A bad address is a crash, of the child or of the emulator.
pub(super) trait Memory {
    /// The bytes of all the ranges, one after another.
    fn read(&mut self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>>;
    fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()>;
}

pub(super) trait Machine: Memory {
    fn map(&mut self, pages: Range<u64>) -> io::Result<()>;
    fn unmap(&mut self, pages: Range<u64>) -> io::Result<()>;
    fn run(&mut self, call: &mut Call, host: &mut dyn Host) -> io::Result<Result<(), Stop>>;
}

/// The arguments of a [trampoline](super::link::adapters::Adapters::trampoline), and its address.
pub(super) struct Call<'a> {
    pub program: &'a Program,
    pub signature: &'a Signature,
    pub trampoline: u64,
    pub callee: u64,
    pub slots: Vec<Slot>,
    pub repeats: u64,
    /// Only this CPU takes such a list.
    pub restore: &'a [[u64; 2]],
    /// The CPU time that it gets, where that is less than the sandbox's.
    pub limit: Option<Duration>,
}

/// What generated code reaches through its imports.
pub(super) trait Host {
    /// Serves a call of the import at that index, whose arguments and results lie at `slots`.
    fn serve(&mut self, import: usize, slots: u64, memory: &mut dyn Memory) -> ControlFlow<()>;

    /// Where code that has jumped to `address`, and found no code, is to go on. A signal handler asks this.
    fn redirect(&mut self, address: u64) -> Option<u64>;
}

/// Why a call did not return.
pub(super) enum Stop {
    Fault {
        signal: i32,
        pc: u64,
        address: u64,
    },
    /// Pulley names some traps itself.
    Trap(TrapCode),
    StackOverflow,
    Timeout,
    /// The host ended it.
    Halted,
}
