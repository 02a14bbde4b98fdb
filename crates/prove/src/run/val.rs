//! What an ISLE expression evaluates to.

use std::rc::Rc;

use shiftfold_semantics::Term;

use super::{Step, Stop, Unknown};
use crate::isle::Name;

#[derive(Clone, PartialEq)]
pub(crate) enum Val {
    /// `Unit`, and whatever no proof looks into.
    Opaque,
    /// An integer, a `bool`, an immediate, a label or memory flags.
    Bits(Term),
    Type(Unknown),
    /// Some member of an enum that has no fields.
    Member(Unknown),
    /// A member of an enum, or a struct, with its fields.
    Variant(Name, Rc<[(Name, Val)]>),
    /// Several outputs of an extractor, an array, or a list of registers.
    Tuple(Rc<[Val]>),
    /// The result of a partial term: when there is one, and what it is.
    Maybe(Term, Rc<Val>),
    Value(ValueId),
    /// An `Inst`, or its `InstructionData`.
    Node(NodeId),
    Reg(RegId),
    Address(Address),
    Instruction(Rc<Instruction>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ValueId(pub(super) usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct NodeId(pub(super) usize);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RegId(pub(super) usize);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Address {
    At(Term, MemFlags),
    /// These bytes, in the constant pool.
    Pool(Term),
}

/// An instruction of the assembler's, which may be emitted later or never.
#[derive(PartialEq)]
pub(crate) struct Instruction {
    pub(super) form: String,
    pub(super) args: Vec<Val>,
    pub(super) outputs: Vec<RegId>,
}

impl Val {
    pub(crate) fn variant<const N: usize>(name: Name, fields: [(Name, Self); N]) -> Self {
        Self::Variant(name, fields.into())
    }

    pub(crate) fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::Tuple(parts.into_iter().collect())
    }

    pub(crate) fn when(self, condition: Term) -> Self {
        Self::Maybe(condition, Rc::new(self))
    }

    pub(crate) fn option(value: Option<Self>) -> Self {
        let is_some = Term::bool(value.is_some());
        value.unwrap_or(Self::Opaque).when(is_some)
    }

    pub(crate) fn bits(&self) -> Step<Term> {
        match self {
            Self::Bits(term) => Ok(*term),
            _ => Err(expected("an integer")),
        }
    }

    pub(crate) fn ty(&self) -> Step<Unknown> {
        match self {
            Self::Type(ty) => Ok(*ty),
            _ => Err(expected("a type")),
        }
    }

    pub(crate) fn value(&self) -> Step<ValueId> {
        match self {
            Self::Value(value) => Ok(*value),
            _ => Err(expected("a value")),
        }
    }

    pub(crate) fn node(&self) -> Step<NodeId> {
        match self {
            Self::Node(node) => Ok(*node),
            _ => Err(expected("an instruction")),
        }
    }

    pub(crate) fn reg(&self) -> Step<RegId> {
        match self {
            Self::Reg(reg) => Ok(*reg),
            _ => Err(expected("a register")),
        }
    }

    pub(crate) fn parts(&self) -> Step<&[Self]> {
        match self {
            Self::Tuple(parts) => Ok(parts),
            _ => Err(expected("a list")),
        }
    }

    /// This, and all that it holds.
    pub(crate) fn descendants(&self) -> Vec<&Self> {
        let children = match self {
            Self::Variant(_, fields) => fields.iter().map(|(_, field)| field).collect(),
            Self::Tuple(parts) => parts.iter().collect(),
            Self::Maybe(_, value) => vec![&**value],
            _ => Vec::new(),
        };
        [self].into_iter().chain(children.into_iter().flat_map(Self::descendants)).collect()
    }

    pub(crate) fn find_field(&self, name: &str) -> Option<&Self> {
        let Self::Variant(_, fields) = self else { return None };
        fields.iter().find(|(field, _)| *field == name).map(|(_, value)| value)
    }

    pub(crate) fn field(&self, name: &str) -> Step<&Self> {
        self.find_field(name).ok_or_else(|| expected(&format!("a field `{name}`")))
    }
}

fn expected(what: &str) -> Stop {
    Stop::Unsupported(format!("the prover has no model of a term that should give {what}"))
}

/// The flags of a memory access. The bits that have no accessor stand for the other flags.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct MemFlags(pub(crate) Term);

impl MemFlags {
    pub(crate) const WIDTH: u32 = 16;

    /// Aligned, and never trapping.
    pub(crate) fn trusted() -> Self {
        Self(Term::constant(Self::WIDTH, 1 << 8))
    }

    /// Zero for `notrap`.
    pub(crate) fn trap_code(self) -> Term {
        self.0.low(8)
    }

    pub(crate) fn aligned(self) -> Term {
        self.0.bit(8)
    }

    pub(crate) fn big_endian(self) -> Term {
        self.0.bit(9)
    }
}
