//! What lowering rules need to know beyond the tree that they match.
#![cfg_attr(not(feature = "x86"), allow(dead_code))]

mod amount_uses;
pub(crate) mod late_results;
mod shared_insts;
mod twin_products;

/// Lasts while one function is lowered to instructions `I`.
pub(crate) struct State<I> {
    pub(crate) amount_uses: amount_uses::AmountUses,
    pub(crate) late_results: late_results::LateResults,
    pub(crate) shared_insts: shared_insts::SharedInsts<I>,
    pub(crate) twin_products: twin_products::TwinProducts,
}

impl<I> State<I> {
    pub(crate) fn new() -> Self {
        Self {
            amount_uses: Default::default(),
            late_results: Default::default(),
            shared_insts: shared_insts::SharedInsts::new(),
            twin_products: Default::default(),
        }
    }
}

/// A function of one block with two i64 parameters, and what `build` returns as it fills the block.
#[cfg(test)]
fn build<T>(
    build: impl FnOnce(&mut crate::cursor::FuncCursor, [crate::ir::Value; 2]) -> T,
) -> (crate::ir::Function, T) {
    use crate::cursor::{Cursor, FuncCursor};
    let mut func = crate::ir::Function::new();
    let block = func.dfg.make_block();
    let parameters = [(); 2].map(|()| func.dfg.append_block_param(block, crate::ir::types::I64));
    let mut cursor = FuncCursor::new(&mut func);
    cursor.insert_block(block);
    let built = build(&mut cursor, parameters);
    (func, built)
}
