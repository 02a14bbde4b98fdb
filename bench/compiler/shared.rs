//! What the compiler and the runner must agree on.

use serde::{Deserialize, Serialize};
use wasmtime::{Config, Engine, Result};

pub const TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// Valgrind runs nothing newer than x86-64-v3. Cranelift's preset leaves AVX out.
pub const CPU_FLAGS: [&str; 2] = ["x86-64-v3", "has_avx"];

/// What compiling one module took. Sizes are peaks, in bytes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Cost {
    pub seconds: f64,
    pub heap: f64,
    pub resident: f64,
}

/// Wasmtime's defaults, on one thread, with `padding` bytes between functions.
pub fn engine(padding: usize, tunings: &[&str]) -> Result<Engine> {
    let mut config = Config::new();
    config.target(TRIPLE)?;
    // SAFETY: Wasmtime checks the host's features when it loads a module, and padding is never run.
    unsafe {
        for flag in CPU_FLAGS.iter().chain(tunings) {
            config.cranelift_flag_enable(flag);
        }
        config.cranelift_flag_set("wasmtime_linkopt_padding_between_functions", &padding.to_string());
    }
    Engine::new(&config)
}

/// The CPU time of this thread, which leaves out the time that it waited for a core.
pub fn cpu_seconds() -> f64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid to write.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
