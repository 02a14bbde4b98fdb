//! Cranelift's series, each named by its minor version: 139 for 0.139.

use anyhow::{Context, Result};
use std::ops::RangeInclusive;

/// The series that a change or an edit is for.
pub type Span = RangeInclusive<u16>;

pub const EVERY: Span = 0..=u16::MAX;

/// `first` and all after it.
pub const fn since(first: u16) -> Span {
    first..=u16::MAX
}

/// `last` and all before it.
pub const fn until(last: u16) -> Span {
    0..=last
}

/// The series of a version such as `0.139` or `0.139.1`.
pub fn series_of(version: &str) -> Result<u16> {
    let minor = version.strip_prefix("0.").and_then(|rest| rest.split(['.', '-']).next()?.parse().ok());
    minor.with_context(|| format!("`{version}` is not a version of Cranelift, such as 0.139"))
}
