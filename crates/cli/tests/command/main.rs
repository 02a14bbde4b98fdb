//! The command, as a user runs it.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod back_ends;
mod bad_code;
mod bad_input;
mod bless;
mod compare;
mod compare_llvm;
mod discover;
mod dumps;
mod export;
mod filetests;
mod fuzz;
mod help;
mod process;
mod prove;
mod report;
mod rules;
mod run;
mod support;
mod validate;
mod wasm;
