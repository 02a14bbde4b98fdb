//! Runs the filetests' run lines on Pulley's interpreter, so that our lowerings for it are executed too.

use std::path::Path;
use std::ptr::NonNull;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{AbiParam, ArgumentExtension, Opcode, Signature};
use pulley_interpreter::interp::{DoneReason, RegType, VRegVal, Val, Vm, XRegVal};
use shiftfold_core::{ClifFunction, Compiler, JUNK, Target, load, parallel_map};

/// Pulley's `Vm` passes nothing on the stack.
const REGISTERS: usize = 15;

fn registers(param: &AbiParam) -> Vec<RegType> {
    match param.value_type {
        ty if ty.is_vector() => vec![RegType::VReg],
        ty => vec![RegType::XReg; ty.bytes().div_ceil(8) as usize],
    }
}

/// Whether it takes and gives only integers, in registers, and calls nothing.
fn is_callable(function: &ClifFunction) -> bool {
    let Signature { params, returns, .. } = &function.ir.signature;
    let is_plain = |it: &AbiParam| it.value_type.lane_type().is_int() && it.extension == ArgumentExtension::None;
    let fits = |list: &Vec<AbiParam>| list.iter().all(is_plain) && list.iter().flat_map(registers).count() <= REGISTERS;
    let mut insts = function.ir.layout.blocks().flat_map(|block| function.ir.layout.block_insts(block));
    let calls =
        insts.any(|inst| matches!(function.ir.dfg.insts[inst].opcode(), op if op.is_call() || op == Opcode::FuncAddr));
    fits(params) && fits(returns) && !calls
}

fn call(code: &[u8], signature: &Signature, args: &[DataValue]) -> Option<Vec<DataValue>> {
    let mut values = Vec::new();
    for (arg, param) in args.iter().zip(&signature.params) {
        let mut bytes = u128::from(JUNK).to_le_bytes();
        arg.write_to_slice_le(&mut bytes);
        let bits = u128::from_le_bytes(bytes);
        values.extend(registers(param).into_iter().zip([0, 64]).map(|(register, low)| match register {
            RegType::VReg => Val::VReg(VRegVal::new_u128(bits)),
            _ => Val::XReg(XRegVal::new_u64((bits >> low) as u64)),
        }));
    }
    let mut vm = Vm::new().unwrap();
    let wanted = Vec::from_iter(signature.returns.iter().flat_map(registers));
    // SAFETY: the code was compiled for this signature, and a run line gives it no memory but its stack.
    let done = unsafe { vm.call(NonNull::from(code).cast(), &values, wanted) };
    let DoneReason::ReturnToHost(mut results) = done else { return None };
    let result = |param: &AbiParam| {
        let parts = results.by_ref().take(registers(param).len()).zip([0, 64]).map(|(part, low)| match part {
            Val::VReg(vector) => vector.get_u128(),
            Val::XReg(word) => u128::from(word.get_u64()) << low,
            Val::FReg(_) => unreachable!("no float is returned"),
        });
        DataValue::read_from_slice_le(&parts.sum::<u128>().to_le_bytes(), param.value_type)
    };
    Some(signature.returns.iter().map(result).collect())
}

#[test]
fn run_lines_hold_on_pulley() {
    let files = load(&[Path::new(env!("CARGO_MANIFEST_DIR")).join("../../filetests")]).unwrap();
    let target = Target::parse("pulley64", "opt_level=speed").unwrap();
    let functions = files.iter().flat_map(|file| file.functions.iter().map(move |function| (file, function)));
    let functions = Vec::from_iter(functions.filter(|(_, it)| !it.runs.is_empty() && is_callable(it)));
    let outcomes = parallel_map(&functions, |(file, function)| {
        let compiled = Compiler::ours().compile(&function.ir, &target).ok()?;
        let wrong = function.runs.iter().filter(|run| {
            !call(&compiled.bytes, &function.ir.signature, &run.args).is_some_and(|it| run.expected.accepts(&it))
        });
        Some((function.ir.name.to_string(), Vec::from_iter(wrong.map(|run| format!("{}:{}", file.name, run.line)))))
    });
    let (ran, wrong): (Vec<_>, Vec<_>) = outcomes.into_iter().flatten().unzip();
    assert_eq!(wrong.concat(), [""; 0]);
    assert!(ran.len() * 2 > functions.len(), "only {} of {} functions ran", ran.len(), functions.len());
    for ours in ["%narrow_rotates", "%wide_logic", "%wide_moves", "%built_for_pulley_mask", "%built_for_pulley_slt"] {
        assert!(ran.iter().any(|name| name == ours), "{ours} did not run");
    }
}
