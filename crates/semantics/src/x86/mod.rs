//! The meaning of x86-64's integer instructions.
//!
//! [`execute`] defines each operation once, on bare values. [`Form`] reaches it from the names that
//! lowering rules use, and [`Cpu`] from decoded bytes.

mod bit_ops;
mod cpu;
mod flags;
mod form;
mod scalar;
mod shift;
#[cfg(all(test, target_arch = "x86_64", target_os = "linux"))]
mod tests;
mod vector;

use std::fmt;

pub use cpu::{Cpu, Flow, Memory, Step};
pub use flags::Flags;
pub use form::{Applied, Arg, Form, RegClass, Slot};

use crate::Term;

/// What an operation computes.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The values of the operands that it writes.
    pub outputs: Vec<Term>,
    /// The flags afterwards. Those that the manuals leave undefined are fresh variables.
    pub flags: Flags,
    /// When it raises a divide error.
    pub fault: Term,
}

/// An instruction that has no meaning here.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unsupported(pub String);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the x86 instruction `{}` is not modelled", self.0)
    }
}

impl std::error::Error for Unsupported {}

/// The meaning of the operation with this Intel `mnemonic`, whose first result has `bits` bits.
///
/// `inputs` are the operands that it reads, implicit ones included, in the order of Cranelift's
/// assembler. An immediate has the width of its encoding. The one-operand `imul` is called
/// `imul_wide`. A 32-bit `bsf` or `bsr` gives all 64
/// bits of its register, since it may leave the upper half alone.
pub fn execute(mnemonic: &str, bits: u32, inputs: &[Term], flags: &Flags) -> Result<Effect, Unsupported> {
    let op = Operation { mnemonic, bits, inputs, flags: *flags };
    [scalar::execute, shift::execute, bit_ops::execute, vector::execute]
        .into_iter()
        .find_map(|family| family(&op))
        .ok_or_else(|| Unsupported(mnemonic.to_owned()))
}

struct Operation<'a> {
    mnemonic: &'a str,
    bits: u32,
    inputs: &'a [Term],
    flags: Flags,
}

impl Effect {
    fn new(outputs: impl Into<Vec<Term>>, flags: Flags) -> Self {
        Self { outputs: outputs.into(), flags, fault: Term::bool(false) }
    }
}

/// A register after `value` is written to its low end: 8 and 16 bits merge, and 32 clear the rest.
fn write_register(old: Term, value: Term) -> Term {
    match value.width() {
        8 | 16 => old.splice(0, value),
        _ => value.zext(old.width()),
    }
}
