//! The methods behind our `extern` ISLE terms, expanded inside upstream's `impl Context` blocks.
//! Each only forwards: lints and unit tests do not reach into a macro.

mod opt;
#[cfg(feature = "x86")]
mod x64;

pub(crate) use opt::opt_methods;
#[cfg(feature = "x86")]
pub(crate) use x64::x64_methods;

/// The terms of `isle/prelude/`, and the switch that the build puts on each rule.
macro_rules! shared_methods {
    () => {
        #[inline(always)]
        fn rule_enabled(&mut self, _rule: usize) -> bool {
            #[cfg(feature = "tooling")]
            return $crate::tooling::is_enabled(_rule);
            #[cfg(not(feature = "tooling"))]
            true
        }
    };
}
pub(crate) use shared_methods;
