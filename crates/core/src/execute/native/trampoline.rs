//! Adapts any signature to `fn(callee, slots, calls)`.
//!
//! The slots hold the arguments and then the results. Stock Cranelift compiles the adapter, so
//! that a fault in our rules cannot cancel itself out.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{AbiParam, ArgumentExtension, Function, InstBuilder, MemFlagsData, Signature};
use cranelift_codegen::isa::CallConv;

use crate::compile::Compiler;
use crate::target::Target;

/// Room for one value of any type.
pub(super) type Slot = u128;

const SLOT_BYTES: usize = size_of::<Slot>();
const CACHE_ENTRIES: usize = 10_000;

/// All that decides where arguments and results go.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Abi {
    pub signature: Signature,
    /// Cranelift's `enable_llvm_abi_extensions`, which returns a third integer in a register.
    pub llvm_extensions: bool,
}

/// The machine code of the adapter for `abi`. It needs no relocation.
pub(super) fn code(abi: &Abi) -> Result<Rc<[u8]>, String> {
    thread_local! {
        static CACHE: RefCell<HashMap<Abi, Rc<[u8]>>> = RefCell::default();
    }
    let signature = &abi.signature;
    CACHE.with_borrow_mut(|cache| {
        if let Some(code) = cache.get(abi) {
            return Ok(code.clone());
        }
        let values = signature.params.iter().chain(&signature.returns);
        let mut types = values.map(|param| param.value_type);
        if let Some(ty) = types.find(|ty| !(1..=SLOT_BYTES).contains(&(ty.bytes() as usize))) {
            return Err(format!("a value of type {ty} cannot be passed in or out"));
        }
        // The callee may change the pinned register, so nothing is kept there.
        let settings = format!(
            "opt_level=none enable_verifier=false enable_pinned_reg enable_llvm_abi_extensions={}",
            abi.llvm_extensions
        );
        let target = Target::parse("x86_64", &settings).map_err(|error| error.to_string())?;
        let code: Rc<[u8]> = Compiler::Stock
            .compile(&build(signature), &target)
            .map_err(|error| format!("its signature cannot be called: {error}"))?
            .bytes
            .into();
        if cache.len() == CACHE_ENTRIES {
            cache.clear();
        }
        cache.insert(abi.clone(), code.clone());
        Ok(code)
    })
}

/// Such an argument is passed as an `i64`, which lands in the same register or stack slot and
/// lets us choose the upper bits.
fn has_junk_above(param: &AbiParam) -> bool {
    let ty = param.value_type;
    ty.is_int() && ty.bits() < 64 && param.extension == ArgumentExtension::None
}

fn build(signature: &Signature) -> Function {
    let mut widened = signature.clone();
    for param in widened.params.iter_mut().filter(|p| has_junk_above(p)) {
        param.value_type = I64;
    }

    let mut function = Function::new();
    function.signature = Signature::new(CallConv::SystemV);
    function.signature.params = vec![AbiParam::new(I64); 3];
    let [entry, repeat, done] = [(); 3].map(|()| function.dfg.make_block());
    let [callee, slots, calls] = [(); 3].map(|()| function.dfg.append_block_param(entry, I64));
    let calls_left = function.dfg.append_block_param(repeat, I64);
    let callee_signature = function.import_signature(widened.clone());
    let flags = MemFlagsData::new().with_notrap();
    let mut offsets = (0..).step_by(SLOT_BYTES);

    let mut at = FuncCursor::new(&mut function);
    at.insert_block(entry);
    at.ins().jump(repeat, &[calls.into()]);

    at.insert_block(repeat);
    let args: Vec<_> = (widened.params.iter().zip(&mut offsets))
        .map(|(param, offset): (_, i32)| at.ins().load(param.value_type, flags, slots, offset))
        .collect();
    let call = at.ins().call_indirect(callee_signature, callee, &args);
    let results = at.func.dfg.inst_results(call).to_vec();
    for (result, offset) in results.into_iter().zip(offsets) {
        at.ins().store(flags, result, slots, offset);
    }
    let one = at.ins().iconst(I64, 1);
    let left = at.ins().isub(calls_left, one);
    at.ins().brif(left, repeat, &[left.into()], done, &[]);

    at.insert_block(done);
    at.ins().return_(&[]);
    function
}

/// The slots for a call with `args`.
pub(super) fn pack(signature: &Signature, args: &[DataValue], junk: u64) -> Result<Vec<Slot>, String> {
    let params = &signature.params;
    let fits = |(arg, param): (&DataValue, &AbiParam)| arg.ty().bytes() == param.value_type.bytes();
    if args.len() != params.len() || !args.iter().zip(params).all(fits) {
        return Err(format!("the arguments do not fit {signature}"));
    }
    let mut slots = vec![0; params.len() + signature.returns.len()];
    for (slot, arg) in slots.iter_mut().zip(args) {
        // The adapter reads past the value only where there may be junk.
        let mut bytes = Slot::from(junk).to_le_bytes();
        arg.write_to_slice_le(&mut bytes);
        *slot = Slot::from_le_bytes(bytes);
    }
    Ok(slots)
}

/// The results that a call left in `slots`.
pub(super) fn unpack(signature: &Signature, slots: &[Slot]) -> Vec<DataValue> {
    (signature.returns.iter().zip(&slots[signature.params.len()..]))
        .map(|(result, slot)| DataValue::read_from_slice_le(&slot.to_le_bytes(), result.value_type))
        .collect()
}
