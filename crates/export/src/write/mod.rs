//! The files of an export.

pub(crate) mod compile_time;
pub(crate) mod filetests;
pub(crate) mod folder;
pub(crate) mod message;
pub(crate) mod patch;
pub(crate) mod proofs;
pub(crate) mod sheet;
