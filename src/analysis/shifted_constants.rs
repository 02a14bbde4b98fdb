//! The amounts for which a shifted constant passes a test.

use crate::ir::Opcode;
use crate::ir::condcodes::IntCC;

/// Bit `s` says whether `(c op s) & mask` compares so with `d`, at `width` bits.
pub(crate) fn passing_amounts(width: u32, op: Opcode, c: u64, mask: u64, cc: IntCC, d: u64) -> u64 {
    // At the top of a word, a number of any width has its sign and its order.
    let raised = |value: u64| value << (64 - width);
    let passes = |amount: &u32| {
        let moved = match op {
            Opcode::Ishl => raised(c) << amount,
            Opcode::Ushr => raised(c) >> amount,
            _ => (raised(c) as i64 >> amount) as u64,
        };
        let (x, y) = (moved & raised(mask), raised(d));
        let order = if cc == cc.unsigned() { x.cmp(&y) } else { (x as i64).cmp(&(y as i64)) };
        match cc.unsigned() {
            IntCC::Equal => order.is_eq(),
            IntCC::NotEqual => order.is_ne(),
            IntCC::UnsignedLessThan => order.is_lt(),
            IntCC::UnsignedLessThanOrEqual => order.is_le(),
            IntCC::UnsignedGreaterThan => order.is_gt(),
            _ => order.is_ge(),
        }
    };
    (0..width).filter(passes).fold(0, |all, amount| all | 1 << amount)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_is_judged_as_bytes_are() {
        use IntCC::*;
        for (c, d, amount) in (0..=255u8).flat_map(|c| (0..=255u8).map(move |d| (c, d, (c ^ d >> 3) % 8))) {
            let shifts =
                [(Opcode::Ishl, c << amount), (Opcode::Ushr, c >> amount), (Opcode::Sshr, (c as i8 >> amount) as u8)];
            let (op, moved) = shifts[usize::from(c / 8 + d / 2) % 3];
            let mask = if d % 2 == 0 { 0xff } else { d.rotate_left(3) };
            let (x, signed_x, signed_d) = (moved & mask, (moved & mask) as i8, d as i8);
            let outcomes = [
                (Equal, x == d),
                (NotEqual, x != d),
                (UnsignedLessThan, x < d),
                (UnsignedLessThanOrEqual, x <= d),
                (UnsignedGreaterThan, x > d),
                (UnsignedGreaterThanOrEqual, x >= d),
                (SignedLessThan, signed_x < signed_d),
                (SignedLessThanOrEqual, signed_x <= signed_d),
                (SignedGreaterThan, signed_x > signed_d),
                (SignedGreaterThanOrEqual, signed_x >= signed_d),
            ];
            for (cc, holds) in outcomes {
                let passing = passing_amounts(8, op, c.into(), mask.into(), cc, d.into());
                assert_eq!(passing >> amount & 1 == 1, holds, "({c} {op} {amount}) & {mask} {cc} {d}");
            }
        }
    }
}
