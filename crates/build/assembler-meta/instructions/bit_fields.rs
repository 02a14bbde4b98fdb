use crate::dsl::{Feature::*, Inst, Length::*, Location::*};
use crate::dsl::{fmt, inst, r, vex, w};

#[rustfmt::skip] // One instruction a line reads as a table.
pub fn list() -> Vec<Inst> {
    vec![
        inst("bextrl", fmt("RMV", [w(r32a), r(rm32), r(r32b)]), vex(LZ)._0f38().w0().op(0xF7), (_64b | compat) & bmi1),
        inst("bextrq", fmt("RMV", [w(r64a), r(rm64), r(r64b)]), vex(LZ)._0f38().w1().op(0xF7), _64b & bmi1),
    ]
}
