//! The flags, and `CondResult`: an instruction that sets them, and the condition to read.

use shiftfold_semantics::Term;
use shiftfold_semantics::x86::Flags;

use crate::run::{Run, Step, Val, unsupported};

impl Run<'_> {
    pub(super) fn fresh_flags(&mut self) -> Flags {
        let [cf, pf, zf, sf, of] = [(); 5].map(|()| self.path.variable(1));
        Flags { cf, pf, zf, sf, of }
    }

    fn stand_in(&mut self) -> Val {
        let Flags { cf, pf, zf, sf, of } = self.fresh_flags();
        Val::variant("SetFlags", [("flags", Val::tuple([cf, pf, zf, sf, of].map(Val::Bits)))])
    }

    /// Any `CondResult`. Its producer is a stand-in that sets the flags to unknowns.
    pub(super) fn fresh_condition(&mut self) -> Step<Val> {
        let inst = self.stand_in();
        let producer = match self.tries_every_condition && !self.trail.flip() {
            true => Val::variant("ProducesFlagsTwiceSideEffect", [("inst1", inst), ("inst2", self.stand_in())]),
            false => Val::variant("ProducesFlagsSideEffect", [("inst", inst)]),
        };
        let producer = ("producer", producer);
        let cc = |name| Val::variant(name, []);
        if !self.tries_every_condition {
            return Ok(Val::variant("CC", [producer, ("cc", cc("Z"))]));
        }
        // Only comparisons of floats need two conditions, and always these.
        Ok(match self.trail.choose(3) {
            0 => {
                let any = self.fresh(self.program.type_named("CC").expect("x86 has conditions"), &[])?;
                Val::variant("CC", [producer, ("cc", any)])
            }
            1 => Val::variant("And", [producer, ("cc1", cc("NP")), ("cc2", cc("Z"))]),
            _ => Val::variant("Or", [producer, ("cc1", cc("P")), ("cc2", cc("NZ"))]),
        })
    }

    pub(super) fn set_flags(&mut self, inst: &Val) -> Step<()> {
        let flags = inst.field("flags")?.parts()?.iter().map(Val::bits).collect::<Step<Vec<_>>>()?;
        let [cf, pf, zf, sf, of] = flags[..] else { unreachable!("there are five") };
        self.machine.flags = Some(Flags { cf, pf, zf, sf, of });
        for pending in self.machine.pending.iter_mut().filter(|pending| pending.flag == cf) {
            pending.times_emitted += 1;
        }
        Ok(())
    }

    pub(super) fn condition_code(&mut self, cc: &Val) -> Step<Term> {
        let name = self.variant_name(cc)?.to_lowercase();
        Ok(self.current_flags().condition(&name).expect("both lists are x86's"))
    }

    /// The condition in the field `cc`, or those in `cc1` and `cc2` joined as `name` says.
    pub(super) fn conditions_of(&mut self, owner: &Val, name: &str) -> Step<Term> {
        if let Some(cc) = owner.find_field("cc") {
            return self.condition_code(cc);
        }
        let (first, second) = (self.condition_code(owner.field("cc1")?)?, self.condition_code(owner.field("cc2")?)?);
        Ok(if name.ends_with("And") { first & second } else { first | second })
    }

    /// Whether a `CondResult` holds, whatever its user emits before the producer.
    pub(crate) fn condition_holds(&mut self, condition: &Val) -> Step<Term> {
        if let Some((_, holds)) = self.machine.held.as_ref().filter(|(held, _)| held == condition) {
            return Ok(*holds);
        }
        let Some(producer @ Val::Variant(kind, instructions)) = condition.find_field("producer") else {
            return unsupported("only a `CondResult` has `holds`");
        };
        if !self.variant_name(producer)?.ends_with("SideEffect") {
            return self.forbid(format!("the compiler panics: the users of a `CondResult` cannot take a `{kind}`"));
        }
        let before = self.machine.flags.take();
        instructions.iter().try_for_each(|(_, inst)| self.emit(inst))?;
        let name = self.variant_name(condition)?;
        let holds = self.conditions_of(condition, name);
        self.machine.flags = before;
        holds
    }
}
