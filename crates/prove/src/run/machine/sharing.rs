//! `share_at`, which moves the last instruction to a place where other rules put theirs, and `offer_result`, which
//! has an instruction stand in for that of a value.

use cranelift_codegen::ir::Opcode;
use cranelift_isle::sema::TermId;

use super::instruction::register_in;
use crate::run::{NodeId, RegId, Run, Step, Val, ValueId};

impl Run<'_> {
    pub(crate) fn is_sharing(&self, helper: TermId) -> bool {
        self.program.name(self.program.term(helper).name).ends_with("share_at")
    }

    /// Proves that the last instruction defines `regs`, and is of the kind that `place` shares.
    pub(crate) fn check_sharing(&mut self, place: NodeId, regs: &[Val]) -> Step<()> {
        let regs = regs.iter().map(Val::reg).collect::<Step<Vec<_>>>()?;
        let Some(last) = self.machine.last.clone().filter(|last| regs.iter().all(|reg| last.outputs.contains(reg)))
        else {
            return self.forbid("it shares registers that the last instruction does not define");
        };
        let (mnemonics, operands) = self.shared_at(place);
        let inputs = operands.iter().map(|&value| Some(self.graph.noted(&self.machine.inputs, value)?[0]));
        let (inputs, read) = (Vec::from_iter(inputs), Vec::from_iter(last.args.iter().map(register_in)));
        let reads_operands = !read.contains(&None) && (read == inputs || read.iter().eq(inputs.iter().rev()));
        if !reads_operands || !mnemonics.iter().any(|mnemonic| last.form.starts_with(mnemonic)) {
            return self.forbid(format!("it shares `{}` at a place where other rules share something else", last.form));
        }
        Ok(())
    }

    pub(crate) fn is_offering(&self, helper: TermId) -> bool {
        self.program.name(self.program.term(helper).name).ends_with("offer_result")
    }

    /// Proves that `reg`, which has just been written, holds each value that it was offered for.
    pub(super) fn check_offers(&mut self, reg: RegId) -> Step<()> {
        for (value, _) in self.machine.offered.clone().into_iter().filter(|offer| offer.1 == reg) {
            let (expected, actual) = (self.bits(value)?, self.read(reg)?);
            if expected.width() > actual.width() {
                return self.forbid("it offers one register for a value that needs two");
            }
            // Other rules take the upper half of an i32 to be zero.
            let width = if expected.width() == 32 { 64 } else { expected.width() };
            self.require_equal((actual.low(width), expected.zext(width)), width, "it offers the wrong result")?;
        }
        Ok(())
    }

    /// The instructions that rules share at `place`, and what those read.
    fn shared_at(&self, place: NodeId) -> (&'static [&'static str], Vec<ValueId>) {
        let twin = self.answers.iter().find_map(|(helper, args, answer)| match (&args[..], answer) {
            ([Val::Node(twin)], Val::Maybe(_, first)) if **first == Val::Node(place) => {
                self.program.name(self.program.term(*helper).name).ends_with("first_of_twins").then_some(*twin)
            }
            _ => None,
        });
        match (twin, self.graph[place].settled) {
            (Some(twin), _) => (&["mul", "imul"], self.graph[twin].args()),
            (_, Some((Opcode::Isub, _))) => (&["neg", "not"], self.graph[place].args().split_off(1)),
            _ => (&[], Vec::new()),
        }
    }
}
