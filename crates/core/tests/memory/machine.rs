//! Runs one block of CLIF in either byte order, and counts the accesses to each byte.

use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_codegen::data_value::DataValue;
use cranelift_codegen::ir::{Endianness, Function, InstructionData, MemFlagsData, Opcode, TrapCode, Type};
use cranelift_interpreter::instruction::DfgInstructionContext;
use cranelift_interpreter::interpreter::InterpreterState;
use cranelift_interpreter::state::State;
use cranelift_interpreter::step::{ControlFlow, CraneliftTrap, step};
use cranelift_interpreter::value::DataValueExt;
use rand::Rng;

/// The pointer that a function gets. It is a multiple of every size.
const POINTER: i64 = 0x1000;

#[derive(Clone)]
pub struct Machine {
    native_order: Endianness,
    /// By distance from the pointer. Any other byte faults.
    bytes: BTreeMap<i64, u8>,
    reads: BTreeMap<i64, u32>,
    writes: BTreeMap<i64, u32>,
}

#[derive(Debug, PartialEq)]
enum End {
    Returned(Vec<DataValue>),
    Trapped(TrapCode),
    /// A `notrap` access faulted, or an `aligned` one was not.
    Undefined,
}

pub struct Run {
    end: End,
    machine: Machine,
}

impl Run {
    pub fn refines(&self, original: &Run) -> Result<(), String> {
        let within = |ours: &BTreeMap<i64, u32>, theirs: &BTreeMap<i64, u32>| {
            ours.iter().all(|(at, count)| theirs.get(at).is_some_and(|most| count <= most))
        };
        let (ours, theirs) = (&self.machine, &original.machine);
        match original.end {
            End::Undefined => Ok(()),
            _ if self.end != original.end => Err(format!("{:?} in the place of {:?}", self.end, original.end)),
            _ if ours.bytes != theirs.bytes => Err("memory differs".into()),
            _ if !within(&ours.writes, &theirs.writes) => Err("a byte is written more often".into()),
            End::Returned(_) if !within(&ours.reads, &theirs.reads) => Err("a byte is read more often".into()),
            _ => Ok(()),
        }
    }
}

impl Machine {
    pub fn new(rng: &mut impl Rng, native_order: Endianness, mapped: Range<i64>) -> Self {
        // Few distinct bytes let comparisons hold.
        let mask = if rng.random_ratio(1, 4) { 1 } else { 0xff };
        let bytes = mapped.map(|at| (at, rng.random::<u8>() & mask)).collect();
        Self { native_order, bytes, reads: BTreeMap::new(), writes: BTreeMap::new() }
    }

    pub fn run(mut self, function: &Function, [x, y]: [i64; 2]) -> Run {
        let (Ok(end) | Err(end)) = self.execute(function, &[POINTER, x, y].map(DataValue::I64));
        Run { end, machine: self }
    }

    fn execute(&mut self, function: &Function, args: &[DataValue]) -> Result<End, End> {
        let (dfg, block) = (&function.dfg, function.layout.entry_block().unwrap());
        let mut state = InterpreterState::default();
        state.push_frame(function);
        state.current_frame_mut().set_all(dfg.block_params(block), args.to_vec());
        for inst in function.layout.block_insts(block) {
            let get = |value| state.current_frame().get(value).clone().into_int_signed().unwrap();
            let results = match dfg.insts[inst] {
                InstructionData::Load { opcode, arg, flags, offset } => {
                    let ty = dfg.value_type(dfg.first_result(inst));
                    let start = get(arg) as i64 + i64::from(offset);
                    let bytes = self.places(start, size(opcode, ty), dfg.mem_flags[flags])?;
                    bytes.iter().for_each(|&at| *self.reads.entry(at).or_default() += 1);
                    let word = bytes.iter().rev().fold(0, |word, at| word << 8 | i128::from(self.bytes[at]));
                    let spare = if opcode.to_string().starts_with('s') { 128 - 8 * bytes.len() } else { 0 };
                    vec![DataValue::from_integer(word << spare >> spare, ty).unwrap()]
                }
                InstructionData::Store { opcode, args: [value, address], flags, offset } => {
                    let start = get(address) as i64 + i64::from(offset);
                    let bytes = self.places(start, size(opcode, dfg.value_type(value)), dfg.mem_flags[flags])?;
                    bytes.iter().for_each(|&at| *self.writes.entry(at).or_default() += 1);
                    self.bytes.extend(bytes.into_iter().zip(get(value).to_le_bytes()));
                    vec![]
                }
                _ => match step(&mut state, DfgInstructionContext::new(inst, dfg)).unwrap() {
                    ControlFlow::Assign(results) => results.to_vec(),
                    ControlFlow::Continue => vec![],
                    ControlFlow::Return(results) => return Ok(End::Returned(results.to_vec())),
                    ControlFlow::Trap(CraneliftTrap::User(code)) => return Ok(End::Trapped(code)),
                    other => panic!("{other:?} in straight-line code"),
                },
            };
            state.current_frame_mut().set_all(dfg.inst_results(inst), results);
        }
        unreachable!("a block ends in a terminator")
    }

    /// The bytes of an access, least significant first.
    fn places(&self, address: i64, size: i64, flags: MemFlagsData) -> Result<Vec<i64>, End> {
        let mut places: Vec<i64> = (address - POINTER..).take(size as usize).collect();
        if flags.aligned() && address % size != 0 {
            return Err(End::Undefined);
        }
        if !places.iter().all(|at| self.bytes.contains_key(at)) {
            return Err(flags.trap_code().map_or(End::Undefined, End::Trapped));
        }
        if flags.endianness(self.native_order) == Endianness::Big {
            places.reverse();
        }
        Ok(places)
    }
}

fn size(opcode: Opcode, ty: Type) -> i64 {
    let bits = opcode.to_string().trim_start_matches(char::is_alphabetic).parse();
    bits.unwrap_or(i64::from(ty.bits())) / 8
}
