//! The parameters that are pointers on the face of it, even if only a rare path uses them.

use std::collections::{BTreeSet, HashMap, HashSet};

use cranelift_codegen::ir::{BlockArg, Function, InstructionData, Opcode, Value, ValueDef, types};

use crate::compare::instructions;

/// How many calls deep a pointer is followed.
const MAX_DEPTH: usize = 2;

/// The parameters of `functions[0]` that are the base of an address, there or in a callee.
pub(super) fn evident_pointers(functions: &[&Function]) -> BTreeSet<usize> {
    bases(functions[0], functions, 0)
}

fn bases(function: &Function, functions: &[&Function], depth: usize) -> BTreeSet<usize> {
    let dfg = &function.dfg;
    let mut of_callees = HashMap::new();
    let mut pending: Vec<Value> = Vec::new();
    for inst in instructions(function) {
        let args = dfg.inst_args(inst);
        match dfg.insts[inst] {
            InstructionData::Call { func_ref, .. } if depth < MAX_DEPTH => {
                let params = of_callees.entry(func_ref).or_insert_with(|| {
                    let name = dfg.ext_funcs[func_ref].name.display(Some(&function.params)).to_string();
                    let callee = functions.iter().find(|callee| callee.name.to_string() == name);
                    callee.map(|callee| bases(callee, functions, depth + 1)).unwrap_or_default()
                });
                pending.extend(params.iter().filter_map(|&param| args.get(param)));
            }
            data if data.opcode().can_load() => pending.extend(args.first()),
            data if data.opcode().can_store() => pending.extend(args.last()),
            _ => {}
        }
    }

    let opcode = |value| dfg.value_def(dfg.resolve_aliases(value)).inst().map(|inst| dfg.insts[inst].opcode());
    let is_offset = |value| {
        use Opcode::*;
        matches!(opcode(value), Some(Iconst | Uextend | Sextend | Ishl | Ushr | Imul))
    };
    let incoming = block_arguments(function);
    let (mut seen, mut found) = (HashSet::new(), BTreeSet::new());
    while let Some(value) = pending.pop() {
        let value = dfg.resolve_aliases(value);
        if dfg.value_type(value) != types::I64 || !seen.insert(value) {
            continue;
        }
        match dfg.value_def(value) {
            ValueDef::Param(block, index) if Some(block) == function.layout.entry_block() => _ = found.insert(index),
            ValueDef::Result(inst, _) => match (dfg.insts[inst].opcode(), dfg.inst_args(inst)) {
                (Opcode::Iadd, &[base, offset] | &[offset, base]) if is_offset(offset) => pending.push(base),
                (Opcode::Select, &[_, a, b]) => pending.extend([a, b]),
                _ => {}
            },
            _ => pending.extend(incoming.get(&value).into_iter().flatten()),
        }
    }
    found
}

/// The values that are passed to each block parameter.
pub(super) fn block_arguments(function: &Function) -> HashMap<Value, Vec<Value>> {
    let dfg = &function.dfg;
    let mut incoming: HashMap<Value, Vec<Value>> = HashMap::new();
    for inst in instructions(function) {
        for call in dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables) {
            let params = dfg.block_params(call.block(&dfg.value_lists));
            for (&param, arg) in params.iter().zip(call.args(&dfg.value_lists)) {
                if let BlockArg::Value(arg) = arg {
                    incoming.entry(param).or_default().push(arg);
                }
            }
        }
    }
    incoming
}
