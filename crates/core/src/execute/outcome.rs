//! How a call ended.

use std::fmt;

use cranelift_codegen::data_value::{DataValue, DisplayDataValues};
use cranelift_codegen::ir::TrapCode;
use serde::{Deserialize, Serialize};

/// How a call ended. Results are compared by their bits.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Outcome {
    /// It returned these values.
    Returned(#[serde(with = "as_bits")] Vec<DataValue>),
    /// It faulted at an instruction that Cranelift marked as a trap.
    Trap(TrapCode),
    /// It faulted anywhere else, or overflowed the stack.
    Crash(String),
    /// It used up its CPU time.
    Timeout,
    /// It could not be called, or needs something that is not there.
    NotRun(String),
    /// This machine lacks what the call needs, or is known to get it wrong.
    Skipped(String),
}

impl PartialEq for Outcome {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Returned(a), Self::Returned(b)) => same_bits(a, b),
            (Self::Trap(a), Self::Trap(b)) => a == b,
            (Self::Crash(a), Self::Crash(b))
            | (Self::NotRun(a), Self::NotRun(b))
            | (Self::Skipped(a), Self::Skipped(b)) => a == b,
            (Self::Timeout, Self::Timeout) => true,
            _ => false,
        }
    }
}

impl Eq for Outcome {}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Returned(values) => write!(f, "returned {}", show_values(values)),
            Self::Trap(code) => write!(f, "trapped with {code}"),
            Self::Crash(cause) => write!(f, "crashed: {cause}"),
            Self::Timeout => f.write_str("timed out"),
            Self::NotRun(cause) | Self::Skipped(cause) => write!(f, "could not be run: {cause}"),
        }
    }
}

/// Values as a run line's results are written: one alone, any other number in brackets.
pub fn show_values(values: &[DataValue]) -> String {
    DisplayDataValues(values).to_string()
}

pub(crate) fn same_bits(a: &[DataValue], b: &[DataValue]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.bitwise_eq(b))
}

/// `DataValue` has no serde support of its own.
mod as_bits {
    use cranelift_codegen::data_value::DataValue;
    use cranelift_codegen::ir::Type;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(values: &[DataValue], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(values.iter().map(|value| {
            let mut bytes = [0; 16];
            value.write_to_slice_ne(&mut bytes);
            (value.ty(), u128::from_le_bytes(bytes))
        }))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<DataValue>, D::Error> {
        let values = Vec::<(Type, u128)>::deserialize(input)?.into_iter();
        Ok(values.map(|(ty, bits)| DataValue::read_from_slice_ne(&bits.to_le_bytes(), ty)).collect())
    }
}
