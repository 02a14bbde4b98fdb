//! A function's machine instructions, without the constants and jump tables that lie among them.

use std::collections::BTreeMap;

use pulley_interpreter::decode::Decoder;
use pulley_interpreter::disas::Disassembler;
use target_lexicon::Architecture;

use super::Compiled;

pub(crate) struct Instruction {
    pub bytes: std::ops::Range<usize>,
    /// `.byte` if the disassembler does not know the instruction.
    pub mnemonic: String,
    /// Without the destination of a jump.
    pub operands: String,
    pub jumps_to: Option<usize>,
}

impl Compiled {
    pub(crate) fn architecture(&self) -> Architecture {
        self.target.stock_isa().triple().architecture
    }

    /// In order of address. Data is told from code by following control flow.
    pub(crate) fn instructions(&self) -> Vec<Instruction> {
        let Ok(capstone) = self.target.stock_isa().to_capstone() else { return pulley_instructions(&self.bytes) };
        let architecture = self.architecture();
        // A block that was emptied may start where the constants do, so the starts serve only where no jump shows the way.
        let dfg = &self.optimized.dfg;
        let has_tables = !dfg.jump_tables.is_empty() || !dfg.exception_tables.is_empty();
        let starts = self.code.bb_starts.iter().filter(|_| has_tables);
        let mut pending: Vec<usize> = starts.map(|&start| start as usize).chain([0]).collect();
        let mut instructions = BTreeMap::new();
        while let Some(at) = pending.pop() {
            let Some(rest) = self.bytes.get(at..).filter(|_| !instructions.contains_key(&at)) else { continue };
            let decoded = capstone.disasm_count(rest, at as u64, 1).ok();
            let Some(inst) = decoded.as_ref().and_then(|decoded| decoded.first()) else { continue };
            let length = match architecture {
                // The first two bits give the length, even of an instruction that Capstone lacks.
                Architecture::S390x => [2, 4, 4, 6][usize::from(rest[0] >> 6)].min(rest.len()),
                _ => inst.len(),
            };
            let (mnemonic, operands) = (inst.mnemonic().unwrap_or_default(), inst.op_str().unwrap_or_default());
            let mut instruction = Instruction {
                bytes: at..at + length,
                mnemonic: mnemonic.into(),
                operands: operands.into(),
                jumps_to: None,
            };
            if self.reloc_in(&instruction).is_none() {
                instruction.find_destination(architecture);
            }
            pending.extend(instruction.jumps_to);
            let is_trap = architecture != Architecture::X86_64 && rest[..length].iter().all(|&byte| byte == 0);
            if !is_trap && instruction.falls_through(architecture) {
                pending.push(at + length);
            }
            instructions.insert(at, instruction);
        }
        instructions.into_values().collect()
    }

    /// The name that `instruction` refers to.
    pub(crate) fn reloc_in(&self, instruction: &Instruction) -> Option<String> {
        let relocs = self.code.buffer.relocs();
        let first = relocs.partition_point(|reloc| (reloc.offset as usize) < instruction.bytes.start);
        let reloc = relocs.get(first).filter(|reloc| instruction.bytes.contains(&(reloc.offset as usize)))?;
        Some(reloc.target.display(Some(&self.optimized.params)))
    }
}

impl Instruction {
    fn find_destination(&mut self, architecture: Architecture) {
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| self.mnemonic.starts_with(prefix));
        let (jumps, origin) = match architecture {
            Architecture::Aarch64(_) => (self.mnemonic == "b" || starts(&["b.", "cbz", "cbnz", "tbz", "tbnz"]), 0),
            Architecture::Riscv64(_) => {
                (["j", "c.j"].contains(&&*self.mnemonic) || starts(&["b", "c.b"]), self.bytes.start)
            }
            Architecture::S390x => (starts(&["j", "brc"]) || self.mnemonic == "bras", 0),
            _ => (starts(&["j"]), 0),
        };
        let last = self.operands.rfind(' ').map_or(0, |space| space + 1);
        let destination = number(&self.operands[last..]).and_then(|distance| origin.checked_add_signed(distance));
        // s390x traps by a jump into the middle of the jump.
        let inside = |to: usize| to > self.bytes.start && to < self.bytes.end;
        self.jumps_to = destination.filter(|&to| jumps && !inside(to));
        if self.jumps_to.is_some() {
            self.operands.truncate(last);
        }
    }

    fn falls_through(&self, architecture: Architecture) -> bool {
        let last: &[&str] = match architecture {
            Architecture::Aarch64(_) => &["b", "br", "ret", "retaa", "retab", "udf"],
            Architecture::Riscv64(_) if self.mnemonic == "jalr" => return !self.operands.starts_with("zero"),
            Architecture::Riscv64(_) => &["j", "jr", "ret", "c.j", "c.jr"],
            Architecture::S390x => &["j", "jg", "br", "bras"],
            _ => &["jmp", "jmpq", "retq", "ud2"],
        };
        !last.contains(&&*self.mnemonic)
    }
}

fn number(text: &str) -> Option<isize> {
    let text = text.trim_start_matches('#');
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let size = digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| isize::from_str_radix(hex, 16));
    size.ok().map(|size| sign * size)
}

/// Pulley keeps constants and jump tables inside its instructions.
fn pulley_instructions(bytecode: &[u8]) -> Vec<Instruction> {
    let mut disassembler = Disassembler::new(bytecode);
    disassembler.hexdump(false).br_tables(false);
    Decoder::decode_all(&mut disassembler).expect("Cranelift writes valid bytecode");
    let mut instructions: Vec<Instruction> = Vec::new();
    for (offset, text) in disassembler.disas().lines().filter_map(|line| line.split_once(": ")) {
        let (text, target) = text.split_once("// target = ").unwrap_or((text, ""));
        let (mnemonic, operands) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let Some(at) = usize::from_str_radix(offset.trim(), 16).ok().filter(|_| !mnemonic.is_empty()) else { continue };
        let jumps_to = number(target).filter(|_| !mnemonic.starts_with("call")).map(|to| to as usize);
        let kept = if jumps_to.is_some() { operands.rfind(' ').map_or(0, |space| space + 1) } else { operands.len() };
        if let Some(previous) = instructions.last_mut() {
            previous.bytes.end = at;
        }
        let (mnemonic, operands) = (mnemonic.into(), operands[..kept].into());
        instructions.push(Instruction { bytes: at..bytecode.len(), mnemonic, operands, jumps_to });
    }
    instructions
}
