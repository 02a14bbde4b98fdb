use crate::dsl::{Customization::*, Feature::*, Inst, Location::*};
use crate::dsl::{fmt, inst, r, rex, w};

/// `movzbl` and `movb` with bits 8 to 15 of a register as their source.
#[rustfmt::skip] // One instruction a line reads as a table.
pub fn list() -> Vec<Inst> {
    vec![
        inst("movzhl", fmt("RM", [w(r32a), r(r32b)]), rex([0x0F, 0xB6]).r(), _64b | compat).custom(Display | Encode | Visit),
        inst("movh", fmt("MR", [w(m8), r(r32)]), rex(0x88).r(), _64b | compat).custom(Display | Encode | Visit),
    ]
}
