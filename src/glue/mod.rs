//! The methods behind our `extern` ISLE terms, expanded inside upstream's `impl Context` blocks.
//! Each only forwards: lints and unit tests do not reach into a macro.

mod conversions;
mod opt;
#[cfg(feature = "x86")]
mod x64;

pub(crate) use opt::opt_methods;
#[cfg(feature = "x86")]
pub(crate) use x64::x64_methods;

use crate::analysis::known_bits::{Known, KnownBits};
use crate::ir::{DataFlowGraph, Value};

/// An ISLE context that can reach the analyses of its pass.
pub(crate) trait Analyses {
    fn parts(&mut self) -> (&DataFlowGraph, &mut KnownBits);

    fn known_bits(&mut self, value: Value) -> Known {
        let (dfg, known) = self.parts();
        known.of(dfg, value)
    }
}

impl Analyses for crate::opts::IsleContext<'_, '_, '_> {
    fn parts(&mut self) -> (&DataFlowGraph, &mut KnownBits) {
        (&self.ctx.func.dfg, self.ctx.known_bits)
    }
}

impl<I: crate::VCodeInst, B: crate::machinst::LowerBackend> Analyses
    for crate::machinst::isle::IsleContext<'_, '_, I, B>
{
    fn parts(&mut self) -> (&DataFlowGraph, &mut KnownBits) {
        (&self.lower_ctx.f.dfg, &mut self.lower_ctx.known_bits)
    }
}

/// The terms of `isle/prelude/`, and the switch that the build puts on each rule.
macro_rules! shared_methods {
    () => {
        fn known_zeros(&mut self, value: Value) -> u64 {
            crate::glue::Analyses::known_bits(self, value).zeros as u64
        }
        fn known_ones(&mut self, value: Value) -> u64 {
            crate::glue::Analyses::known_bits(self, value).ones as u64
        }
        fn sign_bits(&mut self, value: Value) -> u64 {
            crate::glue::Analyses::known_bits(self, value).sign_bits.into()
        }
        fn has_spare_signs(&mut self, value: Value, count: u64) -> bool {
            u64::from(crate::glue::Analyses::known_bits(self, value).sign_bits) > count
        }

        fn sum_of_amounts(&mut self, ty: Type, n: Value, m: Value) -> Option<u64> {
            let (dfg, known) = crate::glue::Analyses::parts(self);
            crate::analysis::amount_sums::Amounts::new(dfg, known, ty.lane_bits()).sum(n, m)
        }
        fn difference_of_amounts(&mut self, ty: Type, n: Value, m: Value) -> Option<u64> {
            let (dfg, known) = crate::glue::Analyses::parts(self);
            crate::analysis::amount_sums::Amounts::new(dfg, known, ty.lane_bits()).difference(n, m)
        }

        #[inline(always)]
        fn rule_enabled(&mut self, _rule: usize) -> bool {
            #[cfg(feature = "tooling")]
            return crate::tooling::is_enabled(_rule);
            #[cfg(not(feature = "tooling"))]
            true
        }
    };
}
pub(crate) use shared_methods;
