//! Follows values from their sources, to say which one an address was built on.

use std::collections::{HashMap, HashSet};

use cranelift_codegen::ir::{Block, BlockArg, DataFlowGraph, Inst, InstructionData, LibCall, Opcode, Value, types};

use super::contents::Source;
use super::heap::USER_SPACE;
use super::stepper::address_operand;

/// An address is a pointer and a few offsets.
const MOST_ORIGINS: usize = 6;
/// A smaller value is no pointer, and a smaller mask leaves none.
const LEAST_POINTER: u64 = 1 << 40;

/// The sources that went into a value unscaled.
pub(crate) type Origins = Vec<Source>;

#[derive(Default)]
pub(crate) struct Clues {
    /// Of the last address that was used.
    pub address: Origins,
    /// Of the last two words that were compared, of which just one was a pointer. That one is first.
    pub compared: Option<(Origins, Origins)>,
    /// What was tested against zero.
    pub tested: HashSet<Source>,
}

pub(super) struct Tracer {
    pub clues: Clues,
    frames: Vec<HashMap<Value, Origins>>,
    /// Of the word at each address.
    memory: HashMap<u64, Origins>,
    /// Of the values on their way into a function or out of it.
    passed: Vec<Origins>,
}

impl Tracer {
    pub fn new(params: usize) -> Self {
        let passed = (0..params).map(|index| vec![Source::Param(index)]).collect();
        Tracer { clues: Clues::default(), frames: Vec::new(), memory: HashMap::new(), passed }
    }

    fn of(&self, dfg: &DataFlowGraph, value: Value) -> Origins {
        let known = self.frames.last().and_then(|frame| frame.get(&dfg.resolve_aliases(value)));
        known.filter(|_| dfg.value_type(value) == types::I64).cloned().unwrap_or_default()
    }

    /// Looks at `inst` of the function at index `function`, before it runs.
    pub fn step(&mut self, function: usize, dfg: &DataFlowGraph, inst: Inst, bits: &dyn Fn(Value) -> u64) {
        let (data, args) = (dfg.insts[inst], dfg.inst_args(inst));
        let own = || vec![Source::Inst(function, inst)];
        let origins =
            match (data.opcode(), args) {
                (opcode, _) if opcode.is_call() || opcode.is_return() => {
                    self.passed = args.iter().map(|&arg| self.of(dfg, arg)).collect();
                    if matches!(data, InstructionData::CallIndirect { .. } | InstructionData::TryCallIndirect { .. }) {
                        self.clues.address = self.passed.remove(0);
                    }
                    let returns = dfg.call_signature(inst).map(|signature| &dfg.signatures[signature].returns);
                    returns.and_then(|it| it.first()).filter(|it| it.value_type == types::I64).map_or(vec![], |_| own())
                }
                (opcode, _) if let Some(base) = address_operand(dfg, inst) => {
                    self.clues.address = self.of(dfg, base);
                    let address = bits(base).wrapping_add_signed(data.load_store_offset().unwrap_or(0).into());
                    match opcode {
                        Opcode::Load | Opcode::AtomicLoad if dfg.ctrl_typevar(inst) == types::I64 => {
                            self.memory.entry(address).or_insert_with(own).clone()
                        }
                        _ if opcode.can_load() => vec![],
                        _ => return drop(self.memory.insert(address, self.of(dfg, args[0]))),
                    }
                }
                (Opcode::Iconst, _) => match data {
                    InstructionData::UnaryImm { imm, .. } if USER_SPACE.contains(&(imm.bits() as u64)) => {
                        vec![Source::Constant(imm.bits() as u64)]
                    }
                    _ => vec![],
                },
                (Opcode::StackAddr | Opcode::SymbolValue | Opcode::TlsValue | Opcode::FuncAddr, _) => {
                    vec![Source::Placed]
                }
                (Opcode::Iadd | Opcode::UaddOverflowTrap | Opcode::Bor | Opcode::Bxor, &[a, b]) => {
                    let mut origins = self.of(dfg, a);
                    origins.extend(self.of(dfg, b));
                    origins
                }
                (Opcode::Isub, &[a, b]) if bits(b) < LEAST_POINTER || (bits(b) as i64) < 0 => self.of(dfg, a),
                (Opcode::Band, &[value, mask] | &[mask, value]) if is_constant(dfg, mask) => {
                    if bits(mask) < LEAST_POINTER { vec![] } else { self.of(dfg, value) }
                }
                (Opcode::Select | Opcode::SelectSpectreGuard, &[test, a, b]) => {
                    self.clues.tested.extend(self.of(dfg, test));
                    self.of(dfg, if bits(test) != 0 { a } else { b })
                }
                (Opcode::Brif, &[test]) => return self.clues.tested.extend(self.of(dfg, test)),
                (Opcode::Icmp, &[a, b]) => return self.compare(dfg, a, b, bits),
                _ => vec![],
            };
        let results = dfg.inst_results(inst);
        self.set(results.iter().copied().zip([origins.clone()]));
        if data.exception_table().is_some() {
            self.passed = vec![origins];
        }
    }

    fn compare(&mut self, dfg: &DataFlowGraph, a: Value, b: Value, bits: &dyn Fn(Value) -> u64) {
        for (value, other) in [(a, b), (b, a)] {
            if is_constant(dfg, other) && bits(other) == 0 {
                self.clues.tested.extend(self.of(dfg, value));
            } else if bits(value) >= LEAST_POINTER && bits(value).abs_diff(bits(other)) >= LEAST_POINTER {
                let sides = (self.of(dfg, value), self.of(dfg, other));
                if !sides.0.is_empty() && !sides.1.is_empty() {
                    self.clues.compared = Some(sides);
                }
            }
        }
    }

    /// The branch `inst` goes to `block`.
    pub fn jump(&mut self, dfg: &DataFlowGraph, inst: Inst, block: Block) {
        let edges = dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
        let edge = edges.iter().find(|edge| edge.block(&dfg.value_lists) == block).expect("it goes there");
        let args = edge.args(&dfg.value_lists).map(|arg| match arg {
            BlockArg::Value(value) => self.of(dfg, value),
            BlockArg::TryCallRet(index) => self.passed.get(index as usize).cloned().unwrap_or_default(),
            BlockArg::TryCallExn(_) => vec![],
        });
        let args = Vec::from_iter(args);
        self.set(dfg.block_params(block).iter().copied().zip(args));
    }

    pub fn enter(&mut self, params: &[Value]) {
        self.frames.push(HashMap::new());
        self.receive(params);
    }

    pub fn leave(&mut self) {
        self.frames.pop();
    }

    /// Gives `values` what a call or a return has passed.
    pub fn receive(&mut self, values: &[Value]) {
        self.set(values.iter().copied().zip(self.passed.clone()));
    }

    /// A prologue uses the parameter `param` as an address.
    pub fn reach_through(&mut self, param: Value) {
        self.clues.address = self.frames.last().and_then(|frame| frame.get(&param)).cloned().unwrap_or_default();
    }

    /// A libcall uses its argument of index `arg` as an address.
    pub fn reach_through_argument(&mut self, arg: usize) {
        self.clues.address = self.passed[arg].clone();
    }

    /// A libcall writes `size` bytes at `to`.
    pub fn copy(&mut self, libcall: LibCall, to: u64, from: u64, size: u64) {
        self.reach_through_argument(0);
        for offset in (0..size).step_by(8) {
            let origins = self.memory.get(&from.wrapping_add(offset)).filter(|_| libcall != LibCall::Memset);
            self.memory.insert(to.wrapping_add(offset), origins.cloned().unwrap_or_default());
        }
    }

    fn set(&mut self, values: impl Iterator<Item = (Value, Origins)>) {
        let frame = self.frames.last_mut().expect("a function is running");
        for (value, all) in values {
            let mut distinct = Origins::new();
            for source in all {
                if distinct.len() < MOST_ORIGINS && !distinct.contains(&source) {
                    distinct.push(source);
                }
            }
            frame.insert(value, distinct);
        }
    }
}

fn is_constant(dfg: &DataFlowGraph, value: Value) -> bool {
    dfg.value_def(dfg.resolve_aliases(value)).inst().is_some_and(|inst| dfg.insts[inst].opcode() == Opcode::Iconst)
}
