//! Loads of neighbouring bytes whose values are used apart, and yet could be one word.

use super::access::Access;
use super::editor::{Editor, Place};
use super::stalls::{Flow, Footprint};
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{Inst, Opcode, Type, Value};
use core::iter::successors;

/// The most instructions from the first of the loads to the last.
const MAX_SPAN: usize = 64;

/// A load that would read the bytes of several.
pub(super) struct Neighbours {
    first: Inst,
    place: Place,
    pub ty: Type,
}

impl Neighbours {
    /// `loads` are lowest first, and each has one use. The word has the byte order of the first. `replaced` are stores
    /// that go with them.
    pub fn find(editor: &mut Editor, flow: Flow, loads: &[Access], replaced: &[Inst]) -> Option<Self> {
        let (lowest, order) = (loads[0], editor.order_of(&loads[0]));
        let mut size = 0;
        for load in loads {
            let fits = load.distance_from(&lowest, editor.dfg()) == Some(size as i32) && editor.order_of(load) == order;
            (fits && editor.uses(load.value) == 1).then_some(())?;
            size += load.size;
        }
        let ty = Type::int_with_byte_size(size as u16).filter(|_| size <= 8 && editor.unaligned_is_fast)?;
        let first = *loads.iter().find(|first| may_all_move_to(editor, first, loads))?;
        let distance = lowest.distance_from(&first, editor.dfg())?;
        if flow.load_may_wait(editor.func(), first.inst, Footprint::beside(&first, distance, size), replaced) {
            return None;
        }
        Some(Self { first: first.inst, place: editor.place(&first, distance, order)?, ty })
    }

    pub fn load(&self, editor: &mut Editor) -> Value {
        editor.insert(self.first, |at| self.place.load(at, Opcode::Load, self.ty))
    }
}

/// Whether all of `loads` follow `first`, with nothing between that could guard them or trap in another way.
fn may_all_move_to(editor: &Editor, first: &Access, loads: &[Access]) -> bool {
    let func = editor.func();
    let may_pass = |&inst: &Inst| {
        let is_alike = |other: Access| other.flags.notrap() || other.flags.trap_code() == first.flags.trap_code();
        is_pure_for_egraph(func, inst)
            || func.dfg.insts[inst].opcode().can_load() && editor.access(inst).is_some_and(is_alike)
    };
    let span = successors(Some(first.inst), |&inst| func.layout.next_inst(inst)).take(MAX_SPAN).take_while(may_pass);
    span.filter(|&inst| loads.iter().any(|load| load.inst == inst)).nth(loads.len() - 1).is_some()
}
