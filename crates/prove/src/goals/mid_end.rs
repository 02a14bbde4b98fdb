//! A rewrite keeps the type, the value and the effects.

use shiftfold_semantics::Term;

use crate::run::{Effect, NodeId, OnFailure, Run, Step, Val, ValueId, unsupported};

impl Run<'_> {
    pub(super) fn check_rewrite(&mut self, old: ValueId, new: ValueId) -> Step<()> {
        self.check_type(old, new)?;
        let (expected, lane_bits) = (self.bits(old)?, self.type_of(old)?.lane_bits());
        let actual = self.bits(new)?;
        self.require_equal((actual, expected), lane_bits, "the value changes")
    }

    fn check_type(&mut self, old: ValueId, new: ValueId) -> Step<()> {
        let (before, after) = (self.graph[old].ty, self.graph[new].ty);
        self.settle()?;
        if self.are_equal(&Val::Type(before), &Val::Type(after), OnFailure::Continue)? {
            return Ok(());
        }
        let (before, after) = (self.concrete(before)?, self.concrete(after)?);
        self.forbid(format!("the type changes from {before} to {after}"))
    }

    pub(super) fn check_skeleton(&mut self, root: NodeId, simplification: &Val) -> Step<()> {
        let old = self.effect(root)?;
        let mut new = match (self.variant_name(simplification)?, simplification.find_field("inst")) {
            (_, Some(inst)) => self.effect(inst.node()?)?,
            ("Remove" | "RemoveWithVal", _) => Effect::none(),
            ("ReplaceWithTwo", _) => {
                let first = self.effect(simplification.field("first")?.node()?)?;
                let second = self.effect(simplification.field("second")?.node()?)?;
                if first.load.is_some() || !observable(&first).is_empty() {
                    return unsupported("of two instructions, the first may only trap");
                }
                Effect { trap: first.trap.is_zero().ite(second.trap, first.trap), ..second }
            }
            ("ReplaceBranchCond", _) => {
                let Val::Variant(format, fields) = self.graph[root].data.clone() else {
                    unreachable!("it has an effect")
                };
                let condition = simplification.field("cond")?;
                let fields =
                    fields.iter().map(|(name, old)| (*name, if *name == "arg" { condition } else { old }.clone()));
                let node = self.build(None, &Val::Variant(format, fields.collect()))?;
                self.effect(node)?
            }
            (other, _) => return unsupported(format!("`SkeletonInstSimplification.{other}` is not modelled")),
        };
        if let Some(value) = simplification.find_field("val") {
            let (value, &[result]) = (value.value()?, &self.graph[root].results[..]) else {
                return self.forbid("it gives a value for an instruction that has not one result");
            };
            self.check_type(result, value)?;
            new.results = vec![self.bits(value)?];
        }
        if old.load.is_some()
            || new.load.is_some()
            || old.taken.is_some() && simplification.find_field("cond").is_none()
        {
            return unsupported("replacing a load or a branch is not modelled");
        }

        self.require(old.trap.equals(new.trap), || "it adds, loses or changes a trap".into())?;
        self.path.assume(old.trap.is_zero())?;
        let (before, after) = (observable(&old), observable(&new));
        if !before.iter().map(|term| term.width()).eq(after.iter().map(|term| term.width())) {
            return self.forbid("its replacement has other results, or stores other bytes");
        }
        let mut pairs = after.into_iter().zip(before);
        pairs.try_for_each(|pair| self.require_equal(pair, pair.0.width(), "the result or the effect changes"))
    }
}

fn observable(effect: &Effect) -> Vec<Term> {
    let store = effect.store.iter().flat_map(|store| [store.address, store.bytes, store.flags.0]);
    effect.results.iter().copied().chain(store).chain(effect.taken).collect()
}
