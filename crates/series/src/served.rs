//! The rows of `series/served.txt`.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};
use shiftfold_overlay::series_of;

/// One series. It prints as `0.139`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    /// The minor version.
    pub series: u16,
    /// The release whose source is edited.
    pub cranelift: String,
    /// The release that came with it.
    pub wasmtime: String,
    /// The older release whose reader and interpreter the tools use, if the series lacks its own.
    pub borrows: Option<String>,
}

impl Served {
    /// Oldest first.
    pub fn all() -> Vec<Self> {
        let table = crate::file("series/served.txt").expect("the table is packaged");
        let rows = table.lines().filter(|line| !line.starts_with('#') && !line.trim().is_empty());
        rows.map(|row| Self::of_row(row).unwrap_or_else(|| panic!("series/served.txt: cannot read `{row}`"))).collect()
    }

    pub fn newest() -> Self {
        Self::all().pop().expect("a series is served")
    }

    /// The one that the workspace's manifest names.
    pub fn of_workspace() -> Result<Self> {
        let manifest = crate::file("Cargo.toml").unwrap_or_default();
        let named = Self::all().into_iter().find(|served| manifest.contains(&format!("series/{served}/")));
        named.context("the workspace's manifest names no series")
    }

    pub fn find(series: u16) -> Result<Self> {
        let all = Self::all();
        let found = all.iter().find(|served| served.series == series).cloned();
        found
            .with_context(|| format!("shiftfold serves Cranelift {} to {}, and not 0.{series}", all[0], Self::newest()))
    }

    /// Wasmtime's major version.
    pub fn wasmtime_series(&self) -> &str {
        self.wasmtime.split('.').next().unwrap_or_default()
    }

    fn of_row(row: &str) -> Option<Self> {
        let mut words = row.split_whitespace().map(str::to_owned);
        let (cranelift, wasmtime) = (words.next()?, words.next()?);
        Some(Self { series: series_of(&cranelift).ok()?, cranelift, wasmtime, borrows: words.next() })
    }
}

impl FromStr for Served {
    type Err = Error;

    fn from_str(version: &str) -> Result<Self> {
        Self::find(series_of(version)?)
    }
}

impl fmt::Display for Served {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "0.{}", self.series)
    }
}
