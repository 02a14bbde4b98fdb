//! Instructions as lowering rules name them, read from the assembler's own table.

use std::collections::HashMap;
use std::sync::LazyLock;

use shiftfold_assembler_meta::{dsl, instructions};

use super::{Flags, Unsupported, execute, write_register};
use crate::Term;

/// A kind of register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegClass {
    /// A general register, of 64 bits.
    Gpr,
    /// A vector register, of 128 bits.
    Xmm,
}

/// What an operand of an instruction may be.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    /// Its class, if it may be a register.
    pub register: Option<RegClass>,
    /// The width of the access, if it may be memory.
    pub memory_bits: Option<u32>,
    /// Its width, if it is an immediate.
    pub immediate_bits: Option<u32>,
    /// Whether the instruction reads it.
    pub read: bool,
    /// Whether the instruction writes it.
    pub written: bool,
    /// Whether memory must be aligned to 16 bytes.
    pub aligned: bool,
}

/// The value of an operand.
#[derive(Clone, Copy, Debug)]
pub enum Arg {
    /// A whole register, with whatever lies above a narrow value.
    Reg(Term),
    /// The bytes in memory. For `lea` it is the address, and a pure store ignores it.
    Mem(Term),
    /// An immediate, at the width of its encoding.
    Imm(Term),
}

/// What an instruction leaves behind.
#[derive(Clone, Debug)]
pub struct Applied {
    /// The whole registers that it writes, in the assembler's order.
    pub registers: Vec<Term>,
    /// The bytes that it writes to its memory operand.
    pub stored: Option<Term>,
    /// The flags afterwards.
    pub flags: Flags,
    /// When it raises a divide error.
    pub fault: Term,
}

/// One of the assembler's instructions: a mnemonic with the shapes of its operands.
#[derive(Clone, Debug)]
pub struct Form {
    name: String,
    pub(super) mnemonic: String,
    pub(super) operands: Vec<(dsl::Operand, Slot)>,
    slots: Vec<Slot>,
    features: Vec<String>,
}

/// APX gives old mnemonics other operands, which nothing here has been tested on.
pub(super) static FORMS: LazyLock<HashMap<String, Form>> = LazyLock::new(|| {
    let forms = instructions::list().into_iter().map(|inst| (inst.name(), Form::new(&inst)));
    forms.filter(|(_, form)| !form.features().contains(&"apx")).collect()
});

impl Form {
    /// The instruction that ISLE's `x64_NAME_raw` builds, such as `shlq_mi`.
    pub fn named(name: &str) -> Option<Self> {
        FORMS.get(name).cloned()
    }

    /// The parameters of that constructor, apart from a trap code.
    pub fn slots(&self) -> &[Slot] {
        &self.slots
    }

    /// The CPU features beyond SSE2 that it needs, such as `bmi2`.
    pub fn features(&self) -> Vec<&str> {
        self.features.iter().map(String::as_str).collect()
    }

    /// Whether it reads `ah`, `bh`, `ch` or `dh`, so that only four registers will do.
    pub fn reads_high_byte(&self) -> bool {
        self.name.starts_with("movh_") || self.name.starts_with("movzhl_")
    }

    /// The instruction's effect, given one argument for each slot.
    pub fn apply(&self, args: &[Arg], flags: &Flags) -> Result<Applied, Unsupported> {
        assert_eq!(args.len(), self.slots.len(), "`{}` takes one argument a slot", self.name);
        // With its index in a register, a bit test on memory reaches beyond its operand.
        if self.mnemonic.starts_with("bt") && matches!(args, [Arg::Mem(_), Arg::Reg(_)]) {
            return Err(Unsupported(format!("{} on memory", self.name)));
        }
        let mut args = args.iter().copied();
        let mut inputs = Vec::new();
        let mut destinations = Vec::new();
        for (operand, slot) in &self.operands {
            let arg = slot.is_parameter().then(|| args.next().expect("counted"));
            let (bits, value) = match (arg, slot.register) {
                (Some(Arg::Mem(bytes)), _) => (slot.memory_bits.expect("the slot takes memory"), Some(bytes)),
                (Some(Arg::Imm(value)), _) => (slot.immediate_bits.expect("the slot takes an immediate"), Some(value)),
                (Some(Arg::Reg(whole)), Some(RegClass::Xmm)) => (128, Some(whole)),
                (Some(Arg::Reg(whole)), _) => (operand.location.bits().into(), Some(whole)),
                (None, _) => (operand.location.bits().into(), None),
            };
            if slot.read {
                inputs.push(self.input(value.expect("an input is a parameter"), bits));
            }
            if slot.written {
                destinations.push((arg, slot.register, bits));
            }
        }
        if self.name.ends_with("_m1") {
            inputs.push(Term::constant(8, 1));
        }
        let bits = destinations.first().map_or(0, |&(_, _, bits)| bits);
        let effect = execute(&self.mnemonic, bits, &inputs, flags).map_err(|_| Unsupported(self.name.clone()))?;
        let mut applied = Applied { registers: Vec::new(), stored: None, flags: effect.flags, fault: effect.fault };
        for ((arg, class, _), value) in destinations.into_iter().zip(effect.outputs) {
            match (arg, class) {
                (Some(Arg::Mem(_)), _) => applied.stored = Some(value),
                (_, Some(RegClass::Xmm)) => applied.registers.push(value),
                (Some(Arg::Reg(old)), _) => applied.registers.push(write_register(old, value)),
                _ => applied.registers.push(write_register(Term::fresh("junk", 64), value)),
            }
        }
        Ok(applied)
    }

    fn input(&self, value: Term, bits: u32) -> Term {
        // The assembler has no operand for `ah` and its kin, so these name the whole register.
        if self.reads_high_byte() { value.slice(8, 8) } else { value.low(bits) }
    }

    fn new(inst: &dsl::Inst) -> Self {
        let operands: Vec<_> = inst.format.operands.iter().map(|o| (*o, Slot::new(&inst.mnemonic, o))).collect();
        let mut features = Vec::new();
        required_features(&inst.features, &mut features);
        Self {
            name: inst.name(),
            mnemonic: intel_mnemonic(inst).to_owned(),
            slots: operands.iter().map(|&(_, slot)| slot).filter(Slot::is_parameter).collect(),
            operands,
            features,
        }
    }
}

impl Slot {
    fn new(mnemonic: &str, operand: &dsl::Operand) -> Self {
        let location = operand.location;
        let bits = location.bits().into();
        let register = location.reg_class().map(|class| match class {
            dsl::RegClass::Gpr => RegClass::Gpr,
            dsl::RegClass::Xmm => RegClass::Xmm,
        });
        // The table calls these operands `rm32`, which is true only of a register.
        let memory_bits = match mnemonic.trim_start_matches('v') {
            "pextrb" | "pinsrb" => 8,
            "pextrw" | "pinsrw" => 16,
            _ => bits,
        };
        Self {
            register,
            memory_bits: location.uses_memory().then_some(memory_bits),
            immediate_bits: matches!(location.kind(), dsl::OperandKind::Imm(_)).then_some(bits),
            read: operand.mutability.is_read(),
            written: operand.mutability.is_write(),
            aligned: operand.align,
        }
    }

    /// A register that is only written is allocated by the constructor.
    pub(super) fn is_parameter(&self) -> bool {
        self.read || self.memory_bits.is_some()
    }
}

/// Turns an AT&T mnemonic into the name that [`execute`] knows.
fn intel_mnemonic(inst: &dsl::Inst) -> &str {
    let mut classes = inst.format.locations().map(dsl::Location::reg_class);
    let name = inst.mnemonic.as_str();
    match name {
        _ if classes.any(|class| matches!(class, Some(dsl::RegClass::Xmm))) || name.starts_with("set") => name,
        "cbtw" => "cbw",
        "cwtl" => "cwde",
        "cltq" => "cdqe",
        "cwtd" => "cwd",
        "cltd" => "cdq",
        "cqto" => "cqo",
        "movabsq" | "movh" => "mov",
        _ if name.starts_with("movs") => "movsx",
        _ if name.starts_with("movz") => "movzx",
        _ if name.starts_with("imul") && inst.format.name == "M" => "imul_wide",
        _ => name.strip_suffix(['b', 'w', 'l', 'q']).unwrap_or(name),
    }
}

fn required_features(features: &dsl::Features, names: &mut Vec<String>) {
    use dsl::Feature::{_64b, compat, sse, sse2};
    match features {
        dsl::Features::And(a, b) => {
            required_features(a, names);
            required_features(b, names);
        }
        // Either side will do, so asking for the first is safe.
        dsl::Features::Or(first, _) => required_features(first, names),
        dsl::Features::Feature(_64b | compat | sse | sse2) => {}
        dsl::Features::Feature(feature) => names.push(feature.to_string()),
    }
}
