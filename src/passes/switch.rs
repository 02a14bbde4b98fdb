//! The point at which a pass commits to a fold.

/// Whether the fold of this name may be applied, which the caller then must do.
macro_rules! applies {
    ($name:expr) => {{
        let _name: &str = $name;
        crate::trace!("applying {_name}");
        true
    }};
}
pub(crate) use applies;
