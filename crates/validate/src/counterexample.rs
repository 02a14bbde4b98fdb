//! An input on which the code and the CLIF differ, in a form that a person can read.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use shiftfold_semantics::Model;

use crate::abi::Abi;
use crate::heap::Heap;
use crate::obligations::{Obligation, holds};

/// An input on which the code and the CLIF differ. Numbers are in hexadecimal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// The function's arguments.
    pub arguments: Vec<Argument>,
    /// The memory that either side may touch, as it is before the call.
    pub memory: Vec<Region>,
    /// What goes wrong.
    pub difference: String,
}

/// An argument in a counterexample.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Argument {
    /// Its CLIF type.
    #[serde(rename = "type")]
    pub ty: String,
    /// Its value.
    pub value: String,
    /// The whole register or stack slot, if it has bits set above the value.
    pub passed_as: Option<String>,
}

/// Adjacent bytes of memory in a counterexample.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Region {
    /// The address of the first.
    pub address: String,
    /// `writable`, `read-only` or `unmapped`.
    pub access: &'static str,
    /// The bytes, which mean nothing if they are unmapped.
    pub bytes: Vec<u8>,
}

impl Counterexample {
    pub(crate) fn new(obligation: &Obligation, abi: &Abi, heap: &Heap, model: &Model) -> Self {
        let arguments = abi.inputs.iter().map(|input| {
            let (value, carrier) = (input.value.term.eval(model).to_string(), input.carrier.eval(model).to_string());
            Argument { ty: input.value.ty.to_string(), passed_as: (carrier != value).then_some(carrier), value }
        });
        Self { arguments: arguments.collect(), memory: regions(heap, model), difference: (obligation.explain)(model) }
    }
}

fn regions(heap: &Heap, model: &Model) -> Vec<Region> {
    let bytes: BTreeMap<_, _> =
        heap.touched().map(|(at, byte)| (heap.address(at).eval(model).to_u128(), byte)).collect();
    let mut regions: Vec<Region> = Vec::new();
    for (&address, byte) in &bytes {
        let access = match (holds(byte.readable, model), holds(byte.writable, model)) {
            (_, true) => "writable",
            (true, _) => "read-only",
            _ => "unmapped",
        };
        let value = byte.value.eval(model).to_u128() as u8;
        match regions.last_mut() {
            Some(last) if last.access == access && bytes.contains_key(&(address - 1)) => last.bytes.push(value),
            _ => regions.push(Region { address: format!("{address:#x}"), access, bytes: vec![value] }),
        }
    }
    regions
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Argument { ty, value, passed_as }) in self.arguments.iter().enumerate() {
            let junk = passed_as.as_ref().map(|whole| format!(", passed as {whole}")).unwrap_or_default();
            writeln!(f, "argument {index}: {ty} = {value}{junk}")?;
        }
        for Region { address, access, bytes } in &self.memory {
            let show = |byte| if *access == "unmapped" { "--".to_owned() } else { format!("{byte:02x}") };
            writeln!(f, "memory at {address}, {access}: {}", bytes.iter().map(show).collect::<Vec<_>>().join(" "))?;
        }
        f.write_str(&self.difference)
    }
}
