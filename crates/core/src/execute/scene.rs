//! What a call finds around it: memory, and stand-ins for the functions that are not there.
//!
//! The interpreter goes first and writes the script. A stand-in follows it, and notes what it was shown.
#![cfg_attr(not(all(target_arch = "x86_64", target_os = "linux")), allow(dead_code))]

use std::fmt;

use cranelift_codegen::ir::Signature;
use serde::{Deserialize, Serialize};

use super::Outcome;
use super::addresses::{PAGE, mix};

pub(crate) type Page = [u8; PAGE as usize];

pub(crate) struct Scene<'a> {
    /// In order of address. Nothing around them is mapped.
    pub pages: Vec<(u64, Page)>,
    pub script: &'a [ScriptedCall],
    /// The bytes that the call is known to write, as runs with their first values.
    pub written: Vec<(u64, Vec<u8>)>,
}

/// One call of a function that is not there.
#[derive(Clone, Debug)]
pub(crate) struct ScriptedCall {
    pub signature: Signature,
    pub expected: Sighting,
    pub results: Vec<u128>,
    /// What it leaves in stack slots that nothing had written.
    pub writes: Vec<(Behind, u8)>,
}

/// What a stand-in was shown.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub callee: Callee,
    /// `None` for an address on the stack or in code, and for a NaN that arithmetic made.
    pub args: Vec<Option<u128>>,
    /// What the stack slots hold that arguments point into.
    pub slots: Vec<(Behind, u8)>,
    /// The sum of [`weigh_change`] over all other memory, unless CLIF leaves some of it open.
    pub heap: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Callee {
    Named(String),
    /// The target of an indirect call.
    At(u64),
}

/// A byte of a stack slot, by its distance from an argument.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Behind {
    pub arg: usize,
    pub offset: u64,
}

/// What one call of machine code did.
#[derive(Serialize, Deserialize)]
pub(crate) struct Observation {
    pub outcome: Outcome,
    /// The bytes of memory that changed, in order of address.
    pub stores: Vec<(u64, u8)>,
    pub calls: Vec<Sighting>,
}

impl From<Outcome> for Observation {
    fn from(outcome: Outcome) -> Self {
        Observation { outcome, stores: Vec::new(), calls: Vec::new() }
    }
}

/// One byte's share in a digest of memory. The shares add up in any order, and an unchanged byte has none.
pub(crate) fn weigh_change(address: u64, before: u8, after: u8) -> u64 {
    (mix(address) | 1).wrapping_mul(u64::from(after).wrapping_sub(before.into()))
}

impl fmt::Display for Callee {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::At(address) => write!(f, "{address:#x}"),
        }
    }
}

impl fmt::Display for Sighting {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let args = self.args.iter().map(|arg| arg.map_or("_".into(), |bits| format!("{bits:#x}")));
        write!(f, "{}({})", self.callee, Vec::from_iter(args).join(", "))
    }
}
