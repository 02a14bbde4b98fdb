//! Notices that a run has come back to a state that it was in, and so never ends.

use std::collections::{BTreeMap, HashMap};

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::Block;
use cranelift_interpreter::state::State;

use super::heap::Byte;
use super::state::Machine;

/// Most runs end within this many jumps, and so pay for no copy.
const FIRST_COPY: u64 = 16;

/// Compares each state with one copy, which is renewed at doubling intervals.
#[derive(Default)]
pub(super) struct CycleFinder {
    jumps: u64,
    copy: Option<Snapshot>,
}

/// How many calls are waiting for a result, and how many stand-ins have been called. Each of those gives new results.
type Calls = (usize, usize);

struct Snapshot {
    block: Block,
    calls: Calls,
    values: Vec<Option<DataValue>>,
    pinned: Option<DataValue>,
    heap: BTreeMap<u64, Byte>,
    stack: HashMap<u64, Option<u8>>,
}

impl CycleFinder {
    /// Notes a jump to `block`. If it closes a cycle, the bytes that change on the way round become open.
    pub fn closes_at(&mut self, block: Block, calls: Calls, machine: &mut Machine) -> bool {
        if self.copy.as_ref().is_some_and(|copy| (copy.block, copy.calls) == (block, calls) && copy.matches(machine)) {
            machine.heap.get_mut().open_changed_bytes();
            return true;
        }
        self.jumps += 1;
        // After a callee's return the copy is taken anew, in a frame that lasts longer.
        if self.jumps >= FIRST_COPY && (self.jumps.is_power_of_two() || self.copy.is_none()) {
            machine.heap.get_mut().changed.clear();
            self.copy = Some(Snapshot {
                block,
                calls,
                values: machine.current_frame_mut().entries_mut().to_vec(),
                pinned: machine.pinned.clone(),
                heap: machine.heap.get_mut().touched.clone(),
                stack: machine.stack.bytes.clone(),
            });
        }
        false
    }

    /// Notes that the frame `depth` calls deep is gone.
    pub fn leave(&mut self, depth: usize) {
        self.copy.take_if(|copy| copy.calls.0 == depth);
    }
}

impl Snapshot {
    fn matches(&self, machine: &mut Machine) -> bool {
        let same = |a: &Option<DataValue>, b: &Option<DataValue>| match (a, b) {
            (Some(a), Some(b)) => a.bitwise_eq(b),
            _ => a.is_none() && b.is_none(),
        };
        self.values.iter().zip(machine.current_frame_mut().entries_mut()).all(|(a, b)| same(a, b))
            && same(&self.pinned, &machine.pinned)
            && self.heap == machine.heap.get_mut().touched
            && self.stack == machine.stack.bytes
    }
}
