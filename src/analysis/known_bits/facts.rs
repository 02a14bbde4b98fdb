//! What can be known of an integer, and how two such facts combine.

/// Facts about an integer of `width` bits. No mask has a bit above that width.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Known {
    pub(crate) zeros: u128,
    pub(crate) ones: u128,
    /// How many of the top bits equal the sign, itself included.
    pub(crate) sign_bits: u32,
    pub(super) width: u32,
}

/// The low `count` bits.
pub(super) fn low_mask(count: u32) -> u128 {
    !u128::MAX.unbounded_shl(count)
}

impl Known {
    /// Cuts the masks to the width, and lets known bits and sign bits inform each other.
    #[allow(trivial_numeric_casts, reason = "one of the two words is `u128` itself")]
    pub(super) fn new(width: u32, zeros: u128, ones: u128, sign_bits: u32) -> Self {
        let sign_bits = sign_bits.clamp(1, width);
        // In the shortest word that holds the facts, with the sign as its top bit.
        macro_rules! settle {
            ($word:ty) => {{
                let spare = <$word>::BITS - width;
                let sign_run = <$word>::MAX << (<$word>::BITS - sign_bits);
                let spread = |bits: $word| if bits & sign_run == 0 { bits } else { bits | sign_run };
                let (zeros, ones) = (spread((zeros as $word) << spare), spread((ones as $word) << spare));
                let sign_bits = sign_bits.max(zeros.max(ones).leading_ones());
                Self { zeros: (zeros >> spare).into(), ones: (ones >> spare).into(), sign_bits, width }
            }};
        }
        if width <= u64::BITS { settle!(u64) } else { settle!(u128) }
    }

    pub(super) fn nothing(width: u32) -> Self {
        Self { zeros: 0, ones: 0, sign_bits: 1, width }
    }

    pub(super) fn constant(width: u32, value: u128) -> Self {
        Self::new(width, !value, value, 1)
    }

    /// Zero or all ones.
    pub(super) fn all_sign(width: u32) -> Self {
        Self::new(width, 0, 0, width)
    }

    /// An unsigned number up to `max`.
    pub(super) fn at_most(width: u32, max: u128) -> Self {
        Self::between(width, 0, max)
    }

    /// An unsigned number from `min` to `max`: it starts as both of them do.
    pub(super) fn between(width: u32, min: u128, max: u128) -> Self {
        let common = !low_mask(u128::BITS - (min ^ max).leading_zeros());
        Self::new(width, !max & common, max & common, 1)
    }

    /// What the little-endian lanes in `bytes` have in common.
    pub(super) fn lanes(width: u32, bytes: &[u8]) -> Self {
        let lane = |bytes: &[u8]| bytes.iter().rev().fold(0, |lane, &byte| lane << 8 | u128::from(byte));
        let lanes = bytes.chunks(width as usize / 8).map(|bytes| Self::constant(width, lane(bytes)));
        lanes.reduce(Self::either).unwrap_or(Self::nothing(width))
    }

    /// Both facts are true of one value.
    pub(super) fn with(self, other: Self) -> Self {
        Self::new(self.width, self.zeros | other.zeros, self.ones | other.ones, self.sign_bits.max(other.sign_bits))
    }

    /// One of the facts is true.
    pub(super) fn either(self, other: Self) -> Self {
        Self::new(self.width, self.zeros & other.zeros, self.ones & other.ones, self.sign_bits.min(other.sign_bits))
    }

    pub(super) fn not(self) -> Self {
        Self { zeros: self.ones, ones: self.zeros, ..self }
    }

    /// The largest unsigned value. The smallest is `ones`.
    pub(crate) fn max(self) -> u128 {
        low_mask(self.width) & !self.zeros
    }

    pub(super) fn leading_zeros(self) -> u32 {
        self.max().leading_zeros() - (u128::BITS - self.width)
    }

    pub(super) fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// How many of the low bits are all known.
    pub(super) fn low_known(self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }

    pub(super) fn is_non_negative(self) -> bool {
        self.zeros >> (self.width - 1) == 1
    }
}
