//! Virtual registers, and what those of a CLIF value hold.

use cranelift_codegen::ir::types::{I32, I128};
use cranelift_codegen::ir::{Opcode, Type};
use cranelift_isle::trie_again::{Binding, Constraint};
use shiftfold_semantics::Term;

use super::Machine;
use crate::isle::Check;
use crate::run::{RegId, Run, Step, Val, ValueId, opcode_named};

impl Machine {
    pub(crate) fn temporary(&mut self, width: u32) -> RegId {
        self.registers.push((width, None));
        RegId(self.registers.len() - 1)
    }

    pub(super) fn holding(&mut self, contents: Term) -> RegId {
        let reg = self.temporary(contents.width());
        self.write(reg, contents);
        reg
    }

    fn write(&mut self, reg: RegId, contents: Term) {
        self.registers[reg.0].1 = Some(contents);
    }

    pub(crate) fn width(&self, reg: RegId) -> u32 {
        self.registers[reg.0].0
    }
}

impl Run<'_> {
    pub(crate) fn read(&mut self, reg: RegId) -> Step<Term> {
        match self.machine.registers[reg.0].1 {
            Some(contents) => Ok(contents),
            None => self.forbid("it reads a register whose instruction has not been emitted"),
        }
    }

    /// Writes a virtual register, which the allocator lets happen once.
    pub(super) fn define(&mut self, reg: RegId, contents: Term) -> Step<()> {
        if self.machine.registers[reg.0].1.is_some() {
            return self.forbid("the compiler panics: a virtual register is written twice");
        }
        self.machine.write(reg, contents);
        self.check_offers(reg)
    }

    /// The registers of `value`, which hold junk above it.
    pub(crate) fn registers_of(&mut self, value: ValueId) -> Step<Vec<RegId>> {
        if let Some(regs) = self.graph.noted(&self.machine.inputs, value) {
            return Ok(regs);
        }
        let (ty, bits) = (self.type_of(value)?, self.bits(value)?);
        let contents = match (ty, if ty.is_int() { 64 } else { 128 }) {
            (I128, _) => bits.lanes(64),
            (_, width) if width == ty.bits() => vec![bits],
            (_, width) => vec![self.path.variable(width - ty.bits()).concat(bits)],
        };
        let regs = Vec::from_iter(contents.into_iter().map(|contents| self.machine.holding(contents)));
        self.machine.inputs.push((value, regs.clone()));
        self.assume_upper_halves()?;
        Ok(regs)
    }

    pub(crate) fn only_register(&mut self, value: ValueId) -> Step<Val> {
        match self.registers_of(value)?[..] {
            [reg] => Ok(Val::Reg(reg)),
            _ => self.forbid("the compiler panics: it puts an i128 in one register"),
        }
    }

    /// Whether other rules rely on the register of a `ty` that `opcode` defines being zero above it.
    pub(crate) fn promises_zeros_above(&self, opcode: Opcode, ty: Type) -> bool {
        let is_load = matches!(opcode, Opcode::Load | Opcode::Uload8 | Opcode::Uload16);
        ty.is_int() && ty.bits() < 64 && (is_load || ty == I32 && self.promises_zero_upper_half(opcode))
    }

    /// Whether Cranelift takes the i32 result of `opcode` to have a zero upper half.
    fn promises_zero_upper_half(&self, opcode: Opcode) -> bool {
        let program = self.program;
        let Some(body) = program.term_named("value32_zeros_upper32").and_then(|term| program.body(term.id)) else {
            return false;
        };
        body.routes().iter().any(|route| {
            let mut checks = route.steps.iter().map(|(_, check)| *check);
            let is_about = checks.any(|check| match check {
                Check::Is(_, Constraint::Variant { ty, variant, .. }) if program.type_name(ty) == "Opcode" => {
                    opcode_named(program.name(program.types.get_variant(ty, variant).name)) == opcode
                }
                _ => false,
            });
            let says_yes = |result: cranelift_isle::trie_again::BindingId| {
                matches!(body.rules.bindings[result.index()], Binding::ConstBool { val: true, .. })
            };
            is_about && checks.any(|check| matches!(check, Check::Return(result) if says_yes(result)))
        })
    }

    /// `value32_zeros_upper32`, without a case for each opcode that it lists.
    pub(crate) fn zeroes_upper_half(&mut self, value: ValueId) -> Step<bool> {
        self.settle()?;
        if let Some(answer) = self.known_upper_half(value) {
            return Ok(answer);
        }
        let answer = !self.trail.flip();
        self.machine.upper_half_is_zero.push((value, answer));
        self.assume_upper_halves()?;
        Ok(answer)
    }

    fn known_upper_half(&self, value: ValueId) -> Option<bool> {
        (self.graph.noted(&self.machine.upper_half_is_zero, value))
            .or_else(|| Some(self.promises_zero_upper_half(self.graph.definition(value)?.1)))
    }

    pub(crate) fn assume_upper_halves(&mut self) -> Step<()> {
        for (value, regs) in self.machine.inputs.clone() {
            let ty = self.type_of(value)?;
            let is_promised =
                self.graph.definition(value).is_some_and(|(_, opcode)| self.promises_zeros_above(opcode, ty));
            if is_promised || ty == I32 && self.known_upper_half(value) == Some(true) {
                let upper = self.read(regs[0])?.extract(63, ty.bits());
                self.path.equate(upper, upper.like(0))?;
            }
        }
        Ok(())
    }
}
