//! Makes one branch of two that test a lower and an upper bound of one value.
//!
//! Either test alone may be hard to predict where the range is not. A rule then makes one comparison of the two.

use crate::Context;
use crate::analysis::classes::{constant, definition};
use crate::analysis::comparisons::{Comparison, Operand};
use crate::cursor::{Cursor, FuncCursor};
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::condcodes::IntCC;
use crate::ir::{Block, BlockCall, DataFlowGraph, Function, InstBuilder, InstructionData, Opcode, Value};
use crate::passes::edges;
use crate::passes::switch::applies;
use crate::passes::tidy::tidy_edges;

/// The most instructions before the second test, and the deepest that two values are compared.
const MAX_INSTS: usize = 10;
const MAX_DEPTH: u32 = 2;

/// Expects no aliases and leaves none.
pub(crate) fn join_bounds(ctx: &mut Context) {
    let Context { func, cfg, domtree, .. } = ctx;
    let is_only_way = |block| cfg.pred_iter(block).nth(1).is_none();
    if domtree.cfg_rpo().filter_map(|&block| join(func, block, is_only_way)).count() > 0 {
        tidy_edges(ctx);
    }
}

/// The ordering with a constant that ends `block`, and the edges that are taken if it holds and if it fails.
fn bound(func: &Function, block: Block) -> Option<(Comparison, [BlockCall; 2])> {
    let InstructionData::Brif { arg, blocks, .. } = func.dfg.insts[func.layout.last_inst(block)?] else { return None };
    let test = Comparison::of(&func.dfg, arg);
    (matches!(test.y, Operand::Constant(_)) && !matches!(test.cc, IntCC::Equal | IntCC::NotEqual))
        .then_some((test, blocks))
}

/// The first branch becomes a jump to the second, which then tests both bounds.
fn join(func: &mut Function, block: Block, is_only_way: impl Fn(Block) -> bool) -> Option<()> {
    let (first, ways) = bound(func, block)?;
    let target = |edge: BlockCall| edge.block(&func.dfg.value_lists);
    let (on, out, second, second_on) = [0, 1].into_iter().find_map(|on| {
        let (next, out) = (target(ways[on]), ways[1 - on]);
        let (second, later) = bound(func, next).filter(|_| next != target(out) && is_only_way(next))?;
        let is_out = |&edge: &BlockCall| {
            let mut pairs = edges::values(func, edge).into_iter().zip(edges::values(func, out));
            target(edge) == target(out) && pairs.all(|(x, y)| are_equal(&func.dfg, x, y, 0))
        };
        Some((on, out, second, 1 - later.iter().position(is_out)?))
    })?;
    let (next, first, second) = (target(ways[on]), first.when(on == 0), second.when(second_on == 0));
    let is_upper = |test: Comparison| test.cc.without_equal().unsigned() == IntCC::UnsignedLessThan;
    let is_signed = |test: Comparison| test.cc != test.cc.unsigned();
    let mut insts = func.layout.block_insts(next).rev().skip(1);
    let is_range = is_upper(first) != is_upper(second)
        && is_signed(first) == is_signed(second)
        && are_equal(&func.dfg, first.x, second.x, MAX_DEPTH)
        && func.layout.is_cold(next) == func.layout.is_cold(block)
        && target(out) != block
        && insts.by_ref().take(MAX_INSTS).all(|inst| is_pure_for_egraph(func, inst))
        && insts.next().is_none();
    (is_range && applies!("branches_on_bounds_join")).then_some(())?;

    let (branch, later) = (func.layout.last_inst(block)?, func.layout.last_inst(next)?);
    let mut at = FuncCursor::new(func).at_inst(later);
    at.use_srcloc(later);
    let [x, y] = [first, second].map(|test| {
        let Operand::Constant(bits) = test.y else { unreachable!("a bound is a constant") };
        let ty = at.func.dfg.value_type(first.x);
        let bits = at.ins().iconst(ty, bits as i64);
        at.ins().icmp(test.when(second_on == 0).cc, first.x, bits)
    });
    let both = if second_on == 0 { at.ins().band(x, y) } else { at.ins().bor(x, y) };
    func.dfg.inst_args_mut(later)[0] = both;
    func.dfg.insts[branch] = InstructionData::Jump { opcode: Opcode::Jump, destination: ways[on] };
    Some(())
}

/// Before the e-graph, one value may be computed twice.
fn are_equal(dfg: &DataFlowGraph, x: Value, y: Value, depth: u32) -> bool {
    use InstructionData::{Binary, Unary};
    let same = |x, y| are_equal(dfg, x, y, depth - 1);
    x == y
        || dfg.value_type(x) == dfg.value_type(y)
            && match (definition(dfg, x), definition(dfg, y)) {
                _ if constant(dfg, x).is_some() => constant(dfg, x) == constant(dfg, y),
                _ if depth == 0 || dfg.value_def(x).num() != dfg.value_def(y).num() => false,
                (Some(Unary { opcode, arg }), Some(Unary { opcode: other, arg: its })) => {
                    opcode == other && same(arg, its)
                }
                (Some(Binary { opcode, args }), Some(Binary { opcode: other, args: its })) => {
                    opcode == other && same(args[0], its[0]) && same(args[1], its[1])
                }
                _ => false,
            }
}
