//! Exports, and applies the result to the published source.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod build;
mod checkout;
mod series;
mod support;
