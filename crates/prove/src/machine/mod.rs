//! The x86-64 code that a lowering rule emits, run as it is emitted.

mod conditions;
mod instruction;
mod memory;
mod registers;

use shiftfold_semantics::Term;
use shiftfold_semantics::x86::Flags;

use crate::run::{MemFlags, NodeId, Run, Step, Val, ValueId};
pub(crate) use instruction::Instruction;
pub(crate) use memory::{Access, Address};
pub(crate) use registers::RegId;

#[derive(Default)]
pub(crate) struct Machine {
    /// The width of each virtual register, and its contents once it is written.
    registers: Vec<(u32, Option<Term>)>,
    /// The values that have been asked for in registers.
    inputs: Vec<(ValueId, Vec<RegId>)>,
    /// The i32 values that have been asked whether their upper half is zero.
    pub(crate) upper_half_is_zero: Vec<(ValueId, bool)>,
    /// Whatever earlier code has left, until an instruction writes them.
    flags: Option<Flags>,

    /// The values that have been asked whether anything uses them.
    pub(crate) unused: Vec<(ValueId, bool)>,
    sinkable: Vec<(ValueId, bool)>,
    sunk: Vec<NodeId>,
    reads: Vec<Access>,
    writes: Vec<Access>,

    /// When each trap happens, in order, and its code.
    traps: Vec<(Term, Term)>,
    /// The label that is jumped to.
    pub(crate) jump: Option<Term>,
}

impl Machine {
    pub(crate) fn clobber_flags(&mut self) {
        self.flags = None;
    }

    /// The code of the first trap, or zero.
    pub(crate) fn trap(&self) -> Term {
        self.traps.iter().rfold(Term::zero(8), |later, &(happens, code)| happens.ite(code, later))
    }
}

/// Whether the CPU has the feature that Cranelift calls `has_{name}`.
pub(crate) fn feature(name: &str) -> Term {
    Term::var(&format!("has_{name}"), 1)
}

impl Run<'_> {
    /// Any contents, in as many registers as `regs` has and of their classes.
    pub(crate) fn fresh_like(&mut self, regs: &Val) -> Step<Val> {
        let regs = regs.parts()?.iter().map(|reg| {
            let contents = self.path.variable(self.machine.width(reg.reg()?));
            Ok(Val::Reg(self.machine.holding(contents)))
        });
        Ok(Val::tuple(regs.collect::<Step<Vec<_>>>()?))
    }

    /// Any value of the ISLE type `ty`, if that is a part of machine code.
    pub(crate) fn fresh_operand(&mut self, ty: &str) -> Step<Option<Val>> {
        Ok(Some(match ty {
            "Reg" | "Gpr" | "Xmm" => {
                let contents = self.path.variable(if ty == "Xmm" { 128 } else { 64 });
                Val::Reg(self.machine.holding(contents))
            }
            "Amode" | "SyntheticAmode" => {
                Val::Address(Address::At(self.path.variable(64), MemFlags(self.path.variable(MemFlags::WIDTH))))
            }
            "ValueRegs" => {
                let classes = [&["Gpr"][..], &["Gpr", "Gpr"], &["Xmm"]][self.trail.choose(3)];
                let regs = classes.iter().map(|class| self.fresh_operand(class)).collect::<Step<Vec<_>>>()?;
                Val::tuple(regs.into_iter().flatten())
            }
            "CondResult" => self.fresh_condition()?,
            _ => return Ok(None),
        }))
    }
}
