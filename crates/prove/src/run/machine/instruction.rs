//! Builds and emits instructions.

use std::rc::Rc;

use shiftfold_semantics::Term;
use shiftfold_semantics::x86::{Arg, Flags, Form, RegClass, Slot};

use super::{can_read_high_bytes, feature};
use crate::run::{Instruction, RegId, Run, Step, Val, unsupported};

fn form_named(name: &str) -> Step<Form> {
    Form::named(name).map_or_else(|| no_meaning(name), Ok)
}

fn no_meaning<T>(form: &str) -> Step<T> {
    unsupported(format!("the meaning of the instruction `{form}` is not modelled"))
}

pub(super) fn register_in(operand: &Val) -> Option<RegId> {
    operand.find_field("reg").unwrap_or(operand).reg().ok()
}

fn register_width(slot: &Slot) -> u32 {
    if slot.register == Some(RegClass::Xmm) { 128 } else { 64 }
}

impl Run<'_> {
    /// What `x64_{name}_raw` gives.
    pub(crate) fn instruction(&mut self, name: &str, args: &[Val]) -> Step<Val> {
        let form = form_named(name)?;
        // A dry run shows which registers it writes.
        let blanks = form.slots().iter().zip(args).map(|(slot, arg)| match (slot.immediate_bits, register_in(arg)) {
            (Some(width), _) => Arg::Imm(Term::zero(width)),
            (_, Some(_)) => Arg::Reg(Term::zero(register_width(slot))),
            _ if name.starts_with("lea") => Arg::Mem(Term::zero(64)),
            _ => Arg::Mem(Term::zero(slot.memory_bits.unwrap_or(64))),
        });
        let Ok(dry) = form.apply(&Vec::from_iter(blanks), &self.current_flags()) else {
            return self.explain_refusal(name, args);
        };
        let mut outputs = Vec::from_iter(dry.registers.iter().map(|reg| self.machine.temporary(reg.width())));
        let mut given = form.slots().iter().zip(args).filter(|(slot, _)| slot.written && !slot.read);
        if let Some(destination) = given.find_map(|(_, arg)| register_in(arg)) {
            outputs[0] = destination;
        }

        let instruction = Instruction { form: name.to_owned(), args: args.to_vec(), outputs: outputs.clone() };
        let inst = ("inst", Val::Instruction(Rc::new(instruction)));
        Ok(match outputs[..] {
            [] => Val::variant("SideEffect", [inst]),
            [reg] if self.machine.width(reg) == 64 => Val::variant("RetGpr", [inst, ("gpr", Val::Reg(reg))]),
            [reg] => Val::variant("RetXmm", [inst, ("xmm", Val::Reg(reg))]),
            _ => Val::variant("RetValueRegs", [inst, ("regs", Val::tuple(outputs.into_iter().map(Val::Reg)))]),
        })
    }

    fn explain_refusal(&mut self, name: &str, args: &[Val]) -> Step<Val> {
        match args {
            [word, Val::Reg(_)] if name.starts_with("bt") && register_in(word).is_none() => {
                self.forbid(format!("`{name}` on memory does not wrap its index, and reaches outside the word"))
            }
            _ => no_meaning(name),
        }
    }

    pub(super) fn current_flags(&mut self) -> Flags {
        if self.machine.flags.is_none() {
            self.machine.flags = Some(self.fresh_flags());
        }
        self.machine.flags.expect("they have been set")
    }

    pub(crate) fn emit(&mut self, inst: &Val) -> Step<()> {
        self.forbid_after_jump()?;
        self.machine.last = None;
        let name = match inst {
            Val::Instruction(instruction) => {
                self.machine.last = Some(Rc::clone(instruction));
                return self.execute(instruction);
            }
            other => self.variant_name(other)?,
        };
        match name {
            "GprUninitializedValue" | "XmmUninitializedValue" => {
                let reg = inst.field("dst")?.reg()?;
                let junk = self.path.variable(self.machine.width(reg));
                self.define(reg, junk)?;
            }
            "XmmCmove" => {
                if self.concrete(inst.field("ty")?.ty()?)?.is_int() {
                    return self.forbid("the compiler panics: `XmmCmove` is given an integer type");
                }
                let chosen = self.condition_code(inst.field("cc")?)?;
                let (then, otherwise) = (inst.field("consequent")?.reg()?, inst.field("alternative")?.reg()?);
                let contents = chosen.ite(self.read(then)?, self.read(otherwise)?);
                self.define(inst.field("dst")?.reg()?, contents)?;
            }
            "TrapIf" | "TrapIfAnd" | "TrapIfOr" => {
                let happens = self.conditions_of(inst, name)?;
                self.machine.traps.push((happens, inst.field("trap_code")?.bits()?));
            }
            "JmpCond" | "JmpCondOr" => {
                let taken = self.conditions_of(inst, name)?;
                self.machine.jump = Some(taken.ite(inst.field("taken")?.bits()?, inst.field("not_taken")?.bits()?));
            }
            "JmpKnown" => self.machine.jump = Some(inst.field("dst")?.bits()?),
            "SetFlags" => self.set_flags(inst)?,
            "DummyUse" => {}
            _ => return no_meaning(name),
        }
        Ok(())
    }

    pub(super) fn forbid_after_jump(&mut self) -> Step<()> {
        self.require(Term::bool(self.machine.jump.is_none()), || "it emits code after a jump".into())
    }

    fn require_settings(&mut self, form: &Form, name: &str) -> Step<()> {
        let mut features = form.features();
        // A loader of compiled code knows nothing of MOVBE, and checks BMI2 in its place.
        features.extend(features.contains(&"movbe").then_some("bmi2"));
        for needed in features {
            self.require(feature(needed), || format!("it emits `{name}` without having tested `has_{needed}`"))?;
        }
        self.require(Term::bool(!form.reads_high_byte()) | can_read_high_bytes(), || {
            format!("it emits `{name}` without having tested `can_read_high_bytes`, and `single_pass` panics on it")
        })
    }

    fn execute(&mut self, instruction: &Instruction) -> Step<()> {
        let Instruction { form: name, args, outputs } = instruction;
        let form = form_named(name)?;
        self.require_settings(&form, name)?;
        let mut operands = Vec::new();
        let mut place = None;
        for (slot, arg) in form.slots().iter().zip(args) {
            let address = arg.find_field("addr").unwrap_or(arg);
            operands.push(match (slot.immediate_bits, register_in(arg), slot.memory_bits) {
                (Some(_), ..) => Arg::Imm(arg.bits()?),
                (_, Some(reg), _) if slot.read => Arg::Reg(self.read(reg)?),
                (_, Some(_), _) => Arg::Reg(self.path.variable(register_width(slot))),
                _ if name.starts_with("lea") => Arg::Mem(self.address(address)?.0),
                (.., width) => {
                    let width = width.expect("an operand is an immediate, a register or memory");
                    place = Some(address);
                    if slot.aligned {
                        self.note_aligned(address, name, |_| Term::bool(true))?;
                    }
                    Arg::Mem(if slot.read { self.load(address, width)? } else { Term::zero(width) })
                }
            });
        }
        let Ok(applied) = form.apply(&operands, &self.current_flags()) else { return no_meaning(name) };
        for (&reg, contents) in outputs.iter().zip(applied.registers) {
            self.define(reg, contents)?;
        }
        self.machine.flags = Some(applied.flags);
        if let Some(code) = args.get(form.slots().len()) {
            self.machine.traps.push((applied.fault, code.bits()?));
        }
        place.zip(applied.stored).map_or(Ok(()), |(address, bytes)| self.store(address, bytes))
    }
}
