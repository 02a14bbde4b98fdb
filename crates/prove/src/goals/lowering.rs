//! Emitted code gives the instruction's results in the low bits of its registers, and has its effects.

use shiftfold_semantics::Term;

use crate::run::{NodeId, Run, Step, Val, ValueId, unsupported};

impl Run<'_> {
    pub(super) fn check_lowering(&mut self, root: NodeId, outputs: &[Val]) -> Step<()> {
        let effect = self.effect(root)?;
        self.assume_upper_halves()?;
        self.forbid_jump()?;
        self.forbid_reading(&self.graph[root].results.clone())?;
        self.require(effect.trap.equals(self.machine.trap()), || "it adds, loses or changes a trap".into())?;
        self.path.assume(effect.trap.is_zero())?;
        self.check_memory(effect.store)?;

        let results = self.graph[root].results.clone();
        if results.len() != outputs.len() {
            return self.forbid(format!("it gives {} results, not {}", outputs.len(), results.len()));
        }
        let mut results = results.into_iter().zip(effect.results).zip(outputs);
        results.try_for_each(|((value, expected), regs)| self.check_result(value, expected, regs.parts()?))
    }

    pub(super) fn forbid_jump(&mut self) -> Step<()> {
        self.require(Term::bool(self.machine.jump.is_none()), || "it emits a jump in the middle of a block".into())
    }

    fn check_result(&mut self, value: ValueId, expected: Term, regs: &[Val]) -> Step<()> {
        if self.graph.noted(&self.machine.unused, value) == Some(true) {
            return Ok(());
        }
        let ty = self.type_of(value)?;
        let contents = regs.iter().map(|reg| self.read(reg.reg()?)).collect::<Step<Vec<_>>>()?;
        let (width, count) = if ty.is_int() { (64, ty.bits().div_ceil(64)) } else { (128, 1) };
        if !contents.iter().map(|reg| reg.width()).eq((0..count).map(|_| width)) {
            return self.forbid(format!("it gives an {ty} in the wrong number or class of registers"));
        }
        let actual = Term::from_lanes(contents);
        self.require_equal((actual.low(ty.bits()), expected), ty.lane_bits().min(64), "the result is wrong")?;

        let (_, opcode) = self.graph.definition(value).expect("it is the root's result");
        if self.promises_zeros_above(opcode, ty) {
            let problem =
                format!("it leaves bits set above the result, and `{opcode}.{ty}` is relied on to clear them");
            self.require_equal((actual, expected.zext(64)), 64, &problem)?;
        }
        Ok(())
    }

    pub(super) fn check_branch(&mut self, root: NodeId, targets: &[Val]) -> Step<()> {
        let Some(taken) = self.effect(root)?.taken else {
            return unsupported("of the branches, only `brif` is modelled");
        };
        let Some(jump) = self.machine.jump else { return self.forbid("it emits no jump") };
        self.assume_upper_halves()?;
        self.check_memory(None)?;
        self.require(self.machine.trap().is_zero(), || "it adds a trap".into())?;
        let expected = taken.ite(targets[0].bits()?, targets[1].bits()?);
        self.require(jump.equals(expected), || "it jumps to the wrong block".into())
    }
}
