//! A measure of x86-64 code that is fair between compilers with different frames and allocators.

use serde::Serialize;

use crate::Compiled;
use crate::compare::{Comparison, Listing};

const DIVISION: usize = 10;

/// The cost of each side's code.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Costs {
    /// Stock Cranelift's.
    pub stock: usize,
    /// shiftfold's.
    pub shiftfold: usize,
    /// LLVM's.
    pub llvm: usize,
}

impl Costs {
    pub(super) fn new(comparison: &Comparison, llvm: &str) -> Option<Self> {
        let (stock, ours) = (comparison.stock.as_ref()?, comparison.shiftfold.as_ref()?);
        Some(Costs { stock: cost(&stock.disassembly), shiftfold: cost(&ours.disassembly), llvm: cost(llvm) })
    }
}

impl Compiled {
    /// The cost of x86-64 code, as it is counted beside LLVM's.
    pub fn cost(&self) -> usize {
        cost(&Listing::disassembly(self))
    }
}

/// Of a listing in AT&T syntax, in which only instructions are indented.
pub(super) fn cost(listing: &str) -> usize {
    listing.lines().filter(|line| line.starts_with(' ')).map(|line| instruction_cost(line.trim())).sum()
}

fn instruction_cost(instruction: &str) -> usize {
    let (mnemonic, operands) = instruction.split_once(' ').unwrap_or((instruction, ""));
    let plain = mnemonic.strip_prefix('v').unwrap_or(mnemonic);
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| plain.starts_with(prefix));

    let is_frame = starts(&["ret", "zeroupper"])
        || operands.ends_with(", %rsp")
        || ["pushq %rbp", "popq %rbp"].contains(&instruction);
    // A move between the two register files is work, and not the allocator's choice.
    let in_one_file = [0, 2].contains(&operands.matches("mm").count());
    let is_move = ["movb", "movw", "movl", "movq"].contains(&mnemonic) || starts(&["movdq", "movap", "movup"]);
    let in_registers = !operands.contains(['(', '$', ':']) && operands.matches('%').count() == 2;
    if is_frame || (is_move && in_registers && in_one_file) {
        return 0;
    }
    let loads_too = operands.contains("(%rip)") && !starts(&["mov", "pmov", "broadcast", "pbroadcast", "lea"]);
    let divides = ["div", "idiv"].contains(&mnemonic.trim_end_matches(['b', 'w', 'l', 'q']));
    usize::from(loads_too) + if divides { DIVISION } else { 1 }
}
