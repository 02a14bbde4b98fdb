//! Hash-consed bit-vector terms.
//!
//! Every constructor normalises. Shifts by constants, masks and extensions all become
//! concatenations of slices, and sums become linear combinations, so two spellings of one value
//! are often one term.

mod arena;
mod arithmetic;
mod compare;
mod count;
mod integers;
mod logic;
mod shift;
mod single_bits;
mod slice;
mod smtlib;
#[cfg(test)]
mod tests;
mod walk;

use std::fmt;
use std::rc::Rc;

use smallvec::SmallVec;

pub use arena::with_fresh_terms;
pub(crate) use arena::with_scratch_terms;
pub(crate) use walk::Graph;

use crate::Bits;

/// A symbolic bit-vector of 1 to 256 bits. A boolean is a term of one bit.
///
/// Terms live in a store that belongs to the thread: see [`with_fresh_terms`]. `==` compares
/// normal forms; [`Term::equals`] builds the condition. Operations panic on operands whose widths
/// do not fit.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    /// Operands are older than their users, so this is a topological order.
    index: u32,
    arena: u16,
    width: u16,
}

pub(crate) type Terms = SmallVec<[Term; 6]>;

#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Node {
    Const(Bits),
    Var(Rc<str>),
    /// The bits of a term from this index up.
    Slice(Term, u32),
    /// Lowest piece first. No piece is a concatenation.
    Concat(Terms),
    /// Copies of one bit.
    Repeat(Term),
    Not(Term),
    /// Sorted operands, none a constant or a concatenation.
    Logic(Logic, Terms),
    /// A constant plus multiples of terms. Each term is cut to the bits that its factor keeps.
    Sum(Bits, Vec<(Bits, Term)>),
    Product(Terms),
    /// The amount has just enough bits to reach the top of the value.
    Shift(Shift, Term, Term),
    Udiv(Term, Term),
    Urem(Term, Term),
    Equal(Term, Term),
    Below(Term, Term),
    Ite(Term, Term, Term),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Logic {
    And,
    Xor,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Shift {
    Left,
    Logical,
    Arithmetic,
    RotateLeft,
}

impl Term {
    /// The variable `name`. One name has one width.
    pub fn var(name: &str, width: u32) -> Self {
        arena::variable(name, width)
    }

    /// A variable that differs from all others, with `hint` in its name.
    pub fn fresh(hint: &str, width: u32) -> Self {
        Self::var(&format!("{hint}#{}", arena::next_unknown()), width)
    }

    /// The low `width` bits of `value`.
    pub fn constant(width: u32, value: u128) -> Self {
        Self::from_bits(Bits::new(width, value))
    }

    /// `value`, sign-extended or truncated to `width` bits.
    pub fn signed(width: u32, value: i128) -> Self {
        Self::from_bits(Bits::signed(width, value))
    }

    /// The constant `bits`.
    pub fn from_bits(bits: Bits) -> Self {
        arena::intern(bits.width(), Node::Const(bits))
    }

    /// True or false.
    pub fn bool(value: bool) -> Self {
        Self::constant(1, value.into())
    }

    /// `width` clear bits.
    pub fn zero(width: u32) -> Self {
        Self::constant(width, 0)
    }

    /// `width` set bits.
    pub fn ones(width: u32) -> Self {
        Self::from_bits(Bits::ones(width))
    }

    /// The constant `value` at this term's width.
    pub fn like(self, value: u128) -> Self {
        Self::constant(self.width(), value)
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        self.width.into()
    }

    /// The value, if this is a constant.
    pub fn as_const(self) -> Option<Bits> {
        match *self.node() {
            Node::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The value, if this is a constant below 2^128.
    pub fn as_u128(self) -> Option<u128> {
        self.as_const()?.value().try_into().ok()
    }

    /// Whether this is non-zero, if it is a constant.
    pub fn as_bool(self) -> Option<bool> {
        self.as_const().map(|bits| !bits.is_zero())
    }

    /// The name, if this is a variable.
    pub fn name(self) -> Option<String> {
        match &*self.node() {
            Node::Var(name) => Some(name.to_string()),
            _ => None,
        }
    }

    pub(crate) fn node(self) -> Rc<Node> {
        arena::node(self)
    }

    fn is_const_zero(self) -> bool {
        self.as_bool() == Some(false)
    }

    #[track_caller]
    fn common_width(self, other: Self) -> u32 {
        assert_eq!(self.width, other.width, "operands differ in width");
        self.width()
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.node() {
            Node::Const(bits) => write!(f, "{bits:?}"),
            Node::Var(name) => write!(f, "{name}:{}", self.width),
            _ => f.write_str(&smtlib::expression(&Graph::new(*self))),
        }
    }
}
