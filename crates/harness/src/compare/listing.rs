//! A compiler's output as text, made to be laid beside another's.

use std::collections::{BTreeMap, BTreeSet};

use super::report::Listing;
use crate::{Compiled, Target};

impl Listing {
    pub(super) fn new(compiled: &Compiled, target: &Target) -> Self {
        let lines = match x86_lines(compiled, target) {
            Some(lines) => lines,
            None => compiled.disassembly().unwrap_or_default().lines().map(without_comment).collect(),
        };
        Listing {
            clif: compiled.optimized.display().to_string(),
            instructions: lines.iter().filter(|line| line.starts_with(' ')).count(),
            disassembly: lines.into_iter().map(|line| line + "\n").collect(),
            bytes: compiled.bytes.len(),
        }
    }
}

fn without_comment(line: &str) -> String {
    line.split(" ; ").next().unwrap_or(line).to_owned()
}

struct Instruction {
    text: String,
    jumps_to: Option<u64>,
}

/// Follows control flow, since Cranelift's own listing shows constants and jump tables as instructions.
/// Jumps name labels, so that they read the same on both sides when the code between them shrinks.
fn x86_lines(compiled: &Compiled, target: &Target) -> Option<Vec<String>> {
    let capstone = target.stock_isa().to_capstone().ok().filter(|_| target.is_x86_64())?;
    let code = compiled.code();
    let relocs: BTreeMap<u64, _> = code.buffer.relocs().iter().map(|reloc| (reloc.offset.into(), reloc)).collect();
    let mut pending: Vec<u64> = code.bb_starts.iter().map(|&start| start.into()).chain([0]).collect();
    let mut instructions = BTreeMap::new();
    while let Some(at) = pending.pop() {
        if instructions.contains_key(&at) {
            continue;
        }
        let decoded = compiled.bytes.get(at as usize..).and_then(|bytes| capstone.disasm_count(bytes, at, 1).ok());
        let Some(inst) = decoded.as_ref().and_then(|decoded| decoded.first()) else { continue };
        let (mnemonic, operands, end) = (inst.mnemonic()?, inst.op_str()?, at + inst.len() as u64);
        let mut instruction =
            Instruction { text: format!("  {mnemonic} {operands}").trim_end().into(), jumps_to: None };
        if let Some((_, reloc)) = relocs.range(at..end).next() {
            instruction.text += &format!(" ; {}", reloc.target.display(Some(&compiled.optimized.params)));
        } else if mnemonic.starts_with('j')
            && let Ok(destination) = u64::from_str_radix(operands.trim_start_matches("0x"), 16)
        {
            instruction = Instruction { text: format!("  {mnemonic}"), jumps_to: Some(destination) };
            pending.push(destination);
        }
        if !["jmp", "ret", "ud2"].iter().any(|last| mnemonic.starts_with(last)) {
            pending.push(end);
        }
        instructions.insert(at, instruction);
    }

    let destinations: BTreeSet<u64> = instructions.values().filter_map(|instruction| instruction.jumps_to).collect();
    let labels: BTreeMap<u64, usize> = destinations.into_iter().zip(1..).collect();
    let mut lines = Vec::new();
    for (at, Instruction { text, jumps_to }) in instructions {
        lines.extend(labels.get(&at).map(|label| format!("L{label}:")));
        lines.push(jumps_to.map_or(text.clone(), |destination| format!("{text} L{}", labels[&destination])));
    }
    Some(lines)
}
