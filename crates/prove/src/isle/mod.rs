//! The ISLE that is proved: which files, and what `cranelift-isle` makes of them.

mod bindings;
mod body;
mod program;
mod sinking;
mod sources;
mod targets;

pub(crate) use body::{Body, Check, Route};
pub(crate) use program::{Name, Program, SpecTraits, Stage};
pub(crate) use sources::{built_programs, read_all, stock_program, user_programs};
pub(crate) use targets::{Method, Target, targets};
