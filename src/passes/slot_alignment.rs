//! Aligns the stack slots that ask for more than the stack has.
//!
//! Such a slot grows by its alignment, and its address is rounded up at run time.

use crate::cursor::{Cursor, FuncCursor};
use crate::ir::{Function, InstBuilder, InstructionData, StackSlot};
use crate::isa::TargetIsa;
use alloc::vec::Vec;
use target_lexicon::Architecture;

/// Leaves a slot that a stack map or a debugger finds by its offset in the frame. Lowering refuses that one.
pub(crate) fn align_large_slots(func: &mut Function, isa: &dyn TargetIsa) {
    let has_narrow_stack = isa.triple().architecture == Architecture::S390x || isa.pointer_bits() == 32;
    let stack_shift = if has_narrow_stack { 3 } else { 4 };
    let large = func.sized_stack_slots.iter().filter(|(_, data)| data.align_shift > stack_shift);
    let movable = large.filter(|&(slot, data)| data.key.is_none() && !is_in_a_stack_map(func, slot));
    let spare_bytes = Vec::from_iter(movable.filter_map(|(slot, data)| {
        let spare = 1u32.checked_shl(data.align_shift.into())? - 1;
        data.size.checked_add(spare).map(|_| (slot, spare))
    }));
    if spare_bytes.is_empty() {
        return;
    }
    for &(slot, spare) in &spare_bytes {
        let data = &mut func.sized_stack_slots[slot];
        (data.size, data.align_shift) = (data.size + spare, stack_shift);
    }

    let mut cursor = FuncCursor::new(func);
    while cursor.next_block().is_some() {
        while let Some(inst) = cursor.next_inst() {
            let InstructionData::StackAddr { stack_slot, offset, .. } = cursor.func.dfg.insts[inst] else { continue };
            let Ok(index) = spare_bytes.binary_search_by_key(&stack_slot, |&(slot, _)| slot) else { continue };
            let (ty, spare) = (cursor.func.dfg.ctrl_typevar(inst), i64::from(spare_bytes[index].1));
            cursor.use_srcloc(inst);
            let start = cursor.ins().stack_addr(ty, stack_slot, 0);
            let [spare, mask, offset] = [spare, !spare, offset.into()].map(|bits| cursor.ins().iconst(ty, bits));
            let past = cursor.ins().iadd(start, spare);
            let aligned = cursor.ins().band(past, mask);
            cursor.func.replace(inst).iadd(aligned, offset);
        }
    }
}

fn is_in_a_stack_map(func: &Function, slot: StackSlot) -> bool {
    let insts = func.layout.blocks().flat_map(|block| func.layout.block_insts(block));
    insts.filter_map(|inst| func.dfg.user_stack_map_entries(inst)).flatten().any(|entry| entry.slot == slot)
}
