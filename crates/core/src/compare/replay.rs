//! A failing trial as plain data, from which the fuzzer writes a filetest.

use std::collections::BTreeMap;

use super::report::Mismatch;
use super::trials::Trials;
use crate::interpret::End;

/// A call that returns, and what the interpreter says of it. Values are bits.
#[derive(Clone)]
pub struct Replay {
    /// One for each parameter.
    pub args: Vec<u128>,
    /// Which of them are pointers.
    pub pointers: Vec<usize>,
    /// One for each result.
    pub results: Vec<u128>,
    /// Each aligned word that the call touches, by address: its value before and after.
    pub words: BTreeMap<u64, (u64, u64)>,
}

impl Trials<'_> {
    /// The trial behind `mismatch`, if the interpreter returned from it.
    pub fn replay(&self, mismatch: &Mismatch) -> Option<Replay> {
        let trial = &self.list[mismatch.trial];
        let End::Returned(results) = &trial.oracle.end else { return None };
        let from_bytes = if trial.input.contents.platform.big_endian { u64::from_be_bytes } else { u64::from_le_bytes };
        let word = |start: u64| {
            let before = std::array::from_fn(|index| trial.byte_before(start + index as u64));
            let after = std::array::from_fn(|index| trial.expected_byte(start + index as u64).unwrap_or(0));
            (start, (from_bytes(before), from_bytes(after)))
        };
        Some(Replay {
            args: trial.input.args.clone(),
            pointers: trial.input.pointer_params().collect(),
            results: results.clone(),
            words: trial.oracle.heap.touched.keys().map(|address| word(address & !7)).collect(),
        })
    }
}

/// Values of the given types, as a run line's arguments are written. Integers above 9 are in hexadecimal.
pub fn show_bits(values: &[u128], params: &[cranelift_codegen::ir::AbiParam]) -> String {
    let shown = values.iter().zip(params).map(|(&bits, param)| match param.value_type {
        ty if ty.is_int() && bits > 9 => format!("{bits:#x}"),
        ty => crate::interpret::bits::from_bits(bits, ty).to_string(),
    });
    shown.collect::<Vec<_>>().join(", ")
}
