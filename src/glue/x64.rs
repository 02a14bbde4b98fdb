//! The `extern` terms of `isle/x64/`.

macro_rules! x64_methods {
    () => {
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
