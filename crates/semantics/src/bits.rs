//! Concrete bit-vectors, and assignments of them to variables.

use std::collections::BTreeMap;
use std::fmt;

use ethnum::U256;

/// A concrete bit-vector of 1 to [`Bits::MAX_WIDTH`] bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Bits {
    value: U256,
    width: u32,
}

impl Bits {
    /// The widest bit-vector: enough for the product of two `i128`s.
    pub const MAX_WIDTH: u32 = 256;

    /// The low `width` bits of `value`.
    pub fn new(width: u32, value: u128) -> Self {
        Self::wrap(width, U256::new(value))
    }

    pub(crate) fn wrap(width: u32, value: U256) -> Self {
        assert!((1..=Self::MAX_WIDTH).contains(&width), "a bit-vector cannot have {width} bits");
        let value = value & (U256::MAX >> (Self::MAX_WIDTH - width));
        Self { value, width }
    }

    pub(crate) fn signed(width: u32, value: i128) -> Self {
        Self::wrap(width, ethnum::I256::new(value).as_u256())
    }

    pub(crate) fn ones(width: u32) -> Self {
        Self::wrap(width, U256::MAX)
    }

    /// The number of bits.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The low 128 bits, zero-extended.
    pub fn to_u128(&self) -> u128 {
        self.value.as_u128()
    }

    /// The low 128 bits, sign-extended.
    pub fn to_i128(&self) -> i128 {
        let unused = 128u32.saturating_sub(self.width);
        (self.value.as_i128() << unused) >> unused
    }

    /// Whether no bit is set.
    pub fn is_zero(&self) -> bool {
        self.value == 0
    }

    /// Bit `index`, counted from the lowest.
    pub fn bit(&self, index: u32) -> bool {
        index < self.width && (self.value >> index).as_u8() & 1 == 1
    }

    pub(crate) fn value(self) -> U256 {
        self.value
    }

    pub(crate) fn is_one(self) -> bool {
        self.value == 1
    }

    pub(crate) fn is_ones(self) -> bool {
        self.not().is_zero()
    }

    pub(crate) fn is_negative(self) -> bool {
        self.bit(self.width - 1)
    }

    pub(crate) fn trailing_zeros(self) -> u32 {
        self.value.trailing_zeros().min(self.width)
    }

    /// The exponent, if this is a power of two.
    pub(crate) fn log2(self) -> Option<u32> {
        self.value.is_power_of_two().then(|| self.trailing_zeros())
    }

    /// The value as a shift amount: anything above the widest width saturates.
    pub(crate) fn amount(self) -> u32 {
        self.value.min(U256::from(Self::MAX_WIDTH)).as_u32()
    }

    pub(crate) fn with(self, value: U256) -> Self {
        Self::wrap(self.width, value)
    }

    pub(crate) fn resize(self, width: u32) -> Self {
        Self::wrap(width, self.value)
    }

    pub(crate) fn slice(self, low: u32, width: u32) -> Self {
        Self::wrap(width, self.value >> low)
    }

    /// `self` with `high` above it.
    pub(crate) fn below(self, high: Self) -> Self {
        Self::wrap(self.width + high.width, self.value | high.value << self.width)
    }

    pub(crate) fn not(self) -> Self {
        self.with(!self.value)
    }

    pub(crate) fn neg(self) -> Self {
        self.with(self.value.wrapping_neg())
    }

    /// Arithmetic is at the width of `self`; `other` is zero-extended or truncated to it.
    pub(crate) fn add(self, other: Self) -> Self {
        self.with(self.value.wrapping_add(other.value))
    }

    pub(crate) fn mul(self, other: Self) -> Self {
        self.with(self.value.wrapping_mul(other.value))
    }

    pub(crate) fn shl(self, amount: u32) -> Self {
        self.with(self.value.checked_shl(amount).unwrap_or_default())
    }

    pub(crate) fn lshr(self, amount: u32) -> Self {
        self.with(self.value.checked_shr(amount).unwrap_or_default())
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.value)
    }
}

impl fmt::Debug for Bits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}:{}", self.width)
    }
}

/// Values for variables, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model(BTreeMap<String, Bits>);

impl Model {
    /// Gives the variable `name` a value.
    pub fn set(&mut self, name: impl Into<String>, value: Bits) {
        self.0.insert(name.into(), value);
    }

    /// The value of the variable `name`, if it has one.
    pub fn get(&self, name: &str) -> Option<&Bits> {
        self.0.get(name)
    }
}
