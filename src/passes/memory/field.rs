//! Takes wanted bits out of a source with at most one extension, one shift and one mask.

use super::bits::{Bit, Bits};
use crate::analysis::classes::constant;
use crate::analysis::costs::{Costs, STEP};
use crate::cursor::FuncCursor;
use crate::ir::{InstBuilder, Type, Value, types};

#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    ty: Type,
    /// The source bit that lands at bit 0. Negative for a left shift.
    start: i32,
    pub signed: bool,
    mask: Option<u64>,
}

impl Field {
    /// `wanted` has at most 64 bits. Each guess is checked against every one of them.
    pub fn find(wanted: &Bits, source: &Bits) -> Option<Self> {
        let (to, lowest) = wanted.iter().enumerate().find(|&(_, bit)| bit != Bit::Zero)?;
        let start = source.iter().position(|bit| bit == lowest)? as i32 - to as i32;
        [false, true].into_iter().find_map(|signed| {
            let mut mask = None;
            for (at, bit) in (start..).zip(wanted.iter()) {
                match bit {
                    _ if bit == source.get(at, signed) => {}
                    Bit::Zero => mask = mask.or_else(|| Some(wanted.possible() >> (-start).max(0))),
                    _ => return None,
                }
            }
            Some(Self { ty: wanted.ty(), start, signed, mask })
        })
    }

    /// Instructions, the extension aside.
    pub fn cost(self, costs: Costs) -> u32 {
        u32::from(self.start != 0) + self.mask.map_or(0, |mask| costs.mask(self.ty.bits(), mask).div_ceil(STEP))
    }

    /// `source` may be extended already. A left shift comes last, where an address can absorb it.
    pub fn emit(self, at: &mut FuncCursor, source: Value) -> Value {
        if let Some(constant) = constant(&at.func.dfg, source) {
            let field = self.of_constant(constant, at.func.dfg.value_type(source).bits());
            return at.ins().iconst(self.ty, field as i64);
        }
        let mut value = source;
        if at.func.dfg.value_type(value).bits() < self.ty.bits() {
            value = if self.signed { at.ins().sextend(self.ty, value) } else { at.ins().uextend(self.ty, value) };
        }
        if self.start > 0 {
            let amount = at.ins().iconst(types::I32, i64::from(self.start));
            value = if self.signed { at.ins().sshr(value, amount) } else { at.ins().ushr(value, amount) };
        }
        if at.func.dfg.value_type(value) != self.ty {
            value = at.ins().ireduce(self.ty, value);
        }
        if let Some(mask) = self.mask {
            let mask = at.ins().iconst(self.ty, mask as i64);
            value = at.ins().band(value, mask);
        }
        if self.start < 0 {
            let amount = at.ins().iconst(types::I32, i64::from(-self.start));
            value = at.ins().ishl(value, amount);
        }
        value
    }

    fn of_constant(self, constant: u64, width: u32) -> u64 {
        let top = u128::from(constant) << (128 - width);
        let extended = if self.signed { (top as i128 >> (128 - width)) as u128 } else { constant.into() };
        let masked = (extended >> self.start.max(0)) as u64 & self.mask.unwrap_or(u64::MAX);
        masked << (-self.start).max(0) & u64::MAX >> (64 - self.ty.bits())
    }
}
