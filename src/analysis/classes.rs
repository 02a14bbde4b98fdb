//! Reads the nodes of an e-class. Outside the mid-end, each value is a class of one.

use crate::ir::{DataFlowGraph, InstructionData, Opcode, Value, ValueDef};

/// The first answer that `visit` gives for a value in `class`, starting with the one that was written first.
#[inline]
pub(crate) fn find_member<T>(
    dfg: &DataFlowGraph,
    class: Value,
    visit: &mut impl FnMut(Value, ValueDef) -> Option<T>,
) -> Option<T> {
    match dfg.value_def(class) {
        // The e-graph keeps a class small, so this recursion is short.
        ValueDef::Union(older, newer) => find_member(dfg, older, visit).or_else(|| find_member(dfg, newer, visit)),
        def => visit(class, def),
    }
}

/// The same for the instructions that compute `class`.
#[inline]
pub(crate) fn find_node<T>(
    dfg: &DataFlowGraph,
    class: Value,
    mut visit: impl FnMut(InstructionData) -> Option<T>,
) -> Option<T> {
    find_member(dfg, class, &mut |_, def| visit(dfg.insts[def.inst()?]))
}

/// Whether `test` holds of an instruction that computes `class`.
#[inline]
pub(crate) fn has_node(dfg: &DataFlowGraph, class: Value, mut test: impl FnMut(InstructionData) -> bool) -> bool {
    find_node(dfg, class, |node| test(node).then_some(())).is_some()
}

/// The first instruction that computes `class`.
pub(crate) fn definition(dfg: &DataFlowGraph, class: Value) -> Option<InstructionData> {
    find_node(dfg, class, Some)
}

/// The value of `class`, if it holds an `iconst`.
pub(crate) fn constant(dfg: &DataFlowGraph, class: Value) -> Option<u64> {
    find_node(dfg, class, |node| match node {
        InstructionData::UnaryImm { opcode: Opcode::Iconst, imm } => Some(imm.bits() as u64),
        _ => None,
    })
}
