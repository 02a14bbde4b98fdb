//! Finds the stack slots that more than the function's own loads and stores can reach.

use super::effects::Spelling;
use crate::analysis::places::Places;
use crate::dominator_tree::DominatorTree;
use crate::entity::SecondaryMap;
use crate::entity::packed_option::PackedOption;
use crate::ir::{Function, Opcode, StackSlot, Value};

pub(super) fn find_exposed_slots(func: &Function, domtree: &DominatorTree, places: &mut Places) {
    if func.sized_stack_slots.is_empty() {
        return;
    }
    let dfg = &func.dfg;
    // A debugger finds a slot by its offset in the frame, and so may code that has the frame's address.
    let mut is_frame_exposed = dfg.values_labels.is_some();
    let mut slots = SecondaryMap::<Value, PackedOption<StackSlot>>::new();
    for inst in domtree.cfg_rpo().flat_map(|&block| func.layout.block_insts(block)) {
        let opcode = dfg.insts[inst].opcode();
        is_frame_exposed |= matches!(opcode, Opcode::GetFramePointer | Opcode::GetStackPointer);
        dfg.user_stack_map_entries(inst).into_iter().flatten().for_each(|entry| places.expose(entry.slot));

        let slots_used = |slots: &SecondaryMap<_, PackedOption<_>>| dfg.inst_values(inst).any(|v| slots[v].is_some());
        if opcode != Opcode::StackAddr && !slots_used(&slots) {
            continue;
        }
        if matches!(opcode, Opcode::StackAddr | Opcode::Iadd | Opcode::Isub)
            && let Some(slot) = places.slot_of(func, domtree, dfg.first_result(inst))
        {
            slots[dfg.first_result(inst)] = slot.into();
            continue;
        }
        let stays_inside = Spelling::of(dfg, inst)
            .and_then(|access| places.of(func, domtree, access.address, access.size, access.flags))
            .is_some_and(|place| place.slot.is_some());
        // An access's address is its last operand.
        let operands = dfg.inst_values(inst).rev().skip(usize::from(stays_inside));
        operands.filter_map(|value| slots[value].expand()).for_each(|slot| places.expose(slot));
    }
    for (slot, data) in &func.sized_stack_slots {
        if is_frame_exposed || data.key.is_some() {
            places.expose(slot);
        }
    }
}
