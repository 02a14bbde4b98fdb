//! The meaning and the typing rules of CLIF's integer instructions.

mod access;
mod arithmetic;
mod convert;
mod types;
mod vector;

use std::fmt;

pub use access::{Access, access};
pub use types::{IntCC, TrapCode, Type};

use crate::Term;

/// A typed term. Lane 0 of a vector is in the low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// The CLIF type.
    pub ty: Type,
    /// The bits, as many as the type has.
    pub term: Term,
}

/// The part of an instruction that is not a value.
#[derive(Clone, Copy, Debug)]
pub enum Immediate {
    /// Most instructions have none.
    None,
    /// The 64 bits of an `iconst`, or the bytes of a `vconst` or of a `shuffle`'s mask.
    Bits(Term),
    /// The comparison of an `icmp`.
    Cond(IntCC),
    /// The lane of an `extractlane` or an `insertlane`.
    Lane(u8),
    /// The code of a `trap`, `trapz`, `trapnz` or `uadd_overflow_trap`.
    Trap(TrapCode),
}

/// What an instruction does.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The results. They mean nothing where the instruction traps.
    pub results: Vec<Value>,
    /// When it traps, and with which code. At most one condition holds.
    pub traps: Vec<(Term, TrapCode)>,
    /// Whether Cranelift's verifier accepts the immediate.
    pub well_formed: Term,
}

/// Why an instruction has no meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The instruction breaks a typing rule.
    IllTyped(String),
    /// The opcode is not a pure or trapping integer operation.
    Unsupported(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IllTyped(why) => f.write_str(why),
            Self::Unsupported(opcode) => write!(f, "the CLIF instruction `{opcode}` is not modelled"),
        }
    }
}

impl std::error::Error for Error {}

/// The meaning of `opcode`, which is spelled as in CLIF's text.
///
/// `ty` is the type of the first result. It may be left out where the operands determine it.
/// Loads and stores are described by [`access`].
pub fn apply(opcode: &str, ty: Option<Type>, args: &[Value], immediate: Immediate) -> Result<Outcome, Error> {
    let inst = Inst { opcode, ty, args, immediate };
    for arg in args {
        assert_eq!(arg.term.width(), arg.ty.bits(), "a value must fill its type");
    }
    let mut types = args.iter().map(|arg| arg.ty).chain(ty);
    inst.require(types.all(Type::exists), "a type does not exist")?;
    for family in [arithmetic::apply, convert::apply, vector::apply] {
        if let Some(outcome) = family(&inst)? {
            if let (Some(ty), Some(result)) = (ty, outcome.results.first()) {
                inst.require(ty == result.ty, &format!("the result is an {}", result.ty))?;
            }
            return Ok(outcome);
        }
    }
    Err(Error::Unsupported(opcode.to_owned()))
}

struct Inst<'a> {
    opcode: &'a str,
    ty: Option<Type>,
    args: &'a [Value],
    immediate: Immediate,
}

impl Inst<'_> {
    fn ill_typed(&self, why: &str) -> Error {
        let ty = self.ty.map(|ty| format!(".{ty}")).unwrap_or_default();
        let args: Vec<_> = self.args.iter().map(|arg| arg.ty.to_string()).collect();
        Error::IllTyped(format!("`{}{ty}({})`: {why}", self.opcode, args.join(", ")))
    }

    fn require(&self, holds: bool, why: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.ill_typed(why)) }
    }

    fn args<const N: usize>(&self) -> Result<[Value; N], Error> {
        (self.args.try_into()).map_err(|_| self.ill_typed(&format!("it takes {N} operands")))
    }

    /// The operands, which must have one type.
    fn alike<const N: usize>(&self) -> Result<(Type, [Term; N]), Error> {
        let args = self.args::<N>()?;
        self.same_type(&args)?;
        Ok((args[0].ty, args.map(|arg| arg.term)))
    }

    fn same_type(&self, values: &[Value]) -> Result<(), Error> {
        let same = values.iter().all(|value| value.ty == values[0].ty);
        self.require(same, "the operands differ in type")
    }

    fn scalar(&self, ty: Type) -> Result<(), Error> {
        self.require(!ty.is_vector(), &format!("{ty} is not a scalar"))
    }

    fn vector(&self, ty: Type) -> Result<(), Error> {
        self.require(ty.is_vector(), &format!("{ty} is not a vector"))
    }

    fn result_type(&self) -> Result<Type, Error> {
        self.ty.ok_or_else(|| self.ill_typed("it needs a result type"))
    }

    fn missing_immediate(&self) -> Error {
        self.ill_typed("its immediate is missing or of the wrong kind")
    }

    fn bits(&self, width: u32) -> Result<Term, Error> {
        match self.immediate {
            Immediate::Bits(bits) if bits.width() >= width => Ok(bits),
            _ => Err(self.missing_immediate()),
        }
    }

    fn trap_code(&self) -> Result<TrapCode, Error> {
        match self.immediate {
            Immediate::Trap(code) => Ok(code),
            _ => Err(self.missing_immediate()),
        }
    }
}

impl Outcome {
    fn nothing() -> Self {
        Self { results: Vec::new(), traps: Vec::new(), well_formed: Term::bool(true) }
    }

    fn of(ty: Type, term: Term) -> Self {
        Self::nothing().and(ty, term)
    }

    fn and(mut self, ty: Type, term: Term) -> Self {
        assert_eq!(term.width(), ty.bits(), "a result must fill its type");
        self.results.push(Value { ty, term });
        self
    }

    fn trapping(mut self, condition: Term, code: TrapCode) -> Self {
        self.traps.push((condition, code));
        self
    }

    fn provided(self, well_formed: Term) -> Self {
        Self { well_formed, ..self }
    }
}
