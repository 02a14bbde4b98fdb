//! Encodes each of our instructions with every register, and has Capstone read it back.

use capstone::arch::x86::ArchMode;
use capstone::prelude::*;
use shiftfold_assembler::{Amode, AmodeOffset, AmodeOffsetPlusKnownOffset, GprMem, Inst, Registers, Scale, inst};

struct Numbers;

impl Registers for Numbers {
    type ReadGpr = u8;
    type ReadWriteGpr = u8;
    type WriteGpr = u8;
    type ReadXmm = u8;
    type ReadWriteXmm = u8;
    type WriteXmm = u8;
}

const RCX: u8 = 1;
const RSP: u8 = 4;

fn register(number: u8, bits: u32) -> String {
    let legacy = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(usize::from(number));
    match (legacy, bits) {
        (Some(name), 16) => name.to_string(),
        (Some(name), 32) => format!("e{name}"),
        (Some(name), _) => format!("r{name}"),
        (None, 16) => format!("r{number}w"),
        (None, 32) => format!("r{number}d"),
        (None, _) => format!("r{number}"),
    }
}

fn registers(bits: u32) -> impl Iterator<Item = (u8, String)> {
    (0..16).map(move |number| (number, register(number, bits)))
}

/// Every register as the operand, as a base and as an index.
fn registers_and_memory(bits: u32) -> Vec<(GprMem<u8, u8>, String)> {
    let size = match bits {
        16 => "word",
        32 => "dword",
        _ => "qword",
    };
    let mut operands: Vec<_> = registers(bits).map(|(number, name)| (number.into(), name)).collect();
    for (number, name) in registers(64) {
        let simm32 = AmodeOffsetPlusKnownOffset { simm32: AmodeOffset::new(0x20), offset: None };
        let based = Amode::ImmReg { base: number, simm32, trap: None };
        operands.push((based.into(), format!("{size} ptr [{name} + 0x20]")));
        if number != RSP {
            let simm32 = AmodeOffset::new(0x1000);
            let indexed =
                Amode::ImmRegRegShift { base: RCX, index: number.into(), scale: Scale::Four, simm32, trap: None };
            operands.push((indexed.into(), format!("{size} ptr [rcx + {name}*4 + 0x1000]")));
        }
    }
    operands
}

struct Disassembler(Capstone);

impl Disassembler {
    fn new() -> Self {
        Self(Capstone::new().x86().mode(ArchMode::Mode64).build().unwrap())
    }

    fn expect(&self, inst: impl Into<Inst<Numbers>>, expected: String) {
        let mut bytes = Vec::new();
        inst.into().encode(&mut bytes);
        let decoded = self.0.disasm_all(&bytes, 0).unwrap();
        let [one] = &decoded[..] else { panic!("{expected} is not one instruction: {bytes:02x?}") };
        assert_eq!(format!("{} {}", one.mnemonic().unwrap(), one.op_str().unwrap()), expected);
        assert_eq!(one.bytes(), bytes, "{expected} has bytes left over");
    }
}

/// Runs `$check` with `$new` bound to the constructor of each form, over each register or memory operand.
macro_rules! each_form {
    ($($form:ident: $text:literal $width:literal),+; |$new:ident, $name:ident, $bits:ident, $rm:pat_param| $check:block) => {$({
        let ($new, $name, $bits) = (inst::$form::<Numbers>::new, $text, $width);
        for $rm in registers_and_memory($bits) $check
    })+};
}

#[test]
fn bit_updates_by_a_register() {
    let disassembler = Disassembler::new();
    each_form!(btsl_mr: "bts" 32, btsq_mr: "bts" 64, btrl_mr: "btr" 32, btrq_mr: "btr" 64, btcl_mr: "btc" 32, btcq_mr: "btc" 64;
    |new, name, bits, (rm, rm_text)| {
        for (index, index_text) in registers(bits) {
            disassembler.expect(new(rm, index), format!("{name} {rm_text}, {index_text}"));
        }
    });
}

#[test]
fn bit_updates_by_a_constant() {
    let disassembler = Disassembler::new();
    each_form!(btsq_mi: "bts" 64, btrq_mi: "btr" 64, btcq_mi: "btc" 64; |new, name, bits, (rm, rm_text)| {
        disassembler.expect(new(rm, 0x2b_u8), format!("{name} {rm_text}, 0x2b"));
    });
}

#[test]
fn double_shifts_by_a_constant() {
    let disassembler = Disassembler::new();
    each_form!(shrdw_mri: "shrd" 16, shrdl_mri: "shrd" 32, shrdq_mri: "shrd" 64; |new, name, bits, (rm, rm_text)| {
        for (fill, fill_text) in registers(bits) {
            disassembler.expect(new(rm, fill, 0xd_u8), format!("{name} {rm_text}, {fill_text}, 0xd"));
        }
    });
}

#[test]
fn double_shifts_by_cl() {
    let disassembler = Disassembler::new();
    each_form!(shrdw_mrc: "shrd" 16, shrdl_mrc: "shrd" 32, shrdq_mrc: "shrd" 64; |new, name, bits, (rm, rm_text)| {
        for (fill, fill_text) in registers(bits) {
            disassembler.expect(new(rm, fill, RCX), format!("{name} {rm_text}, {fill_text}, cl"));
        }
    });
}

#[test]
fn bit_field_extracts() {
    let disassembler = Disassembler::new();
    each_form!(bextrl_rmv: "bextr" 32, bextrq_rmv: "bextr" 64; |new, name, bits, (rm, rm_text)| {
        for (result, result_text) in registers(bits) {
            for (control, control_text) in registers(bits) {
                disassembler.expect(new(result, rm, control), format!("{name} {result_text}, {rm_text}, {control_text}"));
            }
        }
    });
}
