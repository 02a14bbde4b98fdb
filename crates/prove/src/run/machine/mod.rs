//! The x86-64 code that a lowering rule emits, run as it is emitted.

mod conditions;
mod instruction;
mod memory;
mod registers;
mod sharing;
mod uses;

use std::rc::Rc;

use shiftfold_semantics::Term;
use shiftfold_semantics::x86::{Flags, Form};

use crate::run::{Address, Instruction, MemFlags, NodeId, RegId, Run, Step, Val, ValueId};
pub(crate) use memory::Access;
use uses::{Part, Pending, Use};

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
    /// The instruction that was emitted last, if it is known.
    last: Option<Rc<Instruction>>,
    /// The condition that a contract gives, which has been emitted, and whether it holds.
    pub(crate) held: Option<(Val, Term)>,

    /// The registers that are to stand for a value, once they are written.
    pub(crate) offered: Vec<(ValueId, RegId)>,

    /// What helpers with contracts have taken and given.
    uses: Vec<Use>,
    parts: Vec<Part>,
    pending: Vec<Pending>,

    /// The values that have been asked whether anything uses them.
    pub(crate) unused: Vec<(ValueId, bool)>,
    sinkable: Vec<(ValueId, bool)>,
    sunk: Vec<NodeId>,
    reads: Vec<Access>,
    writes: Vec<Access>,
    /// When an address must be a multiple of 16, that address, and what needs it.
    aligned: Vec<(Term, Term, String)>,

    /// When each trap happens, in order, and its code.
    traps: Vec<(Term, Term)>,
    /// The label that is jumped to.
    pub(crate) jump: Option<Term>,
}

impl Machine {
    /// Code that is not seen has been emitted. Once that has sunk a load, the one before it may be sinkable.
    pub(crate) fn lose_track(&mut self) {
        (self.flags, self.last) = (None, None);
        self.sinkable.retain(|&(_, is_sinkable)| is_sinkable);
    }

    pub(crate) fn ends_with_high_byte(&self) -> bool {
        self.last.as_ref().and_then(|last| Form::named(&last.form)).is_some_and(|form| form.reads_high_byte())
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

/// Whether the register allocator can keep an operand to the registers that have a high byte.
pub(crate) fn can_read_high_bytes() -> Term {
    Term::var("can_read_high_bytes", 1)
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
