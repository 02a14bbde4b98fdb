//! Runs code for AArch64, RISC-V and s390x under `qemu-user`.
//!
//! A linker joins the code to `runner.clif`, which needs no C library and does as the host tells it over a socket.

mod emulator;
mod executable;
mod guest;

pub(in crate::execute) use emulator::Emulator;
pub(in crate::execute) use executable::Executable;
pub(in crate::execute) use guest::Guest;
