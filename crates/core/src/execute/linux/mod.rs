//! Execution from x86-64 Linux.
//!
//! Generated code runs only in a forked child (`process`), so whatever it overwrites is a copy. There a fault or a
//! timer brings control back (`guard`), so one child serves any number of calls. `link` makes a program of functions,
//! `calls` calls them on one of the `machines`, and `stand_ins` answers when they call what is not there.

mod calls;
mod guard;
mod link;
mod machines;
mod mapping;
mod process;
mod stand_ins;

pub use calls::Sandbox;
pub use link::Program;
pub use process::sandbox;

use crate::Target;

pub(crate) fn can_run(target: &Target) -> Result<(), String> {
    machines::Kind::of(target).map(drop)
}
