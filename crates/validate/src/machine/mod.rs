//! Decodes and executes the machine code. Paths merge where they meet.

mod bus;
mod state;

use std::collections::{BTreeMap, HashMap};

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Register};
use shiftfold_core::Compiled;
use shiftfold_semantics::Term;
use shiftfold_semantics::clif::Value;
use shiftfold_semantics::x86::Flow;

use crate::abi::{Abi, WORD, extend};
use crate::behaviour::Behaviour;
use crate::heap::Heap;
use crate::oracle::Oracle;
use crate::{Stop, unsupported};
use bus::Bus;
use state::{Area, State};

/// The most entries that a table of constants or of jumps may have.
const MAX_TABLE: usize = 512;
/// The most times that the code of a loop is followed backward.
const MAX_SWEEPS: usize = 64;

/// What the code does.
pub struct Machine {
    pub behaviour: Behaviour,
    /// What correct code never does, each with the condition under which this code does it.
    pub faults: Vec<(Term, String)>,
}

struct Executor<'a, 'b> {
    bytes: &'a [u8],
    /// The trap code of each instruction that has one, by offset.
    trap_sites: HashMap<u64, u8>,
    abi: &'a Abi,
    entry: &'a State,
    heap: &'a mut Heap,
    oracle: &'a mut Oracle<'b>,
    waiting: BTreeMap<u64, State>,
    /// If there are loops, the paths that have jumped back. They wait until the others have ended.
    turned: Option<BTreeMap<u64, State>>,
    inst: Instruction,
    machine: Machine,
}

/// For a function with loops, `covered` holds of the runs to follow.
pub fn execute(
    compiled: &Compiled,
    abi: &Abi,
    covered: Option<Term>,
    heap: &mut Heap,
    oracle: &mut Oracle,
) -> Result<Machine, Stop> {
    let entry = State::new(abi);
    let traps = compiled.code().buffer.traps().iter();
    let mut executor = Executor {
        bytes: &compiled.bytes,
        trap_sites: traps.map(|trap| (trap.offset.into(), trap.code.as_raw().get())).collect(),
        abi,
        entry: &entry,
        heap,
        oracle,
        waiting: BTreeMap::from([(0, entry.clone())]),
        turned: covered.map(|_| BTreeMap::new()),
        inst: Instruction::new(),
        machine: Machine { behaviour: Behaviour::new(), faults: Vec::new() },
    };
    for _ in 0..MAX_SWEEPS {
        // The lowest address first, so that forward paths have all arrived before their join runs.
        while let Some((offset, state)) = executor.waiting.pop_first() {
            executor.step(offset, state)?;
        }
        for (offset, state) in executor.turned.as_mut().map(std::mem::take).unwrap_or_default() {
            let runs_on = Term::all(covered.into_iter().chain([state.guard]));
            if executor.oracle.find_in(runs_on, executor.heap)?.is_some() {
                executor.waiting.insert(offset, State { depth: 0, ..state });
            }
        }
        if executor.waiting.is_empty() {
            return Ok(executor.machine);
        }
    }
    Err(Stop::Undecided("the code may go on after the CLIF has ended".into()))
}

impl Executor<'_, '_> {
    fn step(&mut self, offset: u64, mut state: State) -> Result<(), Stop> {
        state.depth += 1;
        if state.depth > self.bytes.len() {
            return unsupported("the machine code has a loop");
        }
        let inst = Decoder::with_ip(64, &self.bytes[offset as usize..], offset, DecoderOptions::NONE).decode();
        self.inst = inst;
        if inst.is_invalid() {
            self.fault(state.guard, "is not an instruction");
            return Ok(());
        }
        let stack_pointer = state.register(Register::RSP);
        let State { guard, cpu, private, .. } = &mut state;
        let mut bus = Bus { executor: self, guard, private, stack_pointer, stop: None };
        let step = cpu.step(&inst, &mut bus);
        bus.stop.map_or(Ok(()), Err)?;
        let Ok(step) = step else {
            return unsupported(format!("the instruction {} is not modelled", self.describe()));
        };
        self.fault(state.guard & step.misaligned, "needs an aligned address");
        self.trap_if(&mut state.guard, step.divide_error, "raises a divide error");
        match step.flow {
            Flow::Next => self.go(inst.next_ip(), Term::bool(true), &state),
            Flow::Branch(taken, target) => {
                self.go(target, taken, &state);
                self.go(inst.next_ip(), !taken, &state);
            }
            Flow::Jump(address) => {
                let offset = address - state.cpu.code_base;
                for target in self.offsets(offset, state.guard)? {
                    self.go(target, offset.equals(offset.like(target.into())), &state);
                }
            }
            Flow::Return(address) => self.leave(address, &state),
            Flow::Trap => self.trap_if(&mut state.guard, Term::bool(true), "traps"),
        }
        Ok(())
    }

    fn go(&mut self, offset: u64, condition: Term, state: &State) {
        let state = State { guard: state.guard & condition, ..state.clone() };
        if offset >= self.bytes.len() as u64 {
            self.fault(state.guard, "leaves the function's code");
        } else if state.guard.as_bool() != Some(false) {
            let queue = self.turned.as_mut().filter(|_| offset <= self.inst.ip()).unwrap_or(&mut self.waiting);
            queue.entry(offset).and_modify(|waiting| waiting.merge(&state)).or_insert(state);
        }
    }

    fn leave(&mut self, address: Term, state: &State) {
        let (abi, entry) = (self.abi, self.entry);
        self.fault(state.guard & address.differs(entry.private.load(Area::Stack, 0, 64)), "goes to the wrong address");
        let popped = WORD + if abi.callee_pops { abi.stack_argument_bytes } else { 0 };
        let preserved = abi.preserved.iter().map(|&register| (register, entry.register(register)));
        for (register, value) in preserved.chain([(Register::RSP, abi.stack_pointer + Term::signed(64, popped.into()))])
        {
            let what = format!("does not restore {register:?}").to_lowercase();
            self.fault(state.guard & state.register(register).differs(value), &what);
        }
        let results = abi.outputs.iter().map(|output| {
            let blank = Value { ty: output.ty, term: Term::zero(output.ty.bits()) };
            state.result(output).low(extend(blank, output.extension, 64).width())
        });
        self.machine.behaviour.add_return(state.guard, results.collect());
    }

    /// The values of a computed offset into the code.
    fn offsets(&mut self, offset: Term, guard: Term) -> Result<Vec<u64>, Stop> {
        match self.oracle.values(offset, guard, MAX_TABLE)? {
            Some(offsets) => Ok(offsets),
            None => unsupported(format!("{} has more than {MAX_TABLE} possible addresses", self.describe())),
        }
    }

    /// A hardware fault is a trap only where the compiler has recorded a code for it.
    fn trap_if(&mut self, guard: &mut Term, condition: Term, what: &str) {
        match self.trap_sites.get(&self.inst.ip()) {
            Some(&code) => self.machine.behaviour.trap_if(guard, condition, code),
            None => self.fault(*guard & condition, &format!("{what}, and has no trap code")),
        }
    }

    fn fault(&mut self, condition: Term, what: &str) {
        if condition.as_bool() != Some(false) {
            self.machine.faults.push((condition, format!("{} {what}", self.describe())));
        }
    }

    fn describe(&self) -> String {
        let mut formatter = IntelFormatter::new();
        let options = formatter.options_mut();
        options.set_hex_prefix("0x");
        options.set_hex_suffix("");
        options.set_uppercase_hex(false);
        options.set_space_after_operand_separator(true);
        let mut text = String::new();
        formatter.format(&self.inst, &mut text);
        format!("`{text}` at offset {:#x}", self.inst.ip())
    }
}
