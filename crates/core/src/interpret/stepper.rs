//! The loop around the interpreter's `step`: control flow, fuel and NaNs.

use std::collections::HashMap;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{Block, DataFlowGraph, Function, Inst, InstructionData, Opcode, Type, Value, types};
use cranelift_interpreter::instruction::InstructionContext;
use cranelift_interpreter::state::State;
use cranelift_interpreter::step::{ControlFlow, CraneliftTrap, step};

use super::bits::{from_bits, nan_lanes, to_bits};
use super::calls::Names;
use super::contents::Source;
use super::cycle::CycleFinder;
use super::heap::Heap;
use super::provenance::{Clues, Tracer};
use super::state::{Access, Machine};
use super::{Call, End, Run, corrections};
use crate::execute::scene::ScriptedCall;

/// Machine code has a stack of a few megabytes, so a deeper run could not be compared.
const MAX_CALL_DEPTH: usize = 1000;

/// Where a run goes on.
pub(super) enum Next {
    At(Inst),
    /// The first function has returned these.
    Done(Vec<u128>),
}

pub(super) struct Stepper<'a> {
    pub call: &'a Call<'a>,
    pub machine: Machine<'a>,
    /// The index of the function that is running.
    pub running: usize,
    /// The calls that wait for a result, each with the index of its function.
    pub callers: Vec<(usize, Inst)>,
    pub names: Names,
    pub script: Vec<ScriptedCall>,
    /// How many pointers each source has given.
    pub given: HashMap<Source, u64>,
    pub cycles: CycleFinder,
    pub tracer: Option<Tracer>,
    pub steps: u64,
    pub made_nan: bool,
    opcode: Opcode,
}

impl<'a> Stepper<'a> {
    /// `skew` moves every stack slot and function, to show whether a result depends on where they are.
    pub fn new(call: &'a Call<'a>, skew: u64) -> Self {
        let constants = call.pointers.keys().filter_map(|source| match *source {
            Source::Constant(address) => Some(address),
            _ => None,
        });
        Stepper {
            call,
            machine: Machine::new(Heap::new(call.contents, constants.collect()), skew),
            running: 0,
            callers: Vec::new(),
            names: Names::new(skew),
            script: Vec::new(),
            given: HashMap::new(),
            cycles: CycleFinder::default(),
            tracer: None,
            steps: 0,
            made_nan: false,
            opcode: Opcode::Nop,
        }
    }

    pub fn run(mut self) -> Run {
        let end = self.end();
        self.into_run(end)
    }

    pub fn trace(mut self) -> (Run, Clues) {
        self.tracer = Some(Tracer::new(self.call.args.len()));
        let end = self.end();
        let clues = self.tracer.take().expect("it was set above").clues;
        (self.into_run(end), clues)
    }

    fn end(&mut self) -> End {
        match crate::catch_panic(|| self.execute()) {
            Ok(Ok(results)) => End::Returned(results),
            Ok(Err(end)) => end,
            Err(_) => self.unsupported(),
        }
    }

    fn into_run(self, end: End) -> Run {
        let Stepper { machine, script, steps, made_nan, .. } = self;
        Run { end, heap: machine.heap.into_inner(), script, steps, made_nan, took_address: machine.took_address.get() }
    }

    fn execute(&mut self) -> Result<Vec<u128>, End> {
        let mut next = self.enter(0, self.call.args)?;
        loop {
            let inst = match next {
                Next::At(inst) => inst,
                Next::Done(results) => return Ok(results),
            };
            if self.steps >= self.call.fuel || self.callers.len() > MAX_CALL_DEPTH {
                return Err(End::OutOfFuel);
            }
            self.steps += 1;
            next = self.step(inst)?;
        }
    }

    pub fn function(&self) -> &'a Function {
        self.call.functions[self.running]
    }

    /// Takes the edge from the branch `inst` to `block`.
    pub fn jump(&mut self, inst: Inst, block: Block, args: impl IntoIterator<Item = DataValue>) -> Result<Next, End> {
        let function = self.function();
        self.tracer.iter_mut().for_each(|tracer| tracer.jump(&function.dfg, inst, block));
        let first = self.start(block, args);
        match self.cycles.closes_at(block, (self.callers.len(), self.script.len()), &mut self.machine) {
            true => Err(End::Endless),
            false => Ok(first),
        }
    }

    pub fn start(&mut self, block: Block, args: impl IntoIterator<Item = DataValue>) -> Next {
        let function = self.function();
        self.assign(function.dfg.block_params(block), args);
        Next::At(function.layout.first_inst(block).expect("a block ends in a terminator"))
    }

    /// Gives `inst` its results, and goes on to the instruction after it.
    pub fn finish(&mut self, inst: Inst, results: impl IntoIterator<Item = DataValue>) -> Next {
        let function = self.function();
        let names = function.dfg.inst_results(inst);
        self.assign(names, results);
        if computes_floats(function.dfg.insts[inst].opcode()) {
            self.made_nan |= self.nans_in(names[0]) != 0;
        }
        Next::At(function.layout.next_inst(inst).expect("a block ends in a terminator"))
    }

    pub fn finish_with_bits(&mut self, inst: Inst, results: &[u128]) -> Next {
        let dfg = &self.function().dfg;
        let results = results.iter().zip(dfg.inst_results(inst));
        self.finish(inst, results.map(|(&bits, &name)| from_bits(bits, dfg.value_type(name))))
    }

    fn assign(&mut self, names: &[Value], values: impl IntoIterator<Item = DataValue>) {
        let frame = self.machine.current_frame_mut();
        for (&name, value) in names.iter().zip(values) {
            frame.set(name, value);
        }
    }

    fn step(&mut self, inst: Inst) -> Result<Next, End> {
        let dfg = &self.function().dfg;
        let (data, args) = (dfg.insts[inst], dfg.inst_args(inst));
        self.opcode = data.opcode();
        if let Some(tracer) = &mut self.tracer {
            let frame = self.machine.current_frame();
            tracer.step(self.running, dfg, inst, &|value| to_bits(frame.get(value)) as u64);
        }
        if self.made_nan && reads_float_bits(self.opcode) && args.iter().any(|&arg| self.nans_in(arg) != 0) {
            return Err(super::READS_OPEN_BITS);
        }
        if let Some(next) = self.step_with_names(inst) {
            return next;
        }
        if let Some(address) = address_operand(dfg, inst) {
            self.prepare_access(inst, address);
        }
        if let Some(results) = self.compute(inst) {
            return Ok(self.finish_with_bits(inst, &results?));
        }

        let flow = step(&mut self.machine, WithoutOffset { inst, dfg });
        if let Some(end) = self.machine.stop.take() {
            return Err(end);
        }
        match flow {
            Ok(ControlFlow::Assign(values)) => Ok(self.finish(inst, values)),
            Ok(ControlFlow::Continue) => Ok(self.finish(inst, [])),
            Ok(ControlFlow::ContinueAt(block, args)) => self.jump(inst, block, args),
            Ok(ControlFlow::Return(values)) => self.leave(values.iter().map(to_bits).collect()),
            Ok(ControlFlow::Trap(CraneliftTrap::User(code))) => Err(End::Trapped(code)),
            _ => Err(self.unsupported()),
        }
    }

    fn prepare_access(&mut self, inst: Inst, address: Value) {
        let dfg = &self.function().dfg;
        let offset = dfg.insts[inst].load_store_offset().unwrap_or(0).into();
        let stored = (self.opcode == Opcode::Store).then(|| dfg.inst_args(inst)[0]);
        self.machine.access = Access {
            offset,
            open: stored.filter(|_| self.made_nan).map_or(0, |value| self.nans_in(value)),
            lanes: stored.map(|value| dfg.value_type(value)),
            atomic: dfg.insts[inst].load_store_offset().is_none(),
        };
        if self.opcode.can_load() {
            let address = (self.bits_of(address) as u64).wrapping_add_signed(offset);
            self.provide(Source::Inst(self.running, inst), address);
        }
    }

    /// The results of an instruction that `step` lacks or gets wrong.
    fn compute(&self, inst: Inst) -> Option<Result<Vec<u128>, End>> {
        let dfg = &self.function().dfg;
        let (ty, args) = (dfg.ctrl_typevar(inst), dfg.inst_args(inst));
        let arg = |index: usize| self.bits_of(args[index]);
        let flags = || dfg.insts[inst].memflags_data(dfg).expect("it has flags");
        if let Some(by_sign) = corrections::widening_load(self.opcode) {
            let wide = dfg.value_type(dfg.first_result(inst));
            let bits = self.machine.load(arg(0) as u64, wide.half_width()?, flags());
            return Some(bits.map(|bits| vec![corrections::widen(bits, wide, by_sign)]));
        }
        match self.opcode {
            // `step` gives a scalar where a scalar is cast to a vector, and knows one byte order.
            Opcode::Bitcast => {
                let bytes = self.machine.in_memory_order(arg(0), dfg.value_type(args[0]), flags());
                Some(Ok(vec![self.machine.in_memory_order(bytes, ty, flags())]))
            }
            Opcode::Fcmp if ty == types::F16 || ty == types::F128 => {
                Some(Ok(vec![corrections::compare_floats(dfg.insts[inst].fp_cond_code()?, ty, arg(0), arg(1)).into()]))
            }
            Opcode::SequencePoint => Some(Ok(Vec::new())),
            Opcode::GetFramePointer | Opcode::GetStackPointer | Opcode::GetReturnAddress => {
                Some(Err(super::DEPENDS_ON_ADDRESS))
            }
            opcode => corrections::compute(opcode, ty, arg).map(|computed| computed.map_err(End::Trapped)),
        }
    }

    pub fn bits_of(&self, value: Value) -> u128 {
        to_bits(self.machine.current_frame().get(value))
    }

    pub fn nans_in(&self, value: Value) -> u128 {
        nan_lanes(self.bits_of(value), self.function().dfg.value_type(value))
    }

    fn unsupported(&self) -> End {
        End::Unsupported(format!("this `{}`", self.opcode))
    }
}

/// The operand that is the address, if `inst` is a load, a store or an atomic access.
pub(crate) fn address_operand(dfg: &DataFlowGraph, inst: Inst) -> Option<Value> {
    let (opcode, args) = (dfg.insts[inst].opcode(), dfg.inst_args(inst));
    let address = match () {
        () if opcode.is_call() => None,
        () if opcode.can_load() => args.first(),
        () if opcode.can_store() => args.last(),
        () => None,
    };
    address.copied().filter(|&address| dfg.value_type(address) == types::I64)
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
