//! Execution on x86-64 Linux.
//!
//! Generated code runs only in a forked child (`process`), so whatever it overwrites is a copy.
//! There it has a stack of its own, and a fault or a timer brings control back (`guard`), so one
//! child serves any number of calls. `link` lays the functions out, each with a `trampoline` that
//! adapts its signature, and `runtime` holds what they may call.

mod calls;
mod guard;
mod link;
mod mapping;
mod process;
mod runtime;
mod trampoline;

pub use calls::Sandbox;
pub use link::Program;
pub use process::sandbox;

pub(crate) const SUPPORTED: bool = true;
