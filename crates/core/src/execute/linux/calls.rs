//! Calls a linked function, from inside the child.

use std::io;
use std::ops::Range;
use std::time::{Duration, Instant};

use cranelift_codegen::data_value::DataValue;

use super::guard::{self, Guard};
use super::link::{Program, adapters, jit};
use super::machines::qemu::Guest;
use super::machines::{Call, Kind, Local, Machine, Stop};
use super::stand_ins::StandIns;
use crate::execute::Outcome;
use crate::execute::addresses::{PAGE, SYMBOLS};
use crate::execute::scene::{Callee, Observation, Scene};

/// The right to call generated code. It exists only inside [`sandbox`](super::sandbox).
pub struct Sandbox {
    local: Local,
    /// The emulators that have been started.
    guests: Vec<Guest>,
    timeout: Duration,
    /// After a crash the memory of the child and its guests is not to be trusted.
    pub(super) crashed: bool,
}

impl Sandbox {
    pub(super) fn new(guard: Guard, timeout: Duration) -> Self {
        Sandbox { local: Local { guard }, guests: Vec::new(), timeout, crashed: false }
    }

    /// Calls a function of `program`, by its place in the list that was linked.
    ///
    /// `junk` fills the bits above each narrow integer argument that is not `uext` or `sext`.
    pub fn call(&mut self, program: &Program, function: usize, args: &[DataValue], junk: u64) -> Outcome {
        let called = plan(program, function, args, junk).and_then(|call| {
            self.on_machine(program, |machine| run(machine, call, &mut StandIns::new(program, None, false)))
        });
        let outcome = called.unwrap_or_else(|outcome| outcome);
        self.crashed |= matches!(outcome, Outcome::Crash(_));
        outcome
    }

    /// Calls the first function of `program` in `scene`. A `limit` is the CPU time that it would get on this CPU,
    /// and may be far below a millisecond.
    pub(crate) fn observe(
        &mut self,
        program: &Program,
        args: &[DataValue],
        junk: u64,
        scene: &Scene,
        limit: Option<Duration>,
    ) -> Observation {
        let call = match plan(program, 0, args, junk).and_then(|call| check_callees(program, scene).map(|()| call)) {
            Ok(call) => Call { limit: limit.map(|limit| self.timeout.min(limit * program.kind.slowness())), ..call },
            Err(outcome) => return outcome.into(),
        };
        let observed = self.on_machine(program, |machine| {
            let seen = in_scene(machine, scene, |machine, pages| {
                let mut stand_ins = StandIns::new(program, Some(scene), false);
                let outcome = run(machine, call, &mut stand_ins)?;
                Ok(Observation { outcome, stores: changes(scene, &machine.read(pages)?), calls: stand_ins.seen })
            });
            Ok(seen?.unwrap_or_else(|error| Outcome::NotRun(format!("its memory cannot be mapped: {error}")).into()))
        });
        let observation = observed.unwrap_or_else(Observation::from);
        self.crashed |= matches!(observation.outcome, Outcome::Crash(_));
        observation
    }

    /// Sets up `scene`, and gives `work` a way to time some number of calls of a program's first function, on this CPU.
    /// Before each call, each word of `restore` is stored at its address.
    pub(crate) fn with_stopwatch<T>(
        &mut self,
        args: &[DataValue],
        scene: &Scene,
        restore: &[(u64, u64)],
        work: impl FnOnce(&mut dyn FnMut(&Program, u64) -> Option<Duration>) -> Option<T>,
    ) -> Option<T> {
        let mut pairs = Vec::from_iter(restore.iter().map(|&pair| <[u64; 2]>::from(pair)));
        pairs.extend(pairs.first().map(|_| [0, 0]));
        let timed = in_scene(&mut self.local, scene, |local, _| {
            Ok(work(&mut |program, repeats| {
                let mut call = Call { repeats, restore: &pairs, ..plan(program, 0, args, 0).ok()? };
                let stand_ins = &mut StandIns::new(program, Some(scene), true);
                let start = Instant::now();
                local.run(&mut call, stand_ins).ok()?.ok().map(|()| start.elapsed())
            }))
        });
        timed.ok()?.ok()?
    }

    /// Loads the next program that many bytes farther on.
    pub(crate) fn leave_room(&mut self, bytes: u64) {
        jit::skip(bytes);
    }

    /// Runs Rust code under the time limit. Past it the child ends, and the job fails.
    pub(crate) fn with_time_limit<T>(&mut self, work: impl FnOnce() -> T) -> T {
        self.local.guard.watch(work)
    }

    fn on_machine<T>(
        &mut self,
        program: &Program,
        work: impl FnOnce(&mut dyn Machine) -> io::Result<T>,
    ) -> Result<T, Outcome> {
        let Some(executable) = &program.placement()?.executable else {
            return work(&mut self.local).map_err(|error| Outcome::Crash(error.to_string()));
        };
        let mut guest = match self.guests.iter().position(|guest| guest.runs(executable)) {
            Some(index) => self.guests.swap_remove(index),
            None => Guest::start(executable, self.timeout).map_err(Outcome::NotRun)?,
        };
        let done = work(&mut guest).map_err(|error| guest.explain(&error))?;
        self.guests.push(guest);
        Ok(done)
    }
}

fn plan<'a>(program: &'a Program, function: usize, args: &[DataValue], junk: u64) -> Result<Call<'a>, Outcome> {
    let entry = program.entry(function)?;
    let slots = adapters::pack(&entry.signature, args, junk).map_err(Outcome::NotRun)?;
    let addresses = &program.placement()?.addresses;
    let (trampoline, callee) = (addresses[entry.trampoline], addresses[entry.code]);
    Ok(Call { program, signature: &entry.signature, trampoline, callee, slots, repeats: 1, restore: &[], limit: None })
}

fn run(machine: &mut dyn Machine, mut call: Call, stand_ins: &mut StandIns) -> io::Result<Outcome> {
    let program = call.program;
    let trap_at = |pc| program.locate(pc).and_then(|(unit, offset)| unit.trap_at(offset));
    // RISC-V and s390x trap by two bytes of zero.
    let is_on_purpose =
        |pc: u64| program.locate(pc & !1).is_some_and(|(unit, at)| unit.bytes[at as usize..].starts_with(&[0, 0]));
    Ok(match machine.run(&mut call, stand_ins)? {
        Ok(()) => Outcome::Returned(adapters::unpack(call.signature, &call.slots)),
        Err(Stop::Timeout) => Outcome::Timeout,
        Err(Stop::StackOverflow) => Outcome::Crash("stack overflow".into()),
        Err(Stop::Halted) => stand_ins.halt.take().unwrap_or_else(|| Outcome::Crash("it called no import".into())),
        Err(Stop::Trap(code)) => Outcome::Trap(code),
        Err(Stop::Fault { address, .. }) if stand_ins.scene.is_none() && SYMBOLS.contains(&address) => {
            Outcome::NotRun("it uses a symbol, which has no data".into())
        }
        Err(Stop::Fault { signal: libc::SIGILL, pc, .. }) if !program.lacking.is_empty() && !is_on_purpose(pc) => {
            Outcome::Skipped(format!("this QEMU lacks {}", program.lacking.join(", ")))
        }
        Err(Stop::Fault { pc, .. }) if let Some(code) = trap_at(pc) => Outcome::Trap(code),
        Err(Stop::Fault { signal, .. }) => Outcome::Crash(guard::describe(signal)),
    })
}

/// An indirect call reaches its stand-in by a fault. Only this CPU faults at any address that has no code.
fn check_callees(program: &Program, scene: &Scene) -> Result<(), Outcome> {
    let is_data = |address: u64| scene.pages.iter().any(|page| page.0 == address & !(PAGE - 1));
    let faults = |callee: &Callee| !matches!(*callee, Callee::At(address) if address % 4 != 0 || is_data(address));
    match program.kind == Kind::Native || scene.script.iter().all(|call| faults(&call.expected.callee)) {
        true => Ok(()),
        false => Err(Outcome::NotRun("it calls an address that holds data, or is odd".into())),
    }
}

/// Runs `work` with the memory of `scene` in place. It gets the ranges of pages. The inner error is that of a mapping.
fn in_scene<M: Machine + ?Sized, T>(
    machine: &mut M,
    scene: &Scene,
    work: impl FnOnce(&mut M, &[Range<u64>]) -> io::Result<T>,
) -> io::Result<io::Result<T>> {
    let runs = scene.pages.chunk_by(|a, b| a.0 + PAGE == b.0);
    let mut mapped = Vec::new();
    let mapping = runs.map(|run| run[0].0..run[run.len() - 1].0 + PAGE).try_for_each(|pages| {
        machine.map(pages.clone())?;
        mapped.push(pages);
        Ok(())
    });
    let result = match mapping {
        Ok(()) => {
            scene.pages.iter().try_for_each(|(address, bytes)| machine.write(*address, bytes))?;
            Ok(work(machine, &mapped)?)
        }
        Err(error) => Err(error),
    };
    mapped.into_iter().try_for_each(|pages| machine.unmap(pages))?;
    Ok(result)
}

/// Each byte of `after`, which is all the scene's pages, that no longer has its first value.
fn changes(scene: &Scene, after: &[u8]) -> Vec<(u64, u8)> {
    const LINE: usize = 64;
    let mut changes = Vec::new();
    for ((address, before), after) in scene.pages.iter().zip(after.chunks(PAGE as usize)).filter(|(a, b)| a.1 != **b) {
        let lines = (*address..).step_by(LINE).zip(before.chunks(LINE).zip(after.chunks(LINE)));
        for (start, (old, new)) in lines.filter(|(_, (old, new))| old != new) {
            let bytes = (start..).zip(old.iter().zip(new));
            changes.extend(bytes.filter(|(_, (old, new))| old != new).map(|(at, (_, &new))| (at, new)));
        }
    }
    changes
}
