//! One walk over the function, which lists what may fold and notes what separates the accesses.

use super::access::Access;
use super::equalities::joined_by;
use super::trace::{merged_from, moved_from};
use super::wide_results::{self, Half};
use crate::analysis::costs::Costs;
use crate::analysis::moves::Move;
use crate::entity::SecondaryMap;
use crate::inst_predicates::is_pure_for_egraph;
use crate::ir::{DataFlowGraph, Function, Inst, InstructionData, Opcode, TrapCode, Value};
use alloc::vec::Vec;

#[derive(Default)]
pub(super) struct Survey {
    /// Values made of loaded bits alone, in the function's order.
    pub roots: Vec<Root>,
    /// `notrap` stores of a value that may be a loaded word with some bits changed.
    pub updates: Vec<Inst>,
    /// Joins of conditions, among which are two or more comparisons of loads.
    pub equalities: Vec<Value>,
    /// Calls, each with a load of its result that may come too soon.
    pub wide_results: Vec<(Inst, Inst)>,
    /// Zero for an access that the pass has made, which therefore folds no further.
    pub times: SecondaryMap<Inst, Time>,
}

#[derive(Clone, Copy)]
pub(super) struct Root {
    pub value: Value,
    /// The narrow store that it was listed for, which ignores its upper bits.
    pub store: Option<Inst>,
}

/// When an access happens, in instructions from the function's start.
#[derive(Clone, Copy, Default)]
pub(super) struct Time {
    pub now: u32,
    /// Of the last side effect, or the block's start. A load that may trap does not count.
    pub last_effect: u32,
    /// The earliest time that a load may be moved up to: past no side effect, and past a load that may trap
    /// only if it traps with the same code. So a `notrap` load stays below whatever may guard it.
    pub earliest: u32,
}

/// What a value is made of, roughly: enough to pass over most code with no trace.
#[derive(Clone, Copy, Default)]
struct Makeup {
    /// Zero if any bit comes from elsewhere.
    loads: u8,
    may_trap: bool,
    shifted: bool,
    cut: bool,
    /// Something has been merged into a `notrap` load.
    updated: bool,
    /// How many comparisons of a load it is, or joins.
    tests: u8,
}

impl Survey {
    pub fn of(func: &Function, costs: Costs) -> Self {
        let mut walk = Walk { costs, ..Walk::default() };
        walk.makeups.resize(func.dfg.num_values());
        for block in func.layout.blocks() {
            // The terminator is a side effect, so it also separates the blocks.
            for inst in func.layout.block_insts(block) {
                walk.visit(func, inst);
            }
            walk.last_call = None;
        }
        if !walk.survey.is_empty() {
            walk.survey.times.resize(func.dfg.num_insts());
            walk.times.into_iter().for_each(|(inst, time)| walk.survey.times[inst] = time);
        }
        walk.survey
    }

    pub fn is_empty(&self) -> bool {
        self.roots.is_empty() && self.updates.is_empty() && self.equalities.is_empty() && self.wide_results.is_empty()
    }
}

#[derive(Default)]
struct Walk {
    survey: Survey,
    costs: Costs,
    makeups: SecondaryMap<Value, Makeup>,
    /// A list, since most functions have no use for the table.
    times: Vec<(Inst, Time)>,
    now: u32,
    last_effect: u32,
    /// The last load that may trap, and the last one with another code than that.
    last_trap: (u32, Option<TrapCode>),
    last_other_trap: u32,
    /// In this block.
    last_call: Option<(u32, Inst)>,
}

impl Walk {
    fn visit(&mut self, func: &Function, inst: Inst) {
        self.now += 1;
        let dfg = &func.dfg;
        match dfg.insts[inst] {
            InstructionData::Load { flags, .. } if !dfg.mem_flags[flags].volatile() => {
                self.load(func, inst, dfg.mem_flags[flags].trap_code())
            }
            InstructionData::Store { .. } => self.store(dfg, inst),
            InstructionData::UnaryImm { .. } => {}
            InstructionData::Call { .. } if self.costs == Costs::X86 => {
                (self.last_effect, self.last_call) = (self.now, Some((self.now, inst)));
            }
            _ if is_pure_for_egraph(func, inst) => self.operation(dfg, inst),
            _ => self.last_effect = self.now,
        }
    }

    fn load(&mut self, func: &Function, inst: Inst, code: Option<TrapCode>) {
        let mut last_trap = self.last_trap.0;
        if code.is_some() {
            if code != self.last_trap.1 {
                self.last_other_trap = last_trap;
            }
            (last_trap, self.last_trap) = (self.last_other_trap, (self.now, code));
        }
        if let Some(load) = Access::of(&func.dfg, inst) {
            self.note_time(inst, self.last_effect.max(last_trap) + 1);
            self.makeups[load.value] = Makeup { loads: 1, may_trap: code.is_some(), ..Makeup::default() };
            if let Some((time, call)) = self.last_call
                && self.now - time <= wide_results::MAX_DISTANCE
                && Half::of(func, call, &load).is_some()
            {
                self.survey.wide_results.push((call, inst));
            }
        }
    }

    fn store(&mut self, dfg: &DataFlowGraph, inst: Inst) {
        if let Some(store) = Access::of(dfg, inst) {
            let makeup = self.makeups[store.value];
            let truncates = store.size < dfg.value_type(store.value).bytes();
            if makeup.updated && store.flags.notrap() {
                self.note_time(inst, self.now);
                self.survey.updates.push(inst);
            }
            if truncates && makeup.loads == 1 && !makeup.may_trap {
                self.survey.roots.push(Root { value: store.value, store: Some(inst) });
            } else if masks_in_place(dfg, &store) {
                self.survey.roots.pop_if(|root| root.value == store.value);
            }
        }
        self.last_effect = self.now;
    }

    fn operation(&mut self, dfg: &DataFlowGraph, inst: Inst) {
        let (opcode, x, y) = match dfg.insts[inst] {
            InstructionData::Unary { opcode, arg } => (opcode, self.makeups[arg], Makeup::default()),
            InstructionData::Binary { opcode, args: [x, y] } => (opcode, self.makeups[x], self.makeups[y]),
            InstructionData::IntCompare { args: [x, _], .. } if self.makeups[x].loads == 1 => {
                return self.makeups[dfg.first_result(inst)].tests = 1;
            }
            _ => return,
        };
        if x.tests | y.tests != 0 && joined_by(opcode).is_some() {
            let (value, tests) = (dfg.first_result(inst), x.tests.saturating_add(y.tests));
            self.makeups[value].tests = tests;
            return self.survey.equalities.extend((tests > 1).then_some(value));
        }
        if x.loads | y.loads == 0 && !x.updated && !y.updated {
            return;
        }
        let value = dfg.first_result(inst);
        let holds_word = |makeup: Makeup| makeup.updated || makeup.loads == 1 && !makeup.may_trap;
        let makeup = if let Some((operand, how)) = moved_from(dfg, value) {
            let mut makeup = self.makeups[operand];
            makeup.shifted |= matches!(opcode, Opcode::Ishl | Opcode::Rotl | Opcode::Rotr | Opcode::Bswap);
            makeup.cut |= matches!(opcode, Opcode::Ushr | Opcode::Sshr | Opcode::Band | Opcode::Ireduce);
            Makeup { updated: matches!(how, Move::Mask(_)) && holds_word(makeup), ..makeup }
        } else if merged_from(dfg, value).is_some() {
            let shifted = x.shifted || y.shifted;
            let loads =
                if shifted && x.loads > 0 && y.loads > 0 && x.loads + y.loads <= 8 { x.loads + y.loads } else { 0 };
            let updated = opcode != Opcode::Iadd && (holds_word(x) || holds_word(y))
                || x.cut && holds_word(x)
                || y.cut && holds_word(y);
            Makeup { loads, shifted, updated, ..Makeup::default() }
        } else {
            return;
        };
        self.makeups[value] = makeup;
        if (makeup.loads > 1 || makeup.loads == 1 && makeup.cut && !makeup.may_trap)
            && dfg.value_type(value).bits() <= 64
        {
            self.survey.roots.push(Root { value, store: None });
        }
    }

    fn note_time(&mut self, inst: Inst, earliest: u32) {
        self.times.push((inst, Time { now: self.now, last_effect: self.last_effect, earliest }));
    }
}

/// `[p] &= mask` is one instruction on x86, and two with a narrower load.
fn masks_in_place(dfg: &DataFlowGraph, store: &Access) -> bool {
    let Some((operand, Move::Mask(_))) = moved_from(dfg, store.value) else { return false };
    Access::loading(dfg, operand).is_some_and(|load| (load.address, load.offset) == (store.address, store.offset))
}
