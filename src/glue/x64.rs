//! The `extern` terms of `isle/x64/`.

macro_rules! x64_methods {
    () => {
        fn has_fast_bextr(&mut self) -> bool {
            self.backend.x64_flags.has_fast_bextr()
        }
        fn has_movbe(&mut self) -> bool {
            self.backend.x64_flags.has_movbe()
        }
    };
}
pub(crate) use x64_methods;
