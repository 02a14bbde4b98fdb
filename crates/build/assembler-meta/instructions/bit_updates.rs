use crate::dsl::{Feature::*, Inst, Location::*};
use crate::dsl::{fmt, inst, r, rex, rw};

#[rustfmt::skip] // One instruction a line reads as a table.
pub fn list() -> Vec<Inst> {
    vec![
        // With an operand in memory, an index in a register does not wrap: it reaches other words.
        inst("btcl", fmt("MR", [rw(rm32), r(r32)]), rex([0x0F, 0xBB]).r(), _64b | compat),
        inst("btcq", fmt("MR", [rw(rm64), r(r64)]), rex([0x0F, 0xBB]).w().r(), _64b),
        inst("btrl", fmt("MR", [rw(rm32), r(r32)]), rex([0x0F, 0xB3]).r(), _64b | compat),
        inst("btrq", fmt("MR", [rw(rm64), r(r64)]), rex([0x0F, 0xB3]).w().r(), _64b),
        inst("btsl", fmt("MR", [rw(rm32), r(r32)]), rex([0x0F, 0xAB]).r(), _64b | compat),
        inst("btsq", fmt("MR", [rw(rm64), r(r64)]), rex([0x0F, 0xAB]).w().r(), _64b),

        inst("btcq", fmt("MI", [rw(rm64), r(imm8)]), rex([0x0F, 0xBA]).w().digit(7).ib(), _64b),
        inst("btrq", fmt("MI", [rw(rm64), r(imm8)]), rex([0x0F, 0xBA]).w().digit(6).ib(), _64b),
        inst("btsq", fmt("MI", [rw(rm64), r(imm8)]), rex([0x0F, 0xBA]).w().digit(5).ib(), _64b),
    ]
}
