//! Links machine code and runs it in a child process.

mod outcome;

use std::time::Duration;

pub(crate) use outcome::same_bits;
pub use outcome::{Outcome, show_values};

#[cfg_attr(all(target_arch = "x86_64", target_os = "linux"), path = "native/mod.rs")]
#[cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), path = "unsupported.rs")]
mod host;

pub(crate) use host::SUPPORTED;
pub use host::{Program, Sandbox, sandbox};

/// How much CPU time one call gets unless the user says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

/// What a run line gets above a narrow argument. Those bits are undefined, so code must not rely on them.
pub const JUNK: u64 = 0xa5c3_96e1_5a3c_691e;
