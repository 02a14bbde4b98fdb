//! The `extern` terms of `isle/x64/`.

macro_rules! x64_methods {
    () => {
        fn used_only_here(&mut self, value: Value) -> bool {
            let lower = &self.lower_ctx;
            lower.cur_inst.is_some_and(|root| lower.sole_users.feeds_only(lower.f, value, root))
        }

        fn can_read_high_bytes(&mut self) -> bool {
            self.backend.flags.regalloc_algorithm() == $crate::settings::RegallocAlgorithm::Backtracking
        }

        fn has_fast_bextr(&mut self) -> bool {
            self.backend.x64_flags.has_fast_bextr()
        }
        fn has_movbe(&mut self) -> bool {
            self.backend.x64_flags.has_movbe()
        }

        fn has_slow_bts(&mut self) -> bool {
            self.backend.x64_flags.has_slow_bts()
        }

        fn has_slow_shld(&mut self) -> bool {
            self.backend.x64_flags.has_slow_shld()
        }
    };
}
pub(crate) use x64_methods;
