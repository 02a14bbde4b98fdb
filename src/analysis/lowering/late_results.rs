//! Values that an instruction further down computes again, for its flags.
//!
//! Lowering runs backward. If nothing has asked for the value by the time its own instruction comes up, all of its users
//! are below the second one, which can then serve them alone.

use crate::entity::SecondaryMap;
use crate::inst_predicates::has_lowering_side_effect;
use crate::ir::{Function, Inst, Opcode, Value};
use crate::machinst::{InstOutput, Reg, ValueRegs};
use core::iter::successors;
use smallvec::SmallVec;

/// How far above the instruction that is being lowered a value may be computed.
const MAX_DISTANCE: usize = 12;

struct Offer {
    value: Value,
    reg: Reg,
    /// How many users below had asked for the value. A branch's arguments are below it, but are lowered after it.
    uses: Option<u32>,
}

#[derive(Default)]
pub(crate) struct LateResults(SmallVec<[Offer; 2]>);

/// The instructions between that of `value` and `root`, if they are near one another.
///
/// `root` must do nothing but test, since any other code of its own might read the value too early.
fn between(func: &Function, value: Value, root: Inst) -> Option<impl Iterator<Item = Inst>> {
    let only_tests =
        matches!(func.dfg.insts[root].opcode(), Opcode::Brif | Opcode::Trapz | Opcode::Trapnz | Opcode::Icmp);
    let own = func.dfg.value_def(value).inst().filter(|&own| only_tests && !has_lowering_side_effect(func, own))?;
    let above = || successors(func.layout.prev_inst(root), |&inst| func.layout.prev_inst(inst));
    let distance = above().take(MAX_DISTANCE).position(|inst| inst == own)?;
    Some(above().take(distance))
}

/// Whether `value` is near, and whatever reads it above `root` is `is_absorbed` in that.
pub(crate) fn is_first_needed_at(
    func: &Function,
    value: Value,
    root: Inst,
    is_absorbed: impl Fn(Value) -> bool,
) -> bool {
    between(func, value, root).is_some_and(|insts| {
        let mut readers = insts.filter(|&inst| func.dfg.inst_args(inst).contains(&value));
        readers.all(|inst| matches!(func.dfg.inst_results(inst), &[result] if is_absorbed(result)))
    })
}

impl LateResults {
    /// `root` computes `value` in `reg`. So far it has been asked for `uses` times.
    pub(crate) fn offer(&mut self, func: &Function, root: Inst, value: Value, reg: Reg, uses: u32) {
        // A debugger is told where a value is from its own instruction on.
        if func.dfg.values_labels.is_none() && between(func, value, root).is_some() {
            self.0.retain(|offer| offer.value != value && between(func, offer.value, root).is_some());
            self.0.push(Offer { value, reg, uses: (!func.dfg.insts[root].opcode().is_branch()).then_some(uses) });
        }
    }

    /// For an instruction that reads a value at a place where its uses were not counted.
    pub(crate) fn withdraw(&mut self) {
        self.0.clear();
    }

    /// The results of `inst`, if it needs no code. Call this before each instruction is lowered.
    #[inline]
    pub(crate) fn take(&mut self, func: &Function, inst: Inst, uses: &SecondaryMap<Value, u32>) -> Option<InstOutput> {
        if self.0.is_empty() {
            return None;
        }
        self.0.iter_mut().for_each(|offer| offer.uses = offer.uses.or(Some(uses[offer.value])));
        let (&first, others) = func.dfg.inst_results(inst).split_first()?;
        let offer = self.0.swap_remove(self.0.iter().position(|offer| offer.value == first)?);
        let is_enough = offer.uses == Some(uses[first]) && others.iter().all(|&other| uses[other] == 0);
        is_enough.then(|| {
            [ValueRegs::one(offer.reg)].into_iter().chain(others.iter().map(|_| ValueRegs::invalid())).collect()
        })
    }
}
