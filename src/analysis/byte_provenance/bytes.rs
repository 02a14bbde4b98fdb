//! A value as the bytes of a source.

use crate::ir::Value;

/// The origin of each byte of a source.
pub(super) const IN_PLACE: u64 = 0x0706_0504_0302_0100;

/// Byte `i` of a value is byte `origins[i]` of `source`, masked by `kept[i]`.
///
/// Both words are laid out like the value, so one operation moves all three alike. A byte with no
/// bit kept has origin 0, and a byte of sign copies has origin 0xff, which no plan can supply.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bytes {
    pub source: Value,
    pub origins: u64,
    pub kept: u64,
    /// Of the instructions that lead here from the source.
    pub cost: u32,
}

impl Bytes {
    pub fn moved(self, cost: u32, operation: impl Fn(u64) -> u64) -> Self {
        let cost = self.cost.saturating_add(cost);
        Self { origins: operation(self.origins), kept: operation(self.kept), cost, ..self }
    }

    pub fn masked(self, cost: u32, mask: u64) -> Self {
        let (kept, cost) = (self.kept & mask, self.cost.saturating_add(cost));
        Self { origins: self.origins & whole_bytes(kept), kept, cost, ..self }
    }
}

/// 0xff in each byte of `bits` that is not zero.
pub(super) fn whole_bytes(bits: u64) -> u64 {
    const LOW_SEVEN: u64 = 0x7f7f_7f7f_7f7f_7f7f;
    let tops = (((bits & LOW_SEVEN) + LOW_SEVEN) | bits) & !LOW_SEVEN;
    (tops >> 7) * 0xff
}
