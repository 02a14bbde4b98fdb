//! Instructions that read `ah`, `ch`, `dh` or `bh`.
//!
//! A REX prefix turns those encodings into `spl`, `bpl`, `sil` and `dil`, so no other operand may
//! need one.

use crate::AsReg;

const NAMES: [&str; 4] = ["%ah", "%ch", "%dh", "%bh"];
const WITH_HIGH_BYTE: u8 = 4;
const WITHOUT_REX: u8 = 8;

fn high_byte(reg: &impl AsReg) -> u8 {
    assert!(reg.enc() < WITH_HIGH_BYTE, "register {} has no high byte", reg.enc());
    reg.enc() + WITH_HIGH_BYTE
}

pub mod encode {
    use super::{WITHOUT_REX, high_byte};
    use crate::rex::encode_modrm;
    use crate::{CodeSink, Registers, inst};

    pub fn movzhl_rm<R: Registers>(inst: &inst::movzhl_rm<R>, buf: &mut impl CodeSink) {
        assert!(inst.r32a.enc() < WITHOUT_REX, "the destination needs a REX prefix");
        buf.put1(0x0F);
        buf.put1(0xB6);
        buf.put1(encode_modrm(0b11, inst.r32a.enc(), high_byte(inst.r32b.as_ref())));
    }

    pub fn movh_mr<R: Registers>(inst: &inst::movh_mr<R>, buf: &mut impl CodeSink) {
        let (base, index) = inst.m8.encode_bx_regs();
        assert!(base.max(index) < Some(WITHOUT_REX), "the address needs a REX prefix");
        if let Some(code) = inst.m8.trap_code() {
            buf.add_trap(code);
        }
        buf.put1(0x88);
        inst.m8.encode_rex_suffixes(buf, high_byte(inst.r32.as_ref()), 0, None);
    }
}

pub mod display {
    use super::NAMES;
    use crate::{AsReg, Registers, Size, gpr, inst};
    use alloc::{format, string::String};
    use core::fmt;

    /// Goes by the register's name, since a virtual register has no encoding.
    fn high_byte(reg: &impl AsReg) -> String {
        let word = reg.to_string(Some(Size::Word));
        match (0..).zip(NAMES).find(|&(enc, _)| gpr::enc::to_string(enc, Size::Word) == word) {
            Some((_, name)) => name.into(),
            None => format!("high({word})"),
        }
    }

    pub fn movzhl_rm<R: Registers>(f: &mut fmt::Formatter, inst: &inst::movzhl_rm<R>) -> fmt::Result {
        write!(f, "movzbl {}, {}", high_byte(inst.r32b.as_ref()), inst.r32a.to_string(Size::Doubleword))
    }

    pub fn movh_mr<R: Registers>(f: &mut fmt::Formatter, inst: &inst::movh_mr<R>) -> fmt::Result {
        write!(f, "movb {}, ", high_byte(inst.r32.as_ref()))?;
        fmt::Display::fmt(&inst.m8, f)
    }
}

pub mod visit {
    use super::{WITH_HIGH_BYTE, WITHOUT_REX};
    use crate::{Amode, RegisterVisitor, Registers, inst};

    pub fn movzhl_rm<R: Registers>(inst: &mut inst::movzhl_rm<R>, visitor: &mut impl RegisterVisitor<R>) {
        visitor.limited_write_gpr(inst.r32a.as_mut(), WITHOUT_REX);
        visitor.limited_read_gpr(inst.r32b.as_mut(), WITH_HIGH_BYTE);
    }

    pub fn movh_mr<R: Registers>(inst: &mut inst::movh_mr<R>, visitor: &mut impl RegisterVisitor<R>) {
        match &mut inst.m8 {
            Amode::ImmReg { base, .. } => visitor.limited_read_gpr(base, WITHOUT_REX),
            Amode::ImmRegRegShift { base, index, .. } => {
                visitor.limited_read_gpr(base, WITHOUT_REX);
                visitor.limited_read_gpr(index.as_mut(), WITHOUT_REX);
            }
            Amode::ImmIndexShift { index, .. } => visitor.limited_read_gpr(index.as_mut(), WITHOUT_REX),
            Amode::RipRelative { .. } => {}
        }
        visitor.limited_read_gpr(inst.r32.as_mut(), WITH_HIGH_BYTE);
    }
}
