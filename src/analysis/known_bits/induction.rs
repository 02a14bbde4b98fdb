//! The bits of a block parameter, which may depend on itself through a loop.

use super::{Known, KnownBits};
use crate::ir::{BlockArg, Function, Value, ValueDef};

/// Each question reads the whole function, so only the first few get an answer.
const MAX_QUESTIONS: u8 = 8;

impl KnownBits {
    /// Whether `value` is a block parameter that never has a bit outside `mask`. That is so if no branch passes
    /// such a bit, given that the parameter had none before.
    #[cfg_attr(not(feature = "x86"), allow(dead_code))]
    pub(crate) fn stays_within(&mut self, func: &Function, value: Value, mask: u64) -> bool {
        let (dfg, outside) = (&func.dfg, !u128::from(mask));
        let ValueDef::Param(block, index) = dfg.value_def(value) else { return false };
        if func.layout.entry_block() == Some(block) || self.inductions == MAX_QUESTIONS {
            return false;
        }
        self.inductions += 1;
        let so_far = Known::new(dfg.value_type(value).lane_bits(), outside, 0, 1);
        let mut known = Self { assumed: Some((value, so_far)), ..Self::default() };
        let branches = func.layout.blocks().filter_map(|block| func.layout.last_inst(block));
        branches
            .flat_map(|branch| dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables))
            .filter(|edge| edge.block(&dfg.value_lists) == block)
            .all(|edge| match edge.args(&dfg.value_lists).nth(index) {
                Some(BlockArg::Value(passed)) => known.of(dfg, passed).max() & outside == 0,
                _ => false,
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::testing::{SliceRandom, StdRng};
    use crate::analysis::testing::{cursor, evaluate};
    use crate::cursor::Cursor;
    use crate::ir::{InstBuilder, Opcode::*, types::I8};

    #[test]
    fn a_bound_holds_on_every_turn_of_a_random_loop() {
        let mut random = StdRng::seed_from_u64(1);
        let mut bounded = 0;
        for _ in 0..20_000 {
            let mut func = Function::new();
            let mut at = cursor(&mut func);
            let (start, mask) =
                (random.random::<u8>() >> random.random_range(0..8), u8::MAX >> random.random_range(1..8));
            let header = at.func.dfg.make_block();
            let [carried, input] = [(); 2].map(|()| at.func.dfg.append_block_param(header, I8));
            let first = at.ins().iconst(I8, i64::from(start));
            at.ins().jump(header, &[first.into(), first.into()]);
            at.insert_block(header);
            let mut next = carried;
            for _ in 0..random.random_range(1..4) {
                let constant = at.ins().iconst(I8, i64::from(random.random::<u8>() >> random.random_range(0..8)));
                let operands = [constant, carried, at.ins().band(input, constant)];
                let opcode = *[Iadd, Isub, Band, Bor, Bxor, Ishl, Ushr].choose(&mut random).unwrap();
                let (inst, dfg) = at.ins().Binary(opcode, I8, next, *operands.choose(&mut random).unwrap());
                next = dfg.first_result(inst);
            }
            at.ins().jump(header, &[next.into(), input.into()]);

            if KnownBits::default().stays_within(&func, carried, mask.into()) {
                bounded += 1;
                (0..40).fold(u64::from(start), |now, _| {
                    assert!(now <= mask.into(), "{now:#x} is outside {mask:#x} in {}", func.display());
                    evaluate(&func.dfg, next, &[now, random.random::<u8>().into()])
                });
            }
        }
        assert!(bounded > 2000, "{bounded}");
    }

    #[test]
    fn an_argument_of_the_function_has_no_bound() {
        let mut func = Function::new();
        let entry = cursor(&mut func).current_block().unwrap();
        let argument = func.dfg.append_block_param(entry, I8);
        assert!(!KnownBits::default().stays_within(&func, argument, 0x7f));
    }
}
