//! Keeps the load of a callee's 128-bit result from overtaking the store that writes it.
//!
//! WebAssembly returns such a result in its memory. The callee must load the memory's base before it can store, and a
//! caller that has kept the base loads at once. If the callee is as short as our folds make `__multi3`, the load runs
//! first, and the CPU has to start again from there. So the caller loads the base too.

use super::access::{Access, sum};
use super::editor::Editor;
use crate::FxHashMap;
use crate::analysis::classes::{constant, definition};
use crate::cursor::Cursor;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{DataFlowGraph, Function, Inst, InstBuilder, InstructionData, Opcode, Value, types};
use crate::passes::switch::applies;

/// A load that is more instructions after the call than this comes late enough.
pub(super) const MAX_DISTANCE: u32 = 16;

/// The address of a load, as `base + index + offset`.
pub(super) struct Half {
    base: Access,
    index: Value,
    offset: i32,
}

impl Half {
    /// If `load` reads one of the two words at an argument of `call`, and another argument leads to the base.
    pub fn of(func: &Function, call: Inst, load: &Access) -> Option<Self> {
        let dfg = &func.dfg;
        let (terms, offset) = sum(dfg, Some(load).filter(|load| load.size == 8)?.address);
        let &[x, y] = &terms[..] else { return None };
        let (base, index, pointer) = [(x, y), (y, x)].into_iter().find_map(|(base, index)| {
            let InstructionData::Unary { opcode: Opcode::Uextend, arg } = definition(dfg, index)? else { return None };
            Some((Access::loading(dfg, base)?, index, arg))
        })?;
        let offset = i32::try_from(offset as i64).ok()?;
        let (root, start) = without_constants(dfg, pointer);
        let start = start.wrapping_add_signed(offset).wrapping_add_signed(load.offset);
        let points_to_it = |&argument: &Value| {
            let (other, first) = without_constants(dfg, argument);
            other == root && matches!(start.wrapping_sub(first), 0 | 8)
        };
        let arguments = dfg.inst_args(call);
        // A load that is pure gives the same value wherever it stands.
        let repeats = is_pure_for_egraph(func, base.inst) && base.size == 8 && arguments.contains(&base.address);
        (repeats && arguments.iter().any(points_to_it)).then_some(Self { base, index, offset })
    }
}

/// `loads` follow one call, in order.
pub(super) fn reload_base(editor: &mut Editor, call: Inst, loads: impl Iterator<Item = Inst>) {
    let mut reloaded = FxHashMap::default();
    for inst in loads {
        let Some(load) = editor.access(inst) else { continue };
        let Some(Half { base, index, offset }) = Half::of(editor.func(), call, &load) else { continue };
        let Some(place) = editor.place(&load, offset, editor.order_of(&load)) else { continue };
        if !applies!("wide_result_waits_for_its_store") {
            return;
        }
        editor.replace(load.value, |at| {
            let again = *reloaded.entry(base.inst).or_insert_with(|| {
                let copy = at.func.dfg.clone_inst(base.inst);
                at.insert_inst(copy);
                at.func.dfg.first_result(copy)
            });
            place.with_address(at.ins().iadd(again, index)).load(at, Opcode::Load, types::I64)
        });
    }
}

/// A 32-bit pointer as a value plus a constant.
fn without_constants(dfg: &DataFlowGraph, mut value: Value) -> (Value, u32) {
    let mut total = 0u32;
    // One step makes the frame, and one finds a place in it.
    for _ in 0..2 {
        let Some(InstructionData::Binary { opcode, args: [x, y] }) = definition(dfg, value) else { break };
        total = match (opcode, constant(dfg, y)) {
            (Opcode::Iadd, Some(bits)) => total.wrapping_add(bits as u32),
            (Opcode::Isub, Some(bits)) => total.wrapping_sub(bits as u32),
            _ => break,
        };
        value = x;
    }
    (value, total)
}
