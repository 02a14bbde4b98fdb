//! How long a function's code is, on any back end.

use target_lexicon::Architecture;

use super::Compiled;
use super::instructions::Instruction;

/// The weights are rough cycle counts, which differ little between current processors.
const MULTIPLY: usize = 3;
const DOUBLE_SHIFT: usize = 3;
const DIVIDE: usize = 20;

/// Two measures of a function's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Length {
    /// Every instruction.
    pub instructions: usize,
    /// The same, weighed by the time that each takes. What register allocation and block layout decide is free:
    /// the frame, copies, moves to and from the stack, and plain jumps.
    pub work: usize,
}

impl Length {
    /// Whether this has at least three instructions more than `other`, and more work by two and by a quarter.
    pub fn clearly_exceeds(self, other: Length) -> bool {
        self.instructions >= other.instructions + 3 && self.work >= other.work + 2 && 4 * self.work >= 5 * other.work
    }
}

impl Compiled {
    /// Measures the code.
    pub fn length(&self) -> Length {
        let instructions = self.instructions();
        let weigh = |instruction: &Instruction| match self.architecture() {
            Architecture::X86_64 => x86_work(instruction),
            Architecture::Aarch64(_) => aarch64_work(instruction),
            Architecture::Riscv64(_) => riscv_work(instruction, &self.bytes[instruction.bytes.clone()]),
            Architecture::S390x => s390x_work(instruction),
            _ => pulley_work(instruction),
        };
        Length { instructions: instructions.len(), work: instructions.iter().map(weigh).sum() }
    }
}

impl Instruction {
    fn is(&self, mnemonics: &[&str]) -> bool {
        mnemonics.contains(&&*self.mnemonic)
    }

    fn starts(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| self.mnemonic.starts_with(prefix))
    }

    fn names(&self, registers: &[&str]) -> bool {
        self.operands.split(|c: char| !c.is_alphanumeric()).any(|word| registers.contains(&word))
    }

    /// For the back ends that spell these operations out.
    fn arithmetic(&self) -> usize {
        let has = |parts: &[&str]| parts.iter().any(|part| self.mnemonic.contains(part));
        match () {
            () if has(&["div", "rem", "sqrt"]) => DIVIDE,
            () if has(&["mul", "madd", "msub"]) => MULTIPLY,
            () => 1,
        }
    }
}

fn x86_work(inst: &Instruction) -> usize {
    let on_stack = inst.names(&["rsp", "rbp"]);
    let in_memory = inst.operands.contains('(') && !inst.starts(&["lea"]);
    let moves = inst.is(&["movb", "movw", "movl", "movq"])
        || inst.starts(&["movdq", "movap", "movup", "vmovdq", "vmovap", "vmovup"]);
    // A move between the two register files is no choice of the allocator's.
    let copies = !in_memory && !inst.operands.contains('$') && inst.operands.matches("mm").count() != 1;
    if inst.is(&["retq", "jmp", "ud2"]) || (on_stack && !in_memory) || (moves && (copies || on_stack)) {
        return 0;
    }
    let also_loads = in_memory && !on_stack && !inst.mnemonic.contains("mov");
    usize::from(also_loads) + if inst.starts(&["shld", "shrd"]) { DOUBLE_SHIFT } else { inst.arithmetic() }
}

fn aarch64_work(inst: &Instruction) -> usize {
    let copies = inst.is(&["mov"]) && !inst.operands.contains(['#', '[']);
    if copies || inst.is(&["ret", "b", "udf"]) || inst.names(&["sp", "x29"]) { 0 } else { inst.arithmetic() }
}

fn riscv_work(inst: &Instruction, bytes: &[u8]) -> usize {
    if inst.is(&["mv", "fmv.s", "fmv.d", "ret", "j"]) || inst.names(&["sp"]) {
        return 0;
    }
    // Capstone lacks the vector extension.
    let word = bytes.try_into().map_or(0, u32::from_le_bytes);
    match (word & 0x7f, word >> 12 & 7, word >> 26) {
        // Setting the vector length, and copying a whole register.
        (0x57, 7, _) | (0x57, 3, 0x27) => 0,
        (0x57, 2 | 6, 0x20..0x24) => DIVIDE,
        (0x57, 2 | 6, 0x24..0x30) => MULTIPLY,
        _ => inst.arithmetic(),
    }
}

fn s390x_work(inst: &Instruction) -> usize {
    match () {
        () if inst.is(&["lr", "lgr", "ldr", "ler", "vlr", "br", "j", "jg"]) || inst.names(&["r15"]) => 0,
        () if inst.starts(&["d", "sq", "vfd", "wfd"]) => DIVIDE,
        () if inst.starts(&["m", "vml", "vmh", "vfm", "wfm"]) && !inst.starts(&["mv"]) => MULTIPLY,
        () => 1,
    }
}

fn pulley_work(inst: &Instruction) -> usize {
    let is_frame = inst.starts(&["push_frame", "pop_frame", "stack_"]) || inst.names(&["sp"]);
    if is_frame || inst.is(&["xmov", "fmov", "vmov", "ret", "jump"]) { 0 } else { inst.arithmetic() }
}
