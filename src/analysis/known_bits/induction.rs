//! The bits of block parameters, which may depend on themselves through a loop.

use super::facts::low_mask;
use super::{Known, KnownBits};
use crate::ir::{Block, Function, Value};
use crate::traversals::Dfs;
use alloc::boxed::Box;
use alloc::vec::Vec;

/// If the facts still change after this many rounds, none is kept.
const MAX_ROUNDS: u32 = 8;

impl KnownBits {
    /// Knows of each block parameter what holds of all that is passed to it.
    ///
    /// It starts from what the first edge passes, and forgets until every edge agrees.
    pub(crate) fn with_parameters(func: &Function, postorder: &[Block]) -> Self {
        let (dfg, mut known) = (&func.dfg, Self::default());
        let branches = postorder.iter().rev().filter_map(|&block| func.layout.last_inst(block));
        let mut passed = Vec::new();
        for edge in branches.flat_map(|it| dfg.insts[it].branch_destination(&dfg.jump_tables, &dfg.exception_tables)) {
            let params = dfg.block_params(edge.block(&dfg.value_lists)).iter().copied();
            passed.extend(params.zip(edge.args(&dfg.value_lists).map(|arg| arg.as_value())));
        }
        for round in 0..MAX_ROUNDS {
            let mut is_settled = true;
            passed.retain(|&(param, value)| {
                let nothing = Known::nothing(dfg.value_type(param).lane_bits());
                let old = known.parameters.get(&param).map(|fact| fact.known);
                if old == Some(nothing) {
                    return false;
                }
                let given = value.filter(|_| dfg.value_type(param).is_int()).map_or(nothing, |it| known.of(dfg, it));
                let fact = known.parameters.entry(param).or_insert(Parameter { known: given, is_read: false });
                let new = fact.known.either(given);
                if new != fact.known {
                    is_settled &= !fact.is_read;
                    fact.known = if fact.is_read { new.widened(round) } else { new };
                }
                fact.known != nothing
            });
            known.found.clear();
            known.places.clear();
            if is_settled {
                return known;
            }
            known.parameters.values_mut().for_each(|fact| fact.is_read = false);
        }
        Self::default()
    }

    /// Whether `value` never has a bit outside `mask`, given what is known of the block parameters.
    #[cfg_attr(not(feature = "x86"), allow(dead_code))]
    pub(crate) fn stays_within(&mut self, func: &Function, value: Value, mask: u64) -> bool {
        let known = self.through_loops.get_or_insert_with(|| {
            Box::new(Self::with_parameters(func, &Vec::from_iter(Dfs::new().post_order_iter(func))))
        });
        known.of(&func.dfg, value).max() & !u128::from(mask) == 0
    }
}

pub(super) struct Parameter {
    pub known: Known,
    /// Other facts of this round rest on it.
    pub is_read: bool,
}

impl Known {
    /// A counter loses one bit in each round. This keeps a tag below it, and for one round a tag in the upper half.
    fn widened(self, round: u32) -> Self {
        let tag = low_mask(self.low_known());
        let (kept, sign_bits) = match round {
            0 => return self,
            1 => (tag | !low_mask(32), self.sign_bits.min(self.width.saturating_sub(31))),
            2 => (tag, 1),
            _ => (0, 1),
        };
        Self::new(self.width, self.zeros & kept, self.ones & kept, sign_bits)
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
            let (entry, header) = (at.current_block().unwrap(), at.func.dfg.make_block());
            let [_, input] = [(); 2].map(|()| at.func.dfg.append_block_param(entry, I8));
            let carried = at.func.dfg.append_block_param(header, I8);
            let first = at.ins().iconst(I8, i64::from(start));
            at.ins().jump(header, &[first.into()]);
            at.insert_block(header);
            let mut next = carried;
            for _ in 0..random.random_range(1..4) {
                let constant = at.ins().iconst(I8, i64::from(random.random::<u8>() >> random.random_range(0..8)));
                let operands = [constant, carried, at.ins().band(input, constant)];
                let opcode = *[Iadd, Isub, Band, Bor, Bxor, Ishl, Ushr].choose(&mut random).unwrap();
                let (inst, dfg) = at.ins().Binary(opcode, I8, next, *operands.choose(&mut random).unwrap());
                next = dfg.first_result(inst);
            }
            at.ins().jump(header, &[next.into()]);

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
