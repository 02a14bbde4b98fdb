//! A compiler's output as text, made to be laid beside another's.

use std::collections::{BTreeMap, BTreeSet};

use super::report::Listing;
use crate::Compiled;

impl Listing {
    pub(super) fn new(compiled: &Compiled) -> Self {
        let disassembly = Self::disassembly(compiled);
        Listing {
            clif: compiled.optimized.display().to_string(),
            instructions: disassembly.lines().filter(|line| line.starts_with(' ')).count(),
            disassembly,
            bytes: compiled.bytes.len(),
        }
    }

    /// Jumps name labels, so that they read the same on both sides when the code between them shrinks.
    pub(super) fn disassembly(compiled: &Compiled) -> String {
        let instructions = compiled.instructions();
        let destinations: BTreeSet<usize> = instructions.iter().filter_map(|it| it.jumps_to).collect();
        let labels: BTreeMap<usize, usize> = destinations.into_iter().zip(1..).collect();
        let mut disassembly = String::new();
        for instruction in &instructions {
            disassembly.extend(labels.get(&instruction.bytes.start).map(|label| format!("L{label}:\n")));
            let mut line = format!("  {} {}", instruction.mnemonic, instruction.operands);
            line.extend(instruction.jumps_to.map(|destination| format!("L{}", labels[&destination])));
            disassembly += line.trim_end();
            disassembly.extend(compiled.reloc_in(instruction).map(|name| format!(" ; {name}")));
            disassembly.push('\n');
        }
        disassembly
    }
}
