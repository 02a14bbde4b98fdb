//! Entering and leaving functions, and the addresses of functions and symbols.

use cranelift_codegen::ir::{
    ArgumentPurpose, BlockArg, ExternalName, Function, GlobalValue, GlobalValueData, Inst, InstructionData, LibCall,
    Opcode, Signature, UserFuncName, Value,
};
use cranelift_interpreter::state::State;

use super::End;
use super::bits::from_bits;
use super::contents::{Pointer, Source};
use super::state::Access;
use super::stepper::{Next, Stepper};
use crate::compat;
use crate::execute::addresses;
use crate::execute::scene::Callee;

/// Made-up addresses of functions start here, below the made-up stack.
const FUNCTIONS: u64 = 0x0f00_0000_0000;
/// Every machine's stack lies above this, so a lower limit is never reached.
const UNDER_ANY_STACK: u64 = 1 << 32;

/// What a call leads to.
#[derive(Clone, PartialEq)]
enum Destination {
    /// By its index.
    Function(usize),
    LibCall(LibCall),
    Outside(Callee),
}

/// The functions whose address a run has taken.
pub(super) struct Names {
    first_address: u64,
    taken: Vec<Destination>,
}

impl Names {
    pub fn new(skew: u64) -> Self {
        Names { first_address: FUNCTIONS + skew % (1 << 32), taken: Vec::new() }
    }

    fn address(&mut self, destination: Destination) -> u64 {
        let index = self.taken.iter().position(|known| *known == destination).unwrap_or_else(|| {
            self.taken.push(destination);
            self.taken.len() - 1
        });
        self.first_address + index as u64
    }

    fn at(&self, address: u64) -> Option<&Destination> {
        self.taken.get(address.wrapping_sub(self.first_address) as usize)
    }
}

impl Stepper<'_> {
    /// Executes `inst`, if it is a call or names a function or a symbol.
    pub(super) fn step_with_names(&mut self, inst: Inst) -> Option<Result<Next, End>> {
        let function = self.function();
        let (dfg, args) = (&function.dfg, function.dfg.inst_args(inst));
        let address = match dfg.insts[inst] {
            InstructionData::Call { func_ref, .. } | InstructionData::TryCall { func_ref, .. } => {
                return Some(self.call(inst, self.resolve(&dfg.ext_funcs[func_ref].name), args));
            }
            InstructionData::CallIndirect { .. } | InstructionData::TryCallIndirect { .. } => {
                return Some(self.follow(args[0]).and_then(|destination| self.call(inst, destination, &args[1..])));
            }
            InstructionData::FuncAddr { func_ref, .. } => self.address_of(self.resolve(&dfg.ext_funcs[func_ref].name)),
            InstructionData::UnaryGlobalValue { global_value, .. } => {
                let GlobalValueData::Symbol { name, offset, .. } = &function.global_values[global_value] else {
                    return None;
                };
                let start = match self.resolve(name) {
                    Destination::Outside(Callee::Named(name)) => addresses::of_symbol(&name),
                    function => self.address_of(function),
                };
                start.wrapping_add_signed(offset.bits())
            }
            _ => return None,
        };
        Some(Ok(self.finish_with_bits(inst, &[address.into()])))
    }

    fn resolve(&self, name: &ExternalName) -> Destination {
        let params = &self.function().params;
        let is_named = |function: &&Function| match (name, &function.name) {
            (ExternalName::TestCase(called), UserFuncName::Testcase(name)) => called == name,
            (ExternalName::User(called), UserFuncName::User(name)) => {
                params.user_named_funcs().get(*called) == Some(name)
            }
            _ => false,
        };
        match (name, self.call.functions.iter().position(is_named)) {
            (_, Some(index)) => Destination::Function(index),
            (ExternalName::LibCall(libcall), _) => Destination::LibCall(*libcall),
            _ => Destination::Outside(Callee::Named(name.display(Some(params)).to_string())),
        }
    }

    fn address_of(&mut self, destination: Destination) -> u64 {
        self.machine.took_address.set(true);
        self.names.address(destination)
    }

    /// Any address that could hold data may instead be a function that is not there.
    fn follow(&mut self, pointer: Value) -> Result<Destination, End> {
        let address = self.bits_of(pointer) as u64;
        let heap = self.machine.heap.get_mut();
        match self.names.at(address) {
            Some(destination) => Ok(destination.clone()),
            None if heap.holds(address, 1) => Ok(Destination::Outside(Callee::At(address))),
            None => {
                heap.missed = true;
                Err(End::Undefined("it calls through a pointer that is no function"))
            }
        }
    }

    fn call(&mut self, inst: Inst, destination: Destination, args: &[Value]) -> Result<Next, End> {
        let dfg = &self.function().dfg;
        let signature = &dfg.signatures[dfg.call_signature(inst).expect("a call has a signature")];
        let is_tail = matches!(dfg.insts[inst].opcode(), Opcode::ReturnCall | Opcode::ReturnCallIndirect);
        let bits = Vec::from_iter(args.iter().map(|&arg| self.bits_of(arg)));
        let results = match destination {
            Destination::Function(index) if !same_types(signature, &self.call.functions[index].signature) => {
                return Err(End::Undefined("it calls a function by the wrong signature"));
            }
            Destination::Function(index) => {
                match is_tail {
                    true => self.drop_frame(),
                    false => self.callers.push((self.running, inst)),
                }
                return self.enter(index, &bits);
            }
            Destination::LibCall(libcall) => self.libcall(libcall, signature, &bits)?,
            Destination::Outside(callee) => self.stand_in(inst, callee, signature, args, is_tail)?,
        };
        if is_tail { self.leave(results) } else { self.resume(inst, &results) }
    }

    pub(super) fn enter(&mut self, index: usize, args: &[u128]) -> Result<Next, End> {
        let function = self.call.functions[index];
        let params = &function.signature.params;
        if params.iter().any(|param| matches!(param.purpose, ArgumentPurpose::StructArgument(_))) {
            return Err(End::Unsupported("struct arguments".into()));
        }
        if !function.dfg.dynamic_types.is_empty() {
            return Err(End::Unsupported("dynamic vectors".into()));
        }
        let entry = function.layout.entry_block().ok_or(End::Undefined("it has no body"))?;
        self.running = index;
        self.machine.push_frame(function);
        self.tracer.iter_mut().for_each(|tracer| tracer.enter(function.dfg.block_params(entry)));
        let first = self.start(entry, params.iter().zip(args).map(|(param, &bits)| from_bits(bits, param.value_type)));
        match compat::stack_limit(function) {
            Some(limit) if self.global(limit, 0)? >= UNDER_ANY_STACK => {
                Err(End::Undefined("it may reach its stack limit"))
            }
            _ => Ok(first),
        }
    }

    /// A link in the chain that leads to the stack limit. It is `wanted`, if it is loaded from fresh memory.
    fn global(&mut self, link: GlobalValue, wanted: u64) -> Result<u64, End> {
        let function = self.function();
        match function.global_values[link] {
            GlobalValueData::VMContext => {
                let context = function.special_param(ArgumentPurpose::VMContext).expect("the verifier asks for one");
                self.tracer.iter_mut().for_each(|tracer| tracer.reach_through(context));
                Ok(self.bits_of(context) as u64)
            }
            GlobalValueData::Load { base, offset, global_type, flags } => {
                let pointer = self.call.contents.pointer(Source::Global(base), Pointer::Valid, 0);
                let address = self.global(base, pointer)?.wrapping_add_signed(offset.into());
                let heap = self.machine.heap.get_mut();
                if heap.is_fresh(address) {
                    heap.plant(address, wanted);
                }
                self.machine.access = Access::default();
                Ok(self.machine.load(address, global_type, function.dfg.mem_flags[flags])? as u64)
            }
            _ => Err(End::Unsupported("this stack limit".into())),
        }
    }

    /// Returns from the running function.
    pub(super) fn leave(&mut self, results: Vec<u128>) -> Result<Next, End> {
        self.drop_frame();
        let Some((caller, inst)) = self.callers.pop() else { return Ok(Next::Done(results)) };
        self.running = caller;
        let names = self.function().dfg.inst_results(inst);
        self.tracer.iter_mut().for_each(|tracer| tracer.receive(names));
        self.resume(inst, &results)
    }

    fn drop_frame(&mut self) {
        self.cycles.leave(self.callers.len());
        self.tracer.iter_mut().for_each(|tracer| tracer.leave());
        self.machine.pop_frame();
    }

    /// Goes on after the call `inst` has returned.
    fn resume(&mut self, inst: Inst, results: &[u128]) -> Result<Next, End> {
        let dfg = &self.function().dfg;
        let Some(table) = dfg.insts[inst].exception_table() else { return Ok(self.finish_with_bits(inst, results)) };
        let edge = dfg.exception_tables[table].normal_return();
        let block = edge.block(&dfg.value_lists);
        let args = edge.args(&dfg.value_lists).zip(dfg.block_params(block)).map(|(arg, &param)| {
            let bits = match arg {
                BlockArg::Value(value) => self.bits_of(value),
                BlockArg::TryCallRet(index) => results[index as usize],
                BlockArg::TryCallExn(_) => unreachable!("the verifier allows these only on the way to a handler"),
            };
            from_bits(bits, dfg.value_type(param))
        });
        self.jump(inst, block, Vec::from_iter(args))
    }
}

fn same_types(a: &Signature, b: &Signature) -> bool {
    let types = |signature: &Signature| {
        let all = signature.params.iter().chain(&signature.returns);
        (signature.params.len(), Vec::from_iter(all.map(|it| it.value_type)))
    };
    types(a) == types(b)
}
