//! Executes the CLIF, block by block, with a guard for the paths that reach each.
//!
//! A path that goes back waits for the next sweep over the blocks. Those that still wait after the last are left out.

use std::collections::HashMap;

use cranelift_codegen::ir::{
    self, BlockArg, BlockCall, Endianness, Function, Inst, InstructionData, MemFlagsData, Opcode,
};
use cranelift_codegen::traversals::Dfs;
use shiftfold_semantics::Term;
use shiftfold_semantics::clif::{self, Immediate, IntCC, TrapCode, Type, Value};

use crate::abi::{Abi, extend, integer_type};
use crate::behaviour::{Behaviour, merge};
use crate::heap::{Heap, Location};
use crate::{Stop, unsupported};

/// How many times a run is followed back to the start of a loop, where that depends on the input.
pub const TURNS: usize = 2;
/// And how many times in all.
const MAX_TURNS: usize = 16;

/// What the CLIF means.
pub struct Source {
    pub behaviour: Behaviour,
    pub has_loop: bool,
    /// Holds of the runs that go back too often to be followed.
    pub unfinished: Term,
    /// Holds when the promises in its memory flags are kept. Otherwise the code may do anything.
    pub defined: Term,
    /// The bytes of each store that may fault, and when it does. It may then have written a part.
    pub torn: Vec<(Term, Location)>,
}

struct Access {
    guard: Term,
    at: Location,
    bits: u32,
    is_store: bool,
    flags: MemFlagsData,
}

struct Executor<'a> {
    function: &'a Function,
    abi: &'a Abi,
    heap: &'a mut Heap,
    values: HashMap<ir::Value, Value>,
    /// The guard and the arguments of each block that a jump has reached.
    entries: HashMap<ir::Block, (Term, Vec<Term>)>,
    /// The paths that have entered the block at hand, and those of them that are still running.
    entered: Term,
    guard: Term,
    behaviour: Behaviour,
    promises: Vec<Term>,
    accesses: Vec<Access>,
    torn: Vec<(Term, Location)>,
}

pub fn execute(function: &Function, abi: &Abi, heap: &mut Heap) -> Result<Source, Stop> {
    let Some(entry) = function.layout.entry_block() else { return unsupported("the function has no body") };
    let arguments = abi.inputs.iter().map(|input| input.value.term).collect();
    let mut executor = Executor {
        function,
        abi,
        heap,
        values: HashMap::new(),
        entries: HashMap::from([(entry, (Term::bool(true), arguments))]),
        entered: Term::bool(true),
        guard: Term::bool(true),
        behaviour: Behaviour::new(),
        promises: Vec::new(),
        accesses: Vec::new(),
        torn: Vec::new(),
    };
    let post_order: Vec<_> = Dfs::new().post_order_iter(function).collect();
    let (mut has_loop, mut turns) = (false, 0);
    for _ in 0..=MAX_TURNS {
        post_order.iter().rev().try_for_each(|&block| executor.block(block))?;
        has_loop |= !executor.entries.is_empty();
        executor.entries.retain(|_, (guard, _)| guard.as_bool() != Some(false));
        turns += usize::from(executor.entries.values().any(|(guard, _)| guard.as_bool().is_none()));
        if executor.entries.is_empty() || turns > TURNS {
            break;
        }
    }
    let unfinished = Term::any(post_order.iter().filter_map(|block| Some(executor.entries.get(block)?.0)));
    let defined = Term::all(executor.promises.iter().copied().chain(executor.disjointness()));
    Ok(Source { behaviour: executor.behaviour, has_loop, unfinished, defined, torn: executor.torn })
}

/// The first 16 bytes, or all if there are fewer.
pub fn little_endian(bytes: &[u8]) -> Term {
    Term::from_lanes(bytes.iter().take(16).map(|&byte| Term::constant(8, byte.into())))
}

impl Executor<'_> {
    fn block(&mut self, block: ir::Block) -> Result<(), Stop> {
        let Some((guard, arguments)) = self.entries.remove(&block) else { return Ok(()) };
        (self.guard, self.entered) = (guard, guard);
        for (&param, term) in self.function.dfg.block_params(block).iter().zip(arguments) {
            self.define(param, Value { ty: self.type_of(param)?, term });
        }
        self.function.layout.block_insts(block).try_for_each(|inst| self.instruction(inst))
    }

    /// Paths that are not in this block keep the value that they gave it in an earlier sweep.
    fn define(&mut self, name: ir::Value, value: Value) {
        let term = self.values.get(&name).map_or(value.term, |old| self.entered.ite(value.term, old.term));
        self.values.insert(name, Value { term, ..value });
    }

    fn type_of(&self, value: ir::Value) -> Result<Type, Stop> {
        integer_type(self.function.dfg.value_type(value))
    }

    fn value(&self, value: ir::Value) -> Value {
        self.values[&self.function.dfg.resolve_aliases(value)]
    }

    fn instruction(&mut self, inst: Inst) -> Result<(), Stop> {
        let dfg = &self.function.dfg;
        let args: Vec<_> = dfg.inst_args(inst).iter().map(|&arg| self.value(arg)).collect();
        let results = match dfg.insts[inst] {
            InstructionData::Jump { destination, .. } => return self.jump(destination, Term::bool(true)),
            InstructionData::Brif { blocks: [then, otherwise], .. } => {
                self.jump(then, args[0].term.is_nonzero())?;
                return self.jump(otherwise, args[0].term.is_zero());
            }
            InstructionData::BranchTable { table, .. } => {
                let (index, table) = (args[0].term, &dfg.jump_tables[table]);
                for (number, &target) in (0..).zip(table.as_slice()) {
                    self.jump(target, index.equals(index.like(number)))?;
                }
                return self.jump(table.default_block(), index.uge(index.like(table.as_slice().len() as u128)));
            }
            InstructionData::MultiAry { opcode: Opcode::Return, .. } => {
                let results =
                    args.iter().zip(&self.abi.outputs).map(|(&arg, output)| extend(arg, output.extension, 64));
                self.behaviour.add_return(self.guard, results.collect());
                return Ok(());
            }
            InstructionData::StackAddr { stack_slot, offset, .. }
                if self.type_of(dfg.first_result(inst))? == Type::I64 =>
            {
                let offset = self.abi.slots[stack_slot.as_u32() as usize].start + i64::from(offset);
                vec![Value { ty: Type::I64, term: self.abi.stack_pointer + Term::signed(64, offset.into()) }]
            }
            InstructionData::Load { opcode, flags, offset, .. } => {
                let ty = self.type_of(dfg.first_result(inst))?;
                self.access(opcode, ty, dfg.mem_flags[flags], args[0], offset.into(), None)?
            }
            InstructionData::Store { opcode, flags, offset, .. } => {
                self.access(opcode, args[0].ty, dfg.mem_flags[flags], args[1], offset.into(), Some(args[0].term))?
            }
            _ => self.operation(inst, &args)?,
        };
        dfg.inst_results(inst).iter().zip(results).for_each(|(&name, value)| self.define(name, value));
        Ok(())
    }

    fn operation(&mut self, inst: Inst, args: &[Value]) -> Result<Vec<Value>, Stop> {
        let dfg = &self.function.dfg;
        let data = &dfg.insts[inst];
        let immediate = match *data {
            InstructionData::UnaryImm { imm, .. } => Immediate::Bits(Term::signed(64, imm.bits().into())),
            InstructionData::UnaryConst { constant_handle, .. } => {
                Immediate::Bits(little_endian(dfg.constants.get(constant_handle).as_slice()))
            }
            InstructionData::Shuffle { imm, .. } => Immediate::Bits(little_endian(dfg.immediates[imm].as_slice())),
            InstructionData::IntCompare { cond, .. } => {
                Immediate::Cond(IntCC::parse(&cond.to_string()).expect("every comparison is modelled"))
            }
            InstructionData::BinaryImm8 { imm, .. } | InstructionData::TernaryImm8 { imm, .. } => Immediate::Lane(imm),
            InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, flags, .. }
                if dfg.mem_flags[flags].explicit_endianness() == Some(Endianness::Big) =>
            {
                return unsupported("a big-endian `bitcast` is not modelled");
            }
            _ => data.trap_code().map_or(Immediate::None, |code| Immediate::Trap(TrapCode(code.as_raw().get()))),
        };
        let ty = dfg.inst_results(inst).first().map(|&result| self.type_of(result)).transpose()?;
        let outcome = clif::apply(&data.opcode().to_string(), ty, args, immediate).or_else(unsupported)?;
        for (condition, code) in outcome.traps {
            self.behaviour.trap_if(&mut self.guard, condition, code.0);
        }
        Ok(outcome.results)
    }

    fn jump(&mut self, call: BlockCall, condition: Term) -> Result<(), Stop> {
        let pool = &self.function.dfg.value_lists;
        let arguments = call.args(pool).map(|arg| match arg {
            BlockArg::Value(value) => self.value(value).term,
            _ => unreachable!("only `try_call` passes anything else"),
        });
        let (arguments, guard) = (arguments.collect(), self.guard & condition);
        let entry = self.entries.entry(call.block(pool)).or_insert((Term::bool(false), Vec::new()));
        *entry = (entry.0 | guard, merge(guard, arguments, &entry.1));
        Ok(())
    }

    /// A load, or with `stored` a store.
    fn access(
        &mut self,
        opcode: Opcode,
        ty: Type,
        flags: MemFlagsData,
        pointer: Value,
        offset: i64,
        stored: Option<Term>,
    ) -> Result<Vec<Value>, Stop> {
        let access = clif::access(&opcode.to_string(), ty).or_else(unsupported)?;
        let (bits, is_store) = (access.bits, access.is_store);
        if pointer.ty != Type::I64 {
            return unsupported(format!("an address of type {} is not modelled", pointer.ty));
        }
        let address = pointer.term + Term::signed(64, offset.into());
        let at = self.heap.locate(address);
        if at.span(bits).any(|byte| self.heap.has_left_its_slot(byte)) {
            return unsupported("an access lies outside its stack slot");
        }
        let faults = self.heap.faults(at, bits, is_store);
        // Its promises hold wherever it may be moved to.
        let promised = self.guard | Term::bool(flags.can_move() && flags.notrap());
        if flags.aligned() && bits > 8 {
            self.promises.push(promised.implies(address.low((bits / 8).ilog2()).is_zero()));
        }
        self.accesses.push(Access { guard: promised, at, bits, is_store, flags });
        match flags.trap_code() {
            None => self.promises.push(promised.implies(!faults)),
            Some(code) => {
                self.torn.extend(at.span(bits).filter(|_| is_store).map(|at| (self.guard & faults, at)));
                self.behaviour.trap_if(&mut self.guard, faults, code.as_raw().get());
            }
        }
        let in_order = |bytes: Term| match flags.endianness(Endianness::Little) {
            Endianness::Little => bytes,
            Endianness::Big => Term::from_lanes(bytes.lanes(bits / ty.lanes).into_iter().map(Term::bswap)),
        };
        let Some(value) = stored else {
            return Ok(vec![access.loaded(in_order(self.heap.load(&self.behaviour.writes, at, bits)))]);
        };
        self.behaviour.writes.store(self.guard, at, in_order(access.stored(value)));
        Ok(Vec::new())
    }

    /// No store reaches a `readonly` load, or an access to another alias region.
    fn disjointness(&self) -> impl Iterator<Item = Term> {
        let pairs = self.accesses.iter().flat_map(|a| self.accesses.iter().map(move |b| (a, b)));
        pairs
            .filter(|(store, other)| {
                let is_constant = other.flags.readonly() && !other.is_store;
                store.is_store && (is_constant || store.flags.alias_region() != other.flags.alias_region())
            })
            .map(|(store, other)| {
                let (start, other_start) = (self.heap.address(store.at), self.heap.address(other.at));
                let is_within = |offset: Term, bits: u32| offset.ult(offset.like((bits / 8).into()));
                let overlap = is_within(other_start - start, store.bits) | is_within(start - other_start, other.bits);
                !(store.guard & other.guard & overlap)
            })
    }
}
