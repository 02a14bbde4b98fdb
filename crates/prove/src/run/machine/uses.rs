//! Which values the code takes, so that a load is not both sunk and still needed.
//!
//! A contract says what its term gives, and not how: the term may take any part of an argument
//! from a register, and may sink a load anywhere in it. Where that could go wrong, the proof starts
//! again with the term's own rules.

use cranelift_isle::sema::TermId;
use shiftfold_semantics::Term;

use crate::run::{NodeId, Run, Step, Stop, Val, ValueId};

/// A value that is given to a helper whose code is not seen.
#[derive(Clone, Copy)]
pub(super) struct Use {
    value: ValueId,
    helper: Option<TermId>,
    may_sink: bool,
}

/// A value that a contract gives, which may be any part of one that it was given.
#[derive(Clone, Copy)]
pub(super) struct Part {
    part: ValueId,
    whole: ValueId,
    helper: TermId,
}

/// The instruction in a contract's `CondResult`, which may hold a sunk load or define a register.
#[derive(Clone)]
pub(super) struct Pending {
    /// One of the flags that its stand-in sets.
    pub(super) flag: Term,
    pub(super) times_emitted: usize,
    helper: TermId,
    operands: Vec<ValueId>,
}

impl Run<'_> {
    /// Notes that code which is not seen takes `value`, or its parts, from registers.
    pub(crate) fn note_use(&mut self, value: ValueId) {
        self.machine.uses.push(Use { value, helper: None, may_sink: false });
    }

    /// Notes all that a call by contract may have done to `args`.
    pub(crate) fn note_call(&mut self, helper: TermId, args: &[Val], result: &Val) -> Step<()> {
        let values = |val: &Val| Vec::from_iter(val.descendants().into_iter().filter_map(|val| self.value_in(val)));
        let (given, parts) = (Vec::from_iter(args.iter().map(values)), values(result));
        for &whole in given.iter().flatten() {
            self.machine.parts.extend(parts.iter().map(|&part| Part { part, whole, helper }));
        }
        if self.flags(helper).pure || !self.program.term(helper).has_constructor() {
            return Ok(());
        }
        self.forbid_after_jump()?;
        self.machine.lose_track();
        if self.is_sharing(helper) {
            return Ok(());
        }

        let mut operands = Vec::new();
        for (index, values) in given.into_iter().enumerate() {
            let may_sink = self.program.may_sink(helper, index);
            self.machine.uses.extend(values.iter().map(|&value| Use { value, helper: Some(helper), may_sink }));
            operands.extend(values.into_iter().filter(|_| may_sink));
        }
        let follows_effect = !self.machine.writes.is_empty() || !self.machine.traps.is_empty();
        if follows_effect && operands.iter().any(|&value| self.may_have_sinkable_load(value)) {
            return self.suspect(&[helper], "may sink a load past a store or a trap");
        }
        for flags in result.descendants().into_iter().filter(|val| matches!(val, Val::Variant("SetFlags", _))) {
            let flag = flags.field("flags")?.parts()?[0].bits()?;
            self.machine.pending.push(Pending { flag, times_emitted: 0, helper, operands: operands.clone() });
        }
        Ok(())
    }

    fn value_in(&self, val: &Val) -> Option<ValueId> {
        match val {
            Val::Value(value) => Some(*value),
            Val::Node(node) => self.graph[*node].results.first().copied(),
            _ => None,
        }
    }

    /// Proves that each value which the code takes will be there.
    pub(super) fn check_uses(&mut self) -> Step<()> {
        let sunk = Vec::from_iter(self.machine.sunk.iter().map(|&load| self.graph[load].results[0]));
        if sunk.iter().any(|&load| self.has_other_users(load)) {
            return Err(Stop::NoMatch);
        }
        let inputs = self.machine.inputs.iter().map(|&(value, _)| Use { value, helper: None, may_sink: false });
        let uses = Vec::from_iter(inputs.chain(self.machine.uses.iter().copied()));
        let parts = self.machine.parts.clone();
        for (index, one) in uses.iter().enumerate() {
            for &load in &sunk {
                match self.common_part(one.value, load, &parts) {
                    // The address of a load does not need it.
                    Some((common, None)) if self.graph.find(common) != self.graph.find(load) => {}
                    Some((_, None)) if one.helper.is_none() => {
                        return self.forbid("it sinks a load, yet takes from a register a value that needs that load");
                    }
                    Some((_, through)) => {
                        let helpers = Vec::from_iter(one.helper.into_iter().chain(through));
                        return self.suspect(&helpers, "may need a load that the rule sinks");
                    }
                    None => {}
                }
            }
            for other in uses[..index].iter().filter(|other| one.may_sink || other.may_sink) {
                if let Some((_, through)) = self.common_part(one.value, other.value, &parts) {
                    let (sinker, taker) = if one.may_sink { (one, other) } else { (other, one) };
                    let helpers = Vec::from_iter([sinker.helper, taker.helper, through].into_iter().flatten());
                    return self.suspect(&helpers, "may sink a load that other code of the rule needs too");
                }
            }
        }
        for Pending { times_emitted, helper, operands, .. } in self.machine.pending.clone() {
            if times_emitted > 1 {
                return self.suspect(&[helper], "gives a condition whose instruction the rule emits twice");
            }
            if times_emitted == 0 && operands.iter().any(|&value| self.may_have_sinkable_load(value)) {
                return self.suspect(&[helper], "may sink a load into a condition that the rule never emits");
            }
        }
        Ok(())
    }

    /// Forbids what the first of `helpers` may do, unless the rules of one of them can settle it.
    fn suspect(&mut self, helpers: &[TermId], what: &str) -> Step<()> {
        let name = self.program.name(self.program.term(helpers[0]).name);
        let outcome = self.forbid(format!("`{name}` {what}"));
        let unopened =
            helpers.iter().find(|&helper| self.program.body(*helper).is_some() && !self.opened.contains(helper));
        match (&outcome, unopened) {
            (Err(Stop::Refuted(_)), Some(&helper)) => Err(Stop::Opens(helper)),
            _ => outcome,
        }
    }

    /// A value that may have a load to sink and that both need, and the contract that hides this.
    fn common_part(&self, a: ValueId, b: ValueId, parts: &[Part]) -> Option<(ValueId, Option<TermId>)> {
        if let Some((_, inner)) = [(a, b), (b, a)].into_iter().find(|&(outer, inner)| self.is_within(inner, outer)) {
            return self.may_have_sinkable_load(inner).then_some((inner, None));
        }
        parts.iter().enumerate().find_map(|(index, &Part { part, whole, helper })| {
            let (inner, other) = match (self.is_within(a, part), self.is_within(b, part)) {
                (true, false) => (a, b),
                (false, true) => (b, a),
                _ => return None,
            };
            self.common_part(whole, other, &parts[..index])?;
            self.may_have_sinkable_load(inner).then_some((inner, Some(helper)))
        })
    }

    fn is_within(&self, inner: ValueId, outer: ValueId) -> bool {
        self.graph.operands_within(outer).contains(&self.graph.find(inner))
    }

    fn may_have_sinkable_load(&self, value: ValueId) -> bool {
        self.graph.operands_within(value).into_iter().any(|part| {
            let may_be_load = self.graph.definition(part).is_none_or(|(_, opcode)| opcode.can_load());
            may_be_load && !self.has_other_users(part)
        })
    }

    /// Whether the match shows two uses of `value`, or of something computed from it. Cranelift sinks no such load.
    pub(super) fn has_other_users(&self, mut value: ValueId) -> bool {
        // Cranelift's count does not pass through an instruction with several results.
        let counts = |&node: &NodeId| match self.graph[node].results[..] {
            _ if self.is_root(node) => true,
            [result] => self.graph[result].nodes.first() == Some(&node),
            _ => false,
        };
        for _ in self.graph.nodes() {
            let slots = self
                .graph
                .nodes()
                .filter(counts)
                .flat_map(|node| self.graph[node].args().into_iter().map(move |arg| (node, arg)));
            let users = Vec::from_iter(slots.filter(|&(_, arg)| self.graph.find(arg) == self.graph.find(value)));
            match users[..] {
                [(user, _)] if !self.is_root(user) => value = self.graph[user].results[0],
                _ => return users.len() > 1,
            }
        }
        false
    }

    /// The code cannot read what it is there to compute.
    pub(crate) fn forbid_reading(&mut self, results: &[ValueId]) -> Step<()> {
        let inputs = self.machine.inputs.iter().map(|&(value, _)| value);
        let mut taken = inputs.chain(self.machine.uses.iter().map(|one| one.value));
        if taken.any(|value| results.iter().any(|&result| self.graph.find(result) == self.graph.find(value))) {
            return self.forbid("it reads the result of the instruction that it lowers");
        }
        Ok(())
    }
}
