use crate::dsl::{Feature::*, Inst, Location::*};
use crate::dsl::{fmt, inst, r, rex, rw};

#[rustfmt::skip] // One instruction a line reads as a table.
pub fn list() -> Vec<Inst> {
    vec![
        inst("shrdw", fmt("MRI", [rw(rm16), r(r16), r(imm8)]), rex([0x66, 0x0F, 0xAC]).ib(), _64b | compat),
        inst("shrdl", fmt("MRI", [rw(rm32), r(r32), r(imm8)]), rex([0x0F, 0xAC]).ib(), _64b | compat),
        inst("shrdq", fmt("MRI", [rw(rm64), r(r64), r(imm8)]), rex([0x0F, 0xAC]).ib().w(), _64b),
        inst("shrdw", fmt("MRC", [rw(rm16), r(r16), r(cl)]), rex([0x66, 0x0F, 0xAD]).r(), _64b | compat),
        inst("shrdl", fmt("MRC", [rw(rm32), r(r32), r(cl)]), rex([0x0F, 0xAD]).r(), _64b | compat),
        inst("shrdq", fmt("MRC", [rw(rm64), r(r64), r(cl)]), rex([0x0F, 0xAD]).w().r(), _64b),
    ]
}
