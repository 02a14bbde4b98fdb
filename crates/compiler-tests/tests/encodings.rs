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
            let baseless = Amode::ImmIndexShift { index: number.into(), scale: Scale::Eight, simm32, trap: None };
            operands.push((baseless.into(), format!("{size} ptr [{name}*8 + 0x1000]")));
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

/// Every index, scale and size of displacement, with no base.
fn baseless_addresses() -> Vec<(Amode<u8>, String)> {
    let mut addresses = Vec::new();
    for (index, name) in registers(64).filter(|&(number, _)| number != RSP) {
        for (scale, times) in [(Scale::One, ""), (Scale::Two, "*2"), (Scale::Four, "*4"), (Scale::Eight, "*8")] {
            for (offset, plus) in [(0, ""), (0x40, " + 0x40"), (-0x10, " - 0x10"), (i32::MAX, " + 0x7fffffff")] {
                let simm32 = AmodeOffset::new(offset);
                let address = Amode::ImmIndexShift { index: index.into(), scale, simm32, trap: None };
                addresses.push((address, format!("[{name}{times}{plus}]")));
            }
        }
    }
    addresses
}

#[test]
fn addresses_with_no_base() {
    let disassembler = Disassembler::new();
    for (address, text) in baseless_addresses() {
        for (result, name) in registers(64) {
            disassembler.expect(inst::leaq_rm::new(result, address), format!("lea {name}, {text}"));
        }
        // The two-byte VEX prefix cannot name a high index, and EVEX scales short displacements.
        disassembler.expect(inst::vpaddd_b::new(1, 2, address), format!("vpaddd xmm1, xmm2, xmmword ptr {text}"));
        disassembler.expect(inst::vpabsq_c::new(9, address), format!("vpabsq xmm9, xmmword ptr {text}"));
    }
}

#[test]
fn high_byte_reads() {
    let disassembler = Disassembler::new();
    let needs_rex = |text: &str| registers(64).skip(8).any(|(_, name)| text.contains(&name));
    for (source, byte) in (0..).zip(["ah", "ch", "dh", "bh"]) {
        for (result, name) in registers(32).take(8) {
            disassembler.expect(inst::movzhl_rm::new(result, source), format!("movzx {name}, {byte}"));
        }
        for (operand, text) in registers_and_memory(64).into_iter().filter(|(_, text)| !needs_rex(text)) {
            let GprMem::Mem(address) = operand else { continue };
            let text = text.replace("qword", "byte");
            disassembler.expect(inst::movh_mr::new(address, source), format!("mov {text}, {byte}"));
        }
    }
}

#[test]
fn a_high_byte_read_refuses_registers_that_it_cannot_name() {
    let encodes = |inst: Inst<Numbers>| std::panic::catch_unwind(|| inst.encode(&mut Vec::new())).is_ok();
    assert!(!encodes(inst::movzhl_rm::new(0, RSP).into()));
    assert!(!encodes(inst::movzhl_rm::new(8, RCX).into()));
    let address = Amode::ImmReg { base: 8, simm32: AmodeOffsetPlusKnownOffset::ZERO, trap: None };
    assert!(!encodes(inst::movh_mr::new(address, RCX).into()));
}
