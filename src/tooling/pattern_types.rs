//! Records the type that mid-end patterns are given with each node, so that a test can hold the prover's model against it.

use crate::ir::{InstructionData, Type, Value, ValueListPool};
use crate::opts::generated_code::{Context, ContextIter, IntoContextIter};
use alloc::vec::Vec;
use core::cell::RefCell;

std::thread_local! {
    static SEEN: RefCell<Option<Vec<(InstructionData, Type)>>> = const { RefCell::new(None) };
}

/// Runs `work`, and returns each node that was simplified on this thread, and the nodes of its operands.
pub fn record(work: impl FnOnce()) -> Vec<(InstructionData, Type)> {
    SEEN.set(Some(Vec::new()));
    work();
    SEEN.take().unwrap_or_default()
}

pub(crate) fn note<C: Context>(context: &mut C, value: Value) {
    if SEEN.with_borrow(Option::is_some) {
        for (data, _) in nodes(context, value) {
            // A pure instruction has no list of arguments.
            let seen = data.arguments(&ValueListPool::new()).to_vec().into_iter().chain([value]);
            let seen = Vec::from_iter(seen.flat_map(|value| nodes(context, value)));
            SEEN.with_borrow_mut(|all| all.get_or_insert_default().extend(seen));
        }
    }
}

fn nodes<C: Context>(context: &mut C, value: Value) -> Vec<(InstructionData, Type)> {
    let mut nodes = C::inst_data_value_etor_returns::default();
    context.inst_data_value_etor(value, &mut nodes);
    let mut nodes = nodes.into_context_iter();
    core::iter::from_fn(|| nodes.next(context)).map(|(ty, data)| (data, ty)).collect()
}
