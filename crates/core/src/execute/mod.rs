//! Links generated code and runs it in a child process: on this CPU, on Pulley's interpreter, or under QEMU.

pub(crate) mod addresses;
pub(crate) mod libcalls;
mod loadable;
mod outcome;
pub(crate) mod scene;

use std::time::Duration;

pub use loadable::Loadable;
pub(crate) use outcome::same_bits;
pub use outcome::{Outcome, show_values};

#[cfg_attr(all(target_arch = "x86_64", target_os = "linux"), path = "linux/mod.rs")]
#[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), path = "unsupported.rs")]
mod host;

pub(crate) use host::can_run;
pub use host::{Program, Sandbox, sandbox};

/// How much CPU time one call gets unless the user says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// What a run line gets above a narrow argument. Those bits are undefined, so code must not rely on them.
pub const JUNK: u64 = 0xa5c3_96e1_5a3c_691e;

/// The name under which Cranelift's filetests expect a function that throws an exception.
pub(crate) const THROW: &str = "%__cranelift_throw";
