//! Completes a parsed function where its text could not be rewritten without knowing types.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::types::{I64, I128};
use cranelift_codegen::ir::{
    ArgumentPurpose, ExternalName, Function, GlobalValue, GlobalValueData, Inst, InstBuilder, InstructionData, Opcode,
    Type, UserFuncName, Value,
};

use super::Respelled;
use crate::interpret::bits::ones;

/// What is left to do for the instruction that gives a value.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// Both its operands are the same value, and one is to be this constant.
    Immediate { bits: i64, is_first: bool },
    /// Its second operand is to be inverted.
    Not,
    /// It is a `symbol_value`, of a global value that may be of any kind.
    Global,
}

impl Respelled {
    /// `function` is what the reader made of `self.text`.
    pub fn finish(&self, function: &mut Function) -> Result<(), String> {
        for &(result, mark) in &self.marks {
            let inst = function.dfg.value_def(result).unwrap_inst();
            let place = function.srcloc(inst);
            let at = &mut FuncCursor::new(function).at_inst(inst).with_srcloc(place);
            match mark {
                Mark::Immediate { bits, is_first } => {
                    let constant = immediate(at, inst, bits);
                    at.func.dfg.inst_args_mut(inst)[usize::from(!is_first)] = constant;
                }
                Mark::Not => {
                    let operand = at.func.dfg.inst_args(inst)[1];
                    at.func.dfg.inst_args_mut(inst)[1] = at.ins().bnot(operand);
                }
                Mark::Global => {
                    let InstructionData::UnaryGlobalValue { global_value, .. } = at.func.dfg.insts[inst] else {
                        unreachable!("it was written as a `symbol_value`")
                    };
                    let (ty, links) = (at.func.dfg.value_type(result), at.func.global_values.len());
                    let value = compute(at, global_value, ty, links)?;
                    if at.func.dfg.value_type(value) != ty {
                        return Err(format!("{global_value} is not of type {ty}"));
                    }
                    at.func.dfg.clear_results(inst);
                    at.func.dfg.change_to_alias(result, value);
                    at.remove_inst();
                }
            }
        }
        self.restore_names(function);
        Ok(())
    }

    fn restore_names(&self, function: &mut Function) {
        if let Some(name) = self.names.get(&function.name.to_string()) {
            function.name = UserFuncName::testcase(name);
        }
        let stencil = &mut function.stencil;
        let symbols = stencil.global_values.values_mut().filter_map(|value| match value {
            GlobalValueData::Symbol { name, .. } => Some(name),
            _ => None,
        });
        for name in stencil.dfg.ext_funcs.values_mut().map(|callee| &mut callee.name).chain(symbols) {
            if let ExternalName::TestCase(plain) = name
                && let Some(original) = self.names.get(&plain.to_string())
            {
                *name = ExternalName::testcase(original);
            }
        }
    }
}

/// An immediate had 64 bits. For an `i128`, arithmetic and comparisons extended its sign, and the rest did not.
fn immediate(at: &mut FuncCursor, inst: Inst, bits: i64) -> Value {
    use Opcode::{Iadd, Icmp, Imul, Isub, Sdiv, Srem};
    let ty = at.func.dfg.ctrl_typevar(inst).lane_type();
    if ty != I128 {
        return at.ins().iconst(ty, bits & ones(ty.bits()) as i64);
    }
    let low = at.ins().iconst(I64, bits);
    match at.func.dfg.insts[inst].opcode() {
        Iadd | Isub | Imul | Sdiv | Srem | Icmp => at.ins().sextend(I128, low),
        _ => at.ins().uextend(I128, low),
    }
}

/// Emits what gives `value`, through at most `links` other global values.
fn compute(at: &mut FuncCursor, value: GlobalValue, pointer: Type, links: usize) -> Result<Value, String> {
    let links = links.checked_sub(1).ok_or_else(|| format!("{value} is defined by itself"))?;
    Ok(match at.func.global_values[value] {
        GlobalValueData::VMContext => {
            let context = at.func.special_param(ArgumentPurpose::VMContext);
            context.ok_or_else(|| format!("{value} is `vmctx`, and no parameter is"))?
        }
        GlobalValueData::Load { base, offset, global_type, flags } => {
            let (base, flags) = (compute(at, base, pointer, links)?, at.func.dfg.mem_flags[flags]);
            at.ins().load(global_type, flags, base, offset)
        }
        GlobalValueData::IAddImm { base, offset, global_type } => {
            let base = compute(at, base, global_type, links)?;
            let offset = at.ins().iconst(global_type, offset.bits() & ones(global_type.bits()) as i64);
            at.ins().iadd(base, offset)
        }
        GlobalValueData::Symbol { tls: true, .. } => at.ins().tls_value(pointer, value),
        GlobalValueData::Symbol { .. } => at.ins().symbol_value(pointer, value),
        // Every back end's vectors have 16 bytes.
        GlobalValueData::DynScaleTargetConst { .. } => at.ins().iconst(pointer, 1),
    })
}
