//! The parameters, loads and results that are pointers on the face of it, even if only a rare path uses them.

use std::collections::{HashMap, HashSet};

use cranelift_codegen::ir::{
    ArgumentPurpose, BlockArg, Function, GlobalValueData, InstructionData, Opcode, Value, ValueDef, types,
};

use crate::compare::instructions;
use crate::interpret::address_operand;
use crate::interpret::contents::{Pointer, Pointers, Source};

/// How many calls deep a pointer is followed.
const MAX_DEPTH: usize = 2;

/// What is the base of an address, in `functions[0]` or in a callee.
pub(super) fn evident_pointers(functions: &[&Function]) -> Pointers {
    let mut found = Pointers::new();
    let params = bases(functions, 0, 0, &mut found);
    found.extend(params.into_iter().map(|param| (Source::Param(param), Pointer::Valid)));
    found
}

/// Gives the parameters of `functions[index]` that are bases, and adds its loads and calls that give one to `found`.
fn bases(functions: &[&Function], index: usize, depth: usize, found: &mut Pointers) -> Vec<usize> {
    let function = functions[index];
    let dfg = &function.dfg;
    let mut of_callees = HashMap::new();
    let limit = crate::stack_limit(function).map(|limit| &function.global_values[limit]);
    let context = function.special_param(ArgumentPurpose::VMContext);
    let mut pending = Vec::from_iter(context.filter(|_| matches!(limit, Some(GlobalValueData::Load { .. }))));
    for inst in instructions(function) {
        let args = dfg.inst_args(inst);
        match dfg.insts[inst] {
            InstructionData::Call { func_ref, .. } if depth < MAX_DEPTH => {
                let params = of_callees.entry(func_ref).or_insert_with(|| {
                    let name = dfg.ext_funcs[func_ref].name.display(Some(&function.params)).to_string();
                    let callee = functions.iter().position(|callee| callee.name.to_string() == name);
                    callee.map(|callee| bases(functions, callee, depth + 1, found)).unwrap_or_default()
                });
                pending.extend(params.iter().filter_map(|&param| args.get(param)));
            }
            InstructionData::CallIndirect { .. } => pending.push(args[0]),
            _ => pending.extend(address_operand(dfg, inst)),
        }
    }

    let data = |value| dfg.value_def(dfg.resolve_aliases(value)).inst().map(|inst| dfg.insts[inst]);
    let constant = |value| match data(value) {
        Some(InstructionData::UnaryImm { imm, .. }) => Some(imm.bits()),
        _ => None,
    };
    let is_offset = |value| {
        use Opcode::*;
        constant(value).is_some_and(|it| i32::try_from(it).is_ok())
            || data(value).is_some_and(|it| matches!(it.opcode(), Uextend | Sextend | Ishl | Ushr | Imul))
    };
    let aligns = |mask| constant(mask).is_some_and(|mask| mask < 0);
    let incoming = block_arguments(function);
    let (mut seen, mut params) = (HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        let value = dfg.resolve_aliases(value);
        if dfg.value_type(value) != types::I64 || !seen.insert(value) {
            continue;
        }
        match dfg.value_def(value) {
            ValueDef::Param(block, param) if Some(block) == function.layout.entry_block() => params.push(param),
            ValueDef::Result(inst, result) => match (dfg.insts[inst].opcode(), dfg.inst_args(inst)) {
                (Opcode::Iadd, &[base, offset] | &[offset, base]) if is_offset(offset) => pending.push(base),
                (Opcode::Band, &[base, mask]) if aligns(mask) => pending.push(base),
                (Opcode::Select | Opcode::SelectSpectreGuard, &[_, a, b]) => pending.extend([a, b]),
                (Opcode::Load | Opcode::Call | Opcode::CallIndirect, _) if result == 0 => {
                    found.insert(Source::Inst(index, inst), Pointer::Valid);
                }
                _ => {}
            },
            _ => pending.extend(incoming.get(&value).into_iter().flatten()),
        }
    }
    params
}

/// The values that are passed to each block parameter.
fn block_arguments(function: &Function) -> HashMap<Value, Vec<Value>> {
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
