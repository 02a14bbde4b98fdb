//! Applies the assembler's forms to the operands of a decoded instruction.

use iced_x86::{Instruction, Mnemonic, OpKind, Register};
use shiftfold_assembler_meta::dsl::{Location, OperandKind};

use super::super::{Arg, Cpu, Form, RegClass};
use crate::Term;

/// The registers after `form`, and the bytes that it stores, if `inst` is an example of it.
pub fn apply(name: &str, form: &Form, inst: &Instruction, cpu: &Cpu, memory: Term) -> Option<(Cpu, Option<Term>)> {
    let mut explicit: Vec<u32> = (0..inst.op_count()).collect();
    if inst.mnemonic() == Mnemonic::Xchg {
        explicit.reverse();
    }
    let mut explicit = explicit.into_iter();
    let (mut args, mut written) = (Vec::new(), Vec::new());
    for (operand, slot) in &form.operands {
        let location = operand.location;
        let index = if operand.implicit || location == Location::xmm0 { None } else { Some(explicit.next()?) };
        let register = match (location.kind(), index.map(|index| (index, inst.op_kind(index)))) {
            (_, Some((_, OpKind::Memory))) => {
                let is_lea = inst.mnemonic() == Mnemonic::Lea;
                (is_lea || slot.memory_bits? == memory.width()).then_some(())?;
                args.push(Arg::Mem(memory));
                continue;
            }
            (OperandKind::FixedReg(fixed), None) => fixed_register(fixed),
            (OperandKind::FixedReg(fixed), Some((index, OpKind::Register))) => {
                Some(inst.op_register(index)).filter(|r| r.full_register() == fixed_register(fixed).full_register())?
            }
            (_, Some((index, OpKind::Register))) => inst.op_register(index),
            (_, operand) => {
                let (index, kind) = operand?;
                (slot.immediate_bits? == encoded_bits(kind)).then_some(())?;
                args.push(Arg::Imm(Term::constant(encoded_bits(kind), inst.immediate(index).into())));
                continue;
            }
        };
        // These forms name the whole register for its second byte.
        let reads_high_byte = slot.read && (name.starts_with("movh_") || name.starts_with("movzhl_"));
        let fits = match slot.register? {
            RegClass::Xmm => register.is_xmm(),
            RegClass::Gpr if (Register::AH..=Register::BH).contains(&register) => reads_high_byte,
            RegClass::Gpr => !reads_high_byte && (index.is_none() || register.size() == location.bytes().into()),
        };
        fits.then_some(())?;
        let number = register.full_register().number();
        if slot.is_parameter() {
            args.push(Arg::Reg(if register.is_xmm() { cpu.xmm[number] } else { cpu.gpr[number] }));
        }
        if slot.written {
            written.push(register);
        }
    }
    if name.ends_with("_m1") {
        explicit.next().filter(|&index| inst.try_immediate(index).is_ok_and(|count| count == 1))?;
    }
    explicit.next().is_none().then_some(())?;
    let applied = form.apply(&args, &cpu.flags).ok()?;
    assert_eq!(applied.fault.as_bool(), Some(false), "{name}");
    assert_eq!(applied.registers.len(), written.len(), "{name}");
    let mut after = Cpu { flags: applied.flags, ..cpu.clone() };
    for (register, value) in written.into_iter().zip(applied.registers).rev() {
        let file = if register.is_xmm() { &mut after.xmm } else { &mut after.gpr };
        file[register.full_register().number()] = value;
    }
    Some((after, applied.stored))
}

fn fixed_register(location: Location) -> Register {
    match location {
        Location::xmm0 => Register::XMM0,
        Location::cl | Location::rcx => Register::RCX,
        Location::dx | Location::edx | Location::rdx => Register::RDX,
        Location::rbx => Register::RBX,
        _ => Register::RAX,
    }
}

fn encoded_bits(kind: OpKind) -> u32 {
    match kind {
        OpKind::Immediate16 => 16,
        OpKind::Immediate32 | OpKind::Immediate32to64 => 32,
        OpKind::Immediate64 => 64,
        _ => 8,
    }
}

/// The name that a form has for this instruction's operation.
pub fn mnemonic(inst: &Instruction) -> String {
    match inst.mnemonic() {
        Mnemonic::Imul if inst.op_count() == 1 => "imul_wide".into(),
        Mnemonic::Movsxd => "movsx".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}
