//! What instructions cost on the target, in halves of a plain one. Costs decide profit only.

use crate::ir::{Opcode, Type};
use crate::isa::TargetIsa;
use target_lexicon::Architecture;

/// A plain instruction. The others may be a little above or below it, to settle ties.
pub(crate) const STEP: u32 = 2;

/// The back ends, as far as they differ in what they have an instruction or an immediate for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Costs {
    #[default]
    X86,
    Aarch64,
    Riscv {
        zbb: bool,
    },
    S390x,
    Pulley,
}

impl Costs {
    pub(crate) fn of(isa: &dyn TargetIsa) -> Self {
        match isa.triple().architecture {
            Architecture::X86_64 => Self::X86,
            Architecture::Aarch64(_) => Self::Aarch64,
            Architecture::Riscv64(_) => {
                let flags = isa.isa_flags();
                Self::Riscv { zbb: flags.iter().any(|flag| flag.name == "has_zbb" && flag.as_bool() == Some(true)) }
            }
            Architecture::S390x => Self::S390x,
            _ => Self::Pulley,
        }
    }

    /// `opcode` on a `ty`, which for a comparison or an extension is the type of the operand.
    pub(crate) fn instruction(self, opcode: Opcode, ty: Type) -> u32 {
        use {Costs::*, Opcode::*};
        let (width, is_riscv) = (ty.bits(), matches!(self, Riscv { .. }));
        match (opcode, self) {
            (Uextend | Sextend, Riscv { zbb }) => {
                let has_one = if opcode == Uextend { width == 8 || zbb && width == 16 } else { width == 32 || zbb };
                if has_one { STEP } else { 2 * STEP }
            }
            // A move at most.
            (Uextend, _) if width == 32 => 1,
            // More than any tree of shifts that it could replace.
            (Bswap, Riscv { zbb: false }) => width * STEP,
            (Bswap, Riscv { .. }) if width < 64 => 2 * STEP,
            (Bswap, S390x | Pulley) if width == 16 => 2 * STEP,
            (Bswap, _) if width > 16 => STEP + 1,
            (_, X86) => STEP,
            (Rotl | Rotr, Riscv { .. }) if width < 32 => 20 * STEP,
            (Rotl | Rotr, Riscv { zbb: false }) => 10 * STEP,
            (Rotl | Rotr, _) if width < 32 => 4 * STEP,
            // Only x86 computes in part of a register, so the others extend first.
            (Ushr, _) if width < 32 => STEP + self.instruction(Uextend, ty),
            (Sshr, _) if width < 32 => STEP + self.instruction(Sextend, ty),
            (Icmp, _) if width < 32 || is_riscv && width == 32 => STEP + self.instruction(Uextend, ty),
            (Iabs, Riscv { .. }) => 4 * STEP,
            (Bmask, _) => 3 * STEP,
            (Vconst, _) => 2 * STEP,
            _ => STEP,
        }
    }

    /// What the operand `c` adds to a sum or a comparison of `width` bits.
    pub(crate) fn constant(self, width: u32, c: u64) -> u32 {
        let c = signed(width, c);
        match self {
            Self::Aarch64 if c.unsigned_abs() & !0xfff == 0 || c.unsigned_abs() & !0xff_f000 == 0 => 0,
            Self::Riscv { .. } if (-2048..2048).contains(&c) => 0,
            Self::X86 | Self::S390x | Self::Pulley if i32::try_from(c).is_ok() => 0,
            _ => self.in_register(c),
        }
    }

    /// `x & mask`, at `width` bits.
    pub(crate) fn mask(self, width: u32, mask: u64) -> u32 {
        let as_extension = [8, 16, 32].into_iter().find(|&from| from < width && mask == u64::MAX >> (64 - from));
        if let Some(from) = as_extension.and_then(|from| Type::int(from as u16)) {
            return self.instruction(Opcode::Uextend, from);
        }
        STEP + match self {
            Self::X86 if u32::try_from(mask).is_ok() => 0,
            Self::Aarch64 if is_repeated_run(width, mask) => 0,
            Self::Aarch64 => self.in_register(signed(width, mask)),
            _ => self.constant(width, mask),
        }
    }

    /// What the mask adds to a test of `x & mask` against zero.
    pub(crate) fn tested_mask(self, width: u32, mask: u64) -> u32 {
        match (self, self.mask(width, mask)) {
            (Self::X86, _) if mask.is_power_of_two() => 0,
            (Self::X86 | Self::Aarch64, ..=STEP) => 0,
            (_, cost) => cost,
        }
    }

    fn in_register(self, c: i64) -> u32 {
        let chunks = |c: i64| (0..4).filter(|chunk| c >> (16 * chunk) & 0xffff != 0).count() as u32;
        STEP * match self {
            Self::Aarch64 => chunks(c).min(chunks(!c)).max(1),
            Self::Riscv { .. } if i32::try_from(c).is_err() => 3,
            Self::Riscv { .. } if c & 0xfff != 0 => 2,
            _ => 1,
        }
    }
}

fn signed(width: u32, c: u64) -> i64 {
    let spare = 64u32.saturating_sub(width);
    (c << spare) as i64 >> spare
}

/// AArch64's immediate for logic: one run of ones, rotated, in each of some equal parts of the register.
fn is_repeated_run(width: u32, mask: u64) -> bool {
    let word = if width <= 32 { (mask & 0xffff_ffff) * 0x1_0000_0001 } else { mask };
    let period = [2, 4, 8, 16, 32].into_iter().find(|&period| word.rotate_left(period) == word).unwrap_or(64);
    (word ^ word.rotate_left(1)).count_ones() == 2 * 64 / period
}

#[cfg(test)]
mod tests {
    use super::*;

    const RISCV: Costs = Costs::Riscv { zbb: false };

    #[test]
    fn a_mask_costs_what_its_target_takes_to_build_it() {
        let steps = |mask| [Costs::X86, Costs::Aarch64, RISCV].map(|costs| costs.mask(64, mask) / STEP);
        assert_eq!(steps(0x7f0), [1, 1, 1]);
        assert_eq!(steps(0xff00_0000), [1, 1, 4]);
        assert_eq!(steps(0x1234), [1, 2, 3]);
        assert_eq!(steps(0x00ff_00ff_00ff_00ff), [2, 1, 4]);
    }

    #[test]
    fn a_narrow_constant_is_signed() {
        assert_eq!([RISCV.constant(32, 0xffff_ffff), RISCV.constant(64, 0xffff_ffff)], [0, 3 * STEP]);
    }
}
