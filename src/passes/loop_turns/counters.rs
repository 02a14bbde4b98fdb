//! The test that closes a turn: it reads the counter's next value, and counts down if nothing else reads the counter.

use crate::analysis::classes::{constant, definition};
use crate::analysis::comparisons::{Comparison, Operand};
use crate::analysis::costs::Costs;
use crate::analysis::uses::Uses;
use crate::cursor::{Cursor, FuncCursor};
use crate::ir::condcodes::IntCC;
use crate::ir::{Block, Function, Inst, InstBuilder, InstructionData, Opcode, Value};
use crate::passes::edges;
use crate::passes::switch::applies;

/// A parameter of the header, and what the way back adds to it.
struct Counter {
    index: usize,
    old: Value,
    next: Value,
    step: u64,
}

/// `branch` goes back to `header`. `way_in` is given if those two are the only edges to it.
pub(super) fn simplify_test(
    func: &mut Function,
    costs: Costs,
    uses: &mut Option<Uses<()>>,
    header: Block,
    way_in: Option<(Inst, usize)>,
    branch: Inst,
) -> Option<()> {
    let InstructionData::Brif { arg: condition, blocks, .. } = func.dfg.insts[branch] else { return None };
    let [if_true, if_false] = blocks.map(|edge| edge.block(&func.dfg.value_lists) == header);
    let test = Some(Comparison::of(&func.dfg, condition)).filter(|_| if_true != if_false)?;
    let Operand::Constant(bound) = test.y else { return None };
    let args = edges::values(func, blocks[usize::from(if_false)]);
    let mut params = func.dfg.block_params(header).iter().zip(args).enumerate();
    let (index, (&old, next)) = params.find(|&(_, (&old, next))| test.x == old || test.x == next)?;
    let counter = Counter { index, old, next, step: step(func, old, next)? };
    let ty = func.dfg.value_type(old);
    let mask = u64::MAX >> (64 - ty.bits());

    // The mid-end turns `i + 1 != n` into `i != n - 1`, which keeps both values alive.
    let tests_old = test.x == old && matches!(test.cc, IntCC::Equal | IntCC::NotEqual);
    let bound = if tests_old { bound.wrapping_add(counter.step) & mask } else { bound };
    let stays = Comparison { x: next, y: Operand::Constant(bound), ..test }.when(if_true);
    let turns = way_in.filter(|_| tests_old || test.x == next).and_then(|way_in| turns(func, &counter, stays, way_in));
    // Only on x86 is a test against zero no cheaper than another.
    let bound_is_cheap = (test.tested().is_none() || costs == Costs::X86) && costs.constant(ty.bits(), bound) == 0;
    (tests_old && bound_is_cheap || turns.is_some()).then_some(())?;

    let uses = uses.get_or_insert_with(|| Uses::of(func, |(), _, _| {}));
    let comparison = func.dfg.value_def(condition).inst().filter(|&inst| func.dfg.inst_args(inst).contains(&test.x));
    let comparison =
        comparison.filter(|&inst| func.dfg.insts[inst].opcode() == Opcode::Icmp && uses[condition].count == 1);
    (comparison.is_some() || condition == test.x).then_some(())?;
    // One use of each is in the step and on the way back, and the third in the test.
    let only_counts = uses[old].count + uses[next].count == 3;
    let bound = match turns.zip(way_in).filter(|_| only_counts && applies!("idle_counter_counts_down")) {
        Some((turns, way_in)) => count_down(func, &counter, turns, way_in, header),
        None => (tests_old && bound_is_cheap && applies!("test_reads_next_value")).then_some(bound)?,
    };
    comparison.into_iter().for_each(|inst| func.layout.remove_inst(inst));
    let mut at = FuncCursor::new(func).at_inst(branch);
    at.use_srcloc(branch);
    let bound = at.ins().iconst(ty, bound as i64);
    let stays = if stays.cc == IntCC::Equal { IntCC::Equal } else { IntCC::NotEqual };
    let condition = at.ins().icmp(Comparison { cc: stays, ..test }.when(if_true).cc, next, bound);
    func.dfg.inst_args_mut(branch)[0] = condition;
    Some(())
}

/// `next - old`, if that is the constant operand of `next`.
fn step(func: &Function, old: Value, next: Value) -> Option<u64> {
    let InstructionData::Binary { opcode, args: [x, y] } = definition(&func.dfg, next)? else { return None };
    let bits = constant(&func.dfg, y).filter(|_| x == old)?;
    match opcode {
        Opcode::Iadd => Some(bits),
        Opcode::Isub => Some(bits.wrapping_neg()),
        _ => None,
    }
}

/// How many times the test is reached at most, if the counter rises by one between constants.
fn turns(func: &Function, counter: &Counter, stays: Comparison, (entry, way_in): (Inst, usize)) -> Option<u64> {
    let first = constant(&func.dfg, edges::values(func, edges::of(func, entry)[way_in])[counter.index])?;
    let Operand::Constant(bound) = stays.y else { return None };
    let rises = matches!(stays.cc, IntCC::NotEqual | IntCC::UnsignedLessThan | IntCC::SignedLessThan);
    // Up to a bound of zero, the test is already as short.
    let is_below = stays.outcome_for(&func.dfg, first)? && bound != 0;
    let mask = u64::MAX >> (64 - func.dfg.value_type(counter.old).bits());
    (counter.step == 1 && rises && is_below).then(|| bound.wrapping_sub(first) & mask)
}

/// Returns the new bound.
fn count_down(func: &mut Function, counter: &Counter, turns: u64, (entry, _): (Inst, usize), header: Block) -> u64 {
    let (ty, step) = (func.dfg.value_type(counter.old), func.dfg.value_def(counter.next).unwrap_inst());
    let first = FuncCursor::new(func).at_inst(entry).ins().iconst(ty, turns as i64);
    edges::edit(func, entry, header, |args| args[counter.index] = first);
    let one = FuncCursor::new(func).at_inst(step).ins().iconst(ty, 1);
    func.replace(step).isub(counter.old, one);
    0
}
