//! Generated glue between any signature and an array of slots, which hold the arguments and then the results.
//!
//! It is compiled with none of our rules, so that a fault in them cannot cancel itself out.

use std::cell::RefCell;
use std::collections::HashMap;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::types::{I64, I128};
use cranelift_codegen::ir::{
    AbiParam, ArgumentExtension, Block, Endianness, ExtFuncData, ExternalName, Function, GlobalValueData, InstBuilder,
    MemFlagsData, Signature, StackSlotData, StackSlotKind, Value,
};
use cranelift_codegen::isa::CallConv;

use super::{Destination, Unit};
use crate::{Compiled, Compiler, RuleSet, Target};

/// Room for one value of any type. It is little-endian on every machine.
pub(in crate::execute) type Slot = u128;
pub(in crate::execute) const SLOT_BYTES: usize = size_of::<Slot>();

const CACHE_ENTRIES: usize = 10_000;
const HOST: &str = "host";

/// Makes glue for one target.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Adapters {
    /// As on a `target` line.
    target: String,
    /// Those that decide where arguments and results go.
    settings: String,
    by_stock: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Direction {
    In,
    Out,
}

impl Adapters {
    /// Glue for code like `sample`. It uses no instruction of the features that are `lacking`.
    pub fn new(sample: &Compiled, lacking: &[&str]) -> Self {
        let target = &sample.target;
        // On AArch64, a fix of ours changes where an argument goes.
        let by_stock = sample.by_stock || target.stock_isa().name() != "aarch64";
        let extensions = target.stock_isa().flags().enable_llvm_abi_extensions();
        let settings = format!("{} enable_llvm_abi_extensions={extensions}", glue_settings(target.stock_isa().name()));
        let words = if target.is_x86_64() { "x86_64".into() } else { target.to_string() };
        // That one only lets vectors of f16 be passed.
        let lacking = lacking.iter().filter(|&&flag| flag != "has_zvfh");
        Adapters { target: lacking.fold(words, |words, flag| format!("{words} {flag}=false")), settings, by_stock }
    }

    /// `fn(callee, slots, calls, restore)`, which calls `callee` that many times.
    ///
    /// Before each call it stores each value of `restore` at its address. That is a list of such pairs, or null. An
    /// address of 0 ends it.
    pub fn trampoline(&self, signature: &Signature) -> Result<Unit, String> {
        self.cached(Direction::In, signature).map_err(|cause| format!("its signature cannot be called: {cause}"))
    }

    /// A function with `signature`, which calls `host(import, slots)`.
    pub fn stub(&self, signature: &Signature, import: usize) -> Result<Unit, String> {
        let mut unit = self.cached(Direction::Out, signature).map_err(|cause| format!("no stand-in fits: {cause}"))?;
        // The number is a relocation, so that one stub serves for all.
        let numbers = unit.references.iter_mut().filter(|it| matches!(it.to, Destination::Address(_)));
        numbers.for_each(|it| it.to = Destination::Address(import as u64));
        Ok(unit)
    }

    fn cached(&self, direction: Direction, signature: &Signature) -> Result<Unit, String> {
        type Cache = HashMap<(Adapters, Direction, Signature), Result<Unit, String>>;
        thread_local!(static CACHE: RefCell<Cache> = RefCell::default());
        CACHE.with_borrow_mut(|cache| {
            if cache.len() == CACHE_ENTRIES {
                cache.clear();
            }
            let key = (self.clone(), direction, signature.clone());
            cache.entry(key).or_insert_with(|| self.compile(direction, signature)).clone()
        })
    }

    fn compile(&self, direction: Direction, signature: &Signature) -> Result<Unit, String> {
        let mut types = signature.params.iter().chain(&signature.returns).map(|param| param.value_type);
        if let Some(ty) = types.find(|ty| !(1..=SLOT_BYTES).contains(&(ty.bytes() as usize))) {
            return Err(format!("a value of type {ty} cannot be passed in or out"));
        }
        let target = Target::parse(&self.target, &self.settings).map_err(|error| error.to_string())?;
        let function = match direction {
            Direction::In => trampoline(signature),
            Direction::Out => stub(signature, target.is_pulley()),
        };
        let compiler = if self.by_stock { Compiler::Stock } else { Compiler::Shiftfold(RuleSet::those(|_| false)) };
        let compiled = compiler.compile(&function, &target).map_err(|error| error.to_string())?;
        let host = ExternalName::testcase(HOST);
        Unit::new(&compiled, |name| if *name == host { Destination::Host } else { Destination::Address(0) })
    }
}

/// How to compile code that calls generated code, on the back end of that name.
pub(in crate::execute) fn glue_settings(back_end: &str) -> &'static str {
    match back_end {
        // The callee may change the pinned register, so nothing is kept there.
        "x64" | "aarch64" => "opt_level=none enable_verifier=false enable_pinned_reg",
        _ => "opt_level=none enable_verifier=false",
    }
}

/// Such an argument is passed as an `i64`, which lands in the same register or stack slot and
/// lets us choose the upper bits.
fn has_junk_above(param: &AbiParam) -> bool {
    let ty = param.value_type;
    ty.is_int() && ty.bits() < 64 && param.extension == ArgumentExtension::None
}

fn words(count: usize) -> Signature {
    Signature { params: vec![AbiParam::new(I64); count], ..Signature::new(CallConv::SystemV) }
}

fn block<const N: usize>(function: &mut Function) -> (Block, [Value; N]) {
    let block = function.dfg.make_block();
    (block, [(); N].map(|()| function.dfg.append_block_param(block, I64)))
}

fn in_slot() -> MemFlagsData {
    MemFlagsData::new().with_notrap().with_endianness(Endianness::Little)
}

fn load_all(at: &mut FuncCursor, params: &[AbiParam], slots: Value, first: usize) -> Vec<Value> {
    let load = |(param, slot): (&AbiParam, usize)| at.ins().load(param.value_type, in_slot(), slots, offset_of(slot));
    params.iter().zip(first..).map(load).collect()
}

fn store_all(at: &mut FuncCursor, values: Vec<Value>, slots: Value, first: usize) {
    for (value, slot) in values.into_iter().zip(first..) {
        // On Pulley, stock ignores the offset of an `i128` store.
        let is_wide = at.func.dfg.value_type(value) == I128;
        let parts = if is_wide { <[Value; 2]>::from(at.ins().isplit(value)).to_vec() } else { vec![value] };
        for (part, offset) in parts.into_iter().zip([0, 8]) {
            at.ins().store(in_slot(), part, slots, offset_of(slot) + offset);
        }
    }
}

fn offset_of(slot: usize) -> i32 {
    (slot * SLOT_BYTES) as i32
}

fn trampoline(signature: &Signature) -> Function {
    let mut widened = signature.clone();
    for param in widened.params.iter_mut().filter(|p| has_junk_above(p)) {
        param.value_type = I64;
    }
    let mut function = Function::new();
    function.signature = words(4);
    let (entry, [callee, slots, calls, restore]) = block(&mut function);
    let (repeat, [calls_left]) = block(&mut function);
    let (put_back, [pair]) = block(&mut function);
    let [(call, []), (done, [])] = [(); 2].map(|()| block(&mut function));
    let callee_signature = function.import_signature(widened.clone());

    let at = &mut FuncCursor::new(&mut function);
    at.insert_block(entry);
    at.ins().jump(repeat, &[calls.into()]);

    at.insert_block(repeat);
    at.ins().brif(restore, put_back, &[restore.into()], call, &[]);

    at.insert_block(put_back);
    let [address, value, more] = [0, 8, 16].map(|offset| at.ins().load(I64, in_slot(), pair, offset));
    at.ins().store(in_slot(), value, address, 0);
    let step = at.ins().iconst(I64, 16);
    let next = at.ins().iadd(pair, step);
    at.ins().brif(more, put_back, &[next.into()], call, &[]);

    at.insert_block(call);
    let args = load_all(at, &widened.params, slots, 0);
    let inst = at.ins().call_indirect(callee_signature, callee, &args);
    store_all(at, at.func.dfg.inst_results(inst).to_vec(), slots, args.len());
    let one = at.ins().iconst(I64, 1);
    let left = at.ins().isub(calls_left, one);
    at.ins().brif(left, repeat, &[left.into()], done, &[]);

    at.insert_block(done);
    at.ins().return_(&[]);
    function
}

fn stub(signature: &Signature, colocated: bool) -> Function {
    let mut function = Function::new();
    function.signature = signature.clone();
    let entry = function.dfg.make_block();
    let args = Vec::from_iter(signature.params.iter().map(|it| function.dfg.append_block_param(entry, it.value_type)));
    let size = offset_of(signature.params.len() + signature.returns.len() + 1) as u32;
    let room = function.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, size, 3));
    let (name, offset) = (ExternalName::testcase("import"), 0.into());
    let import = function.create_global_value(GlobalValueData::Symbol { name, offset, colocated: false, tls: false });
    let (name, host_signature) = (ExternalName::testcase(HOST), function.import_signature(words(2)));
    let host = function.import_function(ExtFuncData { name, signature: host_signature, colocated, patchable: false });

    let at = &mut FuncCursor::new(&mut function);
    at.insert_block(entry);
    let slots = at.ins().stack_addr(I64, room, 0);
    store_all(at, args, slots, 0);
    let import = at.ins().symbol_value(I64, import);
    at.ins().call(host, &[import, slots]);
    let results = load_all(at, &signature.returns, slots, signature.params.len());
    at.ins().return_(&results);
    function
}

/// The slots for a call with `args`.
pub(in crate::execute) fn pack(signature: &Signature, args: &[DataValue], junk: u64) -> Result<Vec<Slot>, String> {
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
pub(in crate::execute) fn unpack(signature: &Signature, slots: &[Slot]) -> Vec<DataValue> {
    (signature.returns.iter().zip(&slots[signature.params.len()..]))
        .map(|(result, slot)| DataValue::read_from_slice_le(&slot.to_le_bytes(), result.value_type))
        .collect()
}

pub(in crate::execute) fn to_bytes(slots: &[Slot]) -> Vec<u8> {
    slots.iter().flat_map(|slot| slot.to_le_bytes()).collect()
}

pub(in crate::execute) fn from_bytes(bytes: &[u8]) -> Vec<Slot> {
    bytes.as_chunks().0.iter().map(|&slot| Slot::from_le_bytes(slot)).collect()
}
