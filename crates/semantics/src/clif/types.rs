//! CLIF's integer types, condition codes and trap codes.

use std::fmt;

use crate::Term;

/// An integer type, or a vector of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type {
    /// The width of the integer, or of each lane.
    pub lane_bits: u32,
    /// The number of lanes, which is 1 for a scalar.
    pub lanes: u32,
}

impl Type {
    /// `i8`
    pub const I8: Self = Self::int(8);
    /// `i16`
    pub const I16: Self = Self::int(16);
    /// `i32`
    pub const I32: Self = Self::int(32);
    /// `i64`
    pub const I64: Self = Self::int(64);
    /// `i128`
    pub const I128: Self = Self::int(128);

    /// The scalar type of `bits` bits.
    pub const fn int(bits: u32) -> Self {
        Self::vector(bits, 1)
    }

    /// The type of `lanes` lanes of `lane_bits` bits.
    pub const fn vector(lane_bits: u32, lanes: u32) -> Self {
        Self { lane_bits, lanes }
    }

    /// Reads a name such as `i64` or `i32x4`, of a type of at most 128 bits.
    pub fn parse(name: &str) -> Option<Self> {
        let digits = name.strip_prefix(['i', 'I'])?;
        let (lane_bits, lanes) = digits.split_once(['x', 'X']).unwrap_or((digits, "1"));
        Some(Self::vector(lane_bits.parse().ok()?, lanes.parse().ok()?)).filter(|ty| ty.exists())
    }

    /// The width of the whole value.
    pub fn bits(self) -> u32 {
        self.lane_bits * self.lanes
    }

    /// The type of a lane.
    pub fn lane(self) -> Self {
        Self::int(self.lane_bits)
    }

    /// Whether there are several lanes.
    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub(super) fn exists(self) -> bool {
        let bits = self.lane_bits.saturating_mul(self.lanes);
        self.lane_bits >= 8 && bits <= 128 && bits.is_power_of_two()
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.lanes {
            1 => write!(f, "i{}", self.lane_bits),
            lanes => write!(f, "i{}x{lanes}", self.lane_bits),
        }
    }
}

/// An integer comparison. The variants are named as Cranelift's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCC {
    /// `eq`
    Equal,
    /// `ne`
    NotEqual,
    /// `slt`
    SignedLessThan,
    /// `sge`
    SignedGreaterThanOrEqual,
    /// `sgt`
    SignedGreaterThan,
    /// `sle`
    SignedLessThanOrEqual,
    /// `ult`
    UnsignedLessThan,
    /// `uge`
    UnsignedGreaterThanOrEqual,
    /// `ugt`
    UnsignedGreaterThan,
    /// `ule`
    UnsignedLessThanOrEqual,
}

impl IntCC {
    /// Every comparison.
    pub const ALL: [Self; 10] = [
        Self::Equal,
        Self::NotEqual,
        Self::SignedLessThan,
        Self::SignedGreaterThanOrEqual,
        Self::SignedGreaterThan,
        Self::SignedLessThanOrEqual,
        Self::UnsignedLessThan,
        Self::UnsignedGreaterThanOrEqual,
        Self::UnsignedGreaterThan,
        Self::UnsignedLessThanOrEqual,
    ];

    /// Reads CLIF's spelling, such as `slt`, or the variant's name.
    pub fn parse(name: &str) -> Option<Self> {
        (Self::ALL.into_iter()).find(|cc| cc.definition().0 == name || format!("{cc:?}") == name)
    }

    /// Whether `a` and `b` compare so.
    pub fn holds(self, a: Term, b: Term) -> Term {
        self.definition().1(a, b)
    }

    fn definition(self) -> (&'static str, fn(Term, Term) -> Term) {
        match self {
            Self::Equal => ("eq", Term::equals),
            Self::NotEqual => ("ne", Term::differs),
            Self::SignedLessThan => ("slt", Term::slt),
            Self::SignedGreaterThanOrEqual => ("sge", Term::sge),
            Self::SignedGreaterThan => ("sgt", Term::sgt),
            Self::SignedLessThanOrEqual => ("sle", Term::sle),
            Self::UnsignedLessThan => ("ult", Term::ult),
            Self::UnsignedGreaterThanOrEqual => ("uge", Term::uge),
            Self::UnsignedGreaterThan => ("ugt", Term::ugt),
            Self::UnsignedLessThanOrEqual => ("ule", Term::ule),
        }
    }
}

impl fmt::Display for IntCC {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.definition().0)
    }
}

/// A trap code, numbered as Cranelift's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TrapCode(pub u8);

impl TrapCode {
    /// `int_ovf`
    pub const INTEGER_OVERFLOW: Self = Self(252);
    /// `heap_oob`
    pub const HEAP_OUT_OF_BOUNDS: Self = Self(253);
    /// `int_divz`
    pub const INTEGER_DIVISION_BY_ZERO: Self = Self(254);
}
