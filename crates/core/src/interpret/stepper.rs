//! The loop around the interpreter's `step`: control flow, calls, fuel and NaNs.

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{
    ArgumentPurpose, Block, DataFlowGraph, Function, Inst, InstructionData, Opcode, Type, Value,
};
use cranelift_interpreter::instruction::InstructionContext;
use cranelift_interpreter::state::State;
use cranelift_interpreter::step::{ControlFlow, CraneliftTrap, step};

use super::bits::{from_bits, nan_lanes, to_bits};
use super::cycle::CycleFinder;
use super::heap::Heap;
use super::stack::Stack;
use super::state::{Access, Machine};
use super::{Call, End, Run, corrections};

/// Machine code has a stack of a few megabytes, so a deeper run could not be compared.
const MAX_CALL_DEPTH: usize = 1000;

pub(super) struct Stepper<'a> {
    call: &'a Call<'a>,
    machine: Machine<'a>,
    /// The call instructions that wait for a result.
    callers: Vec<Inst>,
    steps: u64,
    made_nan: bool,
    opcode: Opcode,
}

impl<'a> Stepper<'a> {
    pub fn new(call: &'a Call<'a>, skew: u64) -> Self {
        Stepper {
            call,
            machine: Machine::new(call.functions, Heap::new(call.contents), skew),
            callers: Vec::new(),
            steps: 0,
            made_nan: false,
            opcode: Opcode::Nop,
        }
    }

    /// Also says whether the run took the address of a stack slot or a function.
    pub fn run(mut self) -> (Run, bool) {
        let end = match crate::catch_panic(|| self.execute()) {
            Ok(Ok(results)) => End::Returned(results),
            Ok(Err(end)) => end,
            Err(_) => self.unsupported(),
        };
        let heap = self.machine.heap.into_inner();
        let run = Run { end, heap, steps: self.steps, made_nan: self.made_nan };
        (run, self.machine.took_address.get())
    }

    fn execute(&mut self) -> Result<Vec<u128>, End> {
        let function = self.call.functions[0];
        let params = function.signature.params.iter();
        let args = params.zip(self.call.args).map(|(param, &bits)| from_bits(bits, param.value_type));
        let mut inst = self.enter(function, args)?;
        let mut cycles = CycleFinder::default();
        loop {
            if self.steps == self.call.fuel || self.callers.len() > MAX_CALL_DEPTH {
                return Err(End::OutOfFuel);
            }
            self.steps += 1;
            inst = match self.step(inst)? {
                ControlFlow::Assign(values) => self.finish(inst, values),
                ControlFlow::Continue => self.finish(inst, []),
                ControlFlow::ContinueAt(block, args) => {
                    let first = self.jump(block, args);
                    if cycles.closes_at(block, self.callers.len(), &mut self.machine) {
                        return Err(End::Endless);
                    }
                    first
                }
                ControlFlow::Call(callee, args) => {
                    self.callers.push(inst);
                    self.enter(callee, args)?
                }
                ControlFlow::ReturnCall(callee, args) => {
                    cycles.leave(self.callers.len());
                    self.machine.pop_frame();
                    self.enter(callee, args)?
                }
                ControlFlow::Return(values) => {
                    cycles.leave(self.callers.len());
                    self.machine.pop_frame();
                    match self.callers.pop() {
                        Some(caller) => self.finish(caller, values),
                        None => return Ok(values.iter().map(to_bits).collect()),
                    }
                }
                ControlFlow::Trap(CraneliftTrap::User(code)) => return Err(End::Trapped(code)),
                ControlFlow::Trap(_) => return Err(self.unsupported()),
            };
        }
    }

    fn enter(&mut self, function: &'a Function, args: impl IntoIterator<Item = DataValue>) -> Result<Inst, End> {
        let mut purposes = function.signature.params.iter().map(|param| param.purpose);
        if purposes.any(|purpose| matches!(purpose, ArgumentPurpose::StructArgument(_))) {
            return Err(End::Unsupported("struct arguments".into()));
        }
        if crate::compat::has_stack_limit(function) {
            return Err(End::Unsupported("stack limits".into()));
        }
        let entry = function.layout.entry_block().ok_or(End::Undefined("it has no body"))?;
        self.machine.push_frame(function);
        Ok(self.jump(entry, args))
    }

    fn jump(&mut self, block: Block, args: impl IntoIterator<Item = DataValue>) -> Inst {
        let function = self.machine.get_current_function();
        self.assign(function.dfg.block_params(block), args);
        function.layout.first_inst(block).expect("a block ends in a terminator")
    }

    /// Gives `inst` its results and returns the instruction after it.
    fn finish(&mut self, inst: Inst, results: impl IntoIterator<Item = DataValue>) -> Inst {
        let function = self.machine.get_current_function();
        let names = function.dfg.inst_results(inst);
        self.assign(names, results);
        if computes_floats(function.dfg.insts[inst].opcode()) {
            self.made_nan |= self.nans_in(names[0]) != 0;
        }
        function.layout.next_inst(inst).expect("a block ends in a terminator")
    }

    fn assign(&mut self, names: &[Value], values: impl IntoIterator<Item = DataValue>) {
        let frame = self.machine.current_frame_mut();
        for (&name, value) in names.iter().zip(values) {
            frame.set(name, value);
        }
    }

    fn step(&mut self, inst: Inst) -> Result<ControlFlow<'a>, End> {
        let dfg = &self.machine.get_current_function().dfg;
        let (data, args, results) = (dfg.insts[inst], dfg.inst_args(inst), dfg.inst_results(inst));
        self.opcode = data.opcode();
        if self.made_nan && reads_float_bits(self.opcode) && args.iter().any(|&arg| self.nans_in(arg) != 0) {
            return Err(super::READS_NAN);
        }
        if self.opcode.can_load() || self.opcode.can_store() {
            let pointers = if self.callers.is_empty() { self.call.loaded_pointers } else { &[] };
            self.machine.access = Access {
                offset: data.load_store_offset().unwrap_or(0).into(),
                open: if self.made_nan && self.opcode == Opcode::Store { self.nans_in(args[0]) } else { 0 },
                pointer: pointers.iter().find(|(load, _)| *load == inst).map(|&(_, pointer)| pointer),
            };
        }

        let typed = |values: Vec<u128>| {
            let values = values.into_iter().zip(results);
            ControlFlow::Assign(values.map(|(bits, &name)| from_bits(bits, dfg.value_type(name))).collect())
        };
        let arg = |index: usize| self.bits_of(args[index]);
        if let Some(address) = atomic_address(self.opcode).map(|index| arg(index) as u64) {
            // Other CPUs fault on it. x86-64 locks the bus, which a virtual machine may hold up for seconds.
            if !Stack::contains(address) && !address.is_multiple_of(dfg.ctrl_typevar(inst).bytes().into()) {
                return Err(End::Undefined("an atomic access is misaligned"));
            }
        }
        if let Some(computed) = corrections::compute(self.opcode, dfg.ctrl_typevar(inst), arg) {
            return computed.map(typed).map_err(End::Trapped);
        }
        if let Some(by_sign) = corrections::widening_load(self.opcode) {
            let flags = data.memflags_data(dfg).expect("a load has flags");
            let bits = self.machine.load(arg(0) as u64, 8, flags)?;
            return Ok(typed(vec![corrections::widen(bits, dfg.value_type(results[0]), by_sign)]));
        }
        match self.opcode {
            Opcode::SequencePoint => return Ok(ControlFlow::Continue),
            Opcode::GetFramePointer | Opcode::GetStackPointer | Opcode::GetReturnAddress => {
                return Err(super::DEPENDS_ON_ADDRESS);
            }
            _ => {}
        }

        let flow = step(&mut self.machine, WithoutOffset { inst, dfg });
        match self.machine.stop.take() {
            Some(end) => Err(end),
            None => flow.map_err(|_| self.unsupported()),
        }
    }

    fn bits_of(&self, value: Value) -> u128 {
        to_bits(self.machine.current_frame().get(value))
    }

    fn nans_in(&self, value: Value) -> u128 {
        nan_lanes(self.bits_of(value), self.machine.get_current_function().dfg.value_type(value))
    }

    fn unsupported(&self) -> End {
        End::Unsupported(format!("this `{}`", self.opcode))
    }
}

/// Which operand is the address, if `opcode` is an atomic access.
fn atomic_address(opcode: Opcode) -> Option<usize> {
    match opcode {
        Opcode::AtomicLoad | Opcode::AtomicRmw | Opcode::AtomicCas => Some(0),
        Opcode::AtomicStore => Some(1),
        _ => None,
    }
}

/// Whether CLIF leaves open which NaN `opcode` gives.
fn computes_floats(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(
        opcode,
        Fadd | Fsub
            | Fmul
            | Fdiv
            | Sqrt
            | Fma
            | Fmin
            | Fmax
            | Ceil
            | Floor
            | Trunc
            | Nearest
            | Fpromote
            | Fdemote
            | FvpromoteLow
            | Fvdemote
    )
}

/// Whether `opcode` can tell one NaN from another.
fn reads_float_bits(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, Bitcast | Fcopysign | Band | Bor | Bxor | Bnot | Bitselect | VhighBits | VanyTrue | VallTrue)
}

/// An instruction with its memory offset taken out. See [`Access::offset`].
struct WithoutOffset<'a> {
    inst: Inst,
    dfg: &'a DataFlowGraph,
}

impl InstructionContext for WithoutOffset<'_> {
    fn data(&self) -> InstructionData {
        let mut data = self.dfg.insts[self.inst];
        if let InstructionData::Load { offset, .. } | InstructionData::Store { offset, .. } = &mut data {
            *offset = 0.into();
        }
        data
    }

    fn args(&self) -> &[Value] {
        self.dfg.inst_args(self.inst)
    }

    fn type_of(&self, value: Value) -> Option<Type> {
        Some(self.dfg.value_type(value))
    }

    fn controlling_type(&self) -> Option<Type> {
        Some(self.dfg.ctrl_typevar(self.inst))
    }
}
