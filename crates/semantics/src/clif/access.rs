//! Loads and stores: how many bytes they touch, and how those relate to the value.

use super::{Error, Type, Value};
use crate::Term;
use crate::lanes::Sign;

/// A little-endian load or store.
#[derive(Clone, Copy)]
pub struct Access {
    /// The width of the memory that is touched.
    pub bits: u32,
    /// Whether memory is written.
    pub is_store: bool,
    ty: Type,
    sign: Sign,
}

/// Describes the load or store `opcode`, whose result or stored value has type `ty`.
pub fn access(opcode: &str, ty: Type) -> Result<Access, Error> {
    let extends = |bits| !ty.is_vector() && bits < ty.bits() && ty.bits() <= 64;
    let (bits, well_typed) = match opcode {
        "load" | "store" => (ty.bits(), true),
        "uload8" | "sload8" | "istore8" => (8, extends(8)),
        "uload16" | "sload16" | "istore16" => (16, extends(16)),
        "uload32" | "sload32" | "istore32" => (32, extends(32)),
        "uload8x8" | "sload8x8" => (64, ty == Type::vector(16, 8)),
        "uload16x4" | "sload16x4" => (64, ty == Type::vector(32, 4)),
        "uload32x2" | "sload32x2" => (64, ty == Type::vector(64, 2)),
        _ => return Err(Error::Unsupported(opcode.to_owned())),
    };
    if !well_typed || !ty.exists() {
        return Err(Error::IllTyped(format!("`{opcode}` does not take {ty}")));
    }
    Ok(Access {
        bits,
        is_store: opcode.contains("store"),
        ty,
        sign: if opcode.starts_with("sload") { Sign::Signed } else { Sign::Unsigned },
    })
}

impl Access {
    /// The result of a load that finds `bytes` in memory.
    pub fn loaded(&self, bytes: Term) -> Value {
        assert_eq!(bytes.width(), self.bits, "the bytes must fill the access");
        let term = self.sign.widen(bytes, self.bits / self.ty.lanes, self.ty.lane_bits);
        Value { ty: self.ty, term }
    }

    /// The bytes that a store of `value` writes.
    pub fn stored(&self, value: Term) -> Term {
        value.low(self.bits)
    }
}
