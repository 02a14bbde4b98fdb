//! Answers generated code when it calls a function that is not in its program.

use std::io;
use std::ops::{ControlFlow, Range};

use cranelift_codegen::ir::{LibCall, Signature};

use super::link::adapters::{self, SLOT_BYTES};
use super::link::{Import, Program, Role};
use super::machines::{Host, Memory};
use crate::execute::Outcome;
use crate::execute::addresses::{CODE, PAGE, STACK_BYTES};
use crate::execute::libcalls::{compare_bytes, float_libcall};
use crate::execute::scene::{Callee, Scene, ScriptedCall, Sighting, weigh_change};
use crate::interpret::bits::ones;

/// A call that makes this many more than its script has is taken never to end.
const MOST_UNSCRIPTED: usize = 64;
/// A libcall on more bytes has a wild size.
const MOST_BYTES: u64 = 1 << 30;

pub(super) struct StandIns<'a> {
    program: &'a Program,
    /// Without one, only libcalls are answered.
    pub scene: Option<&'a Scene<'a>>,
    /// Whether the script starts again at its end, and nothing is looked at.
    is_timed: bool,
    served: usize,
    /// Where the indirect call went that is on its way here.
    redirected: Option<u64>,
    pub seen: Vec<Sighting>,
    /// Why the call was halted.
    pub halt: Option<Outcome>,
}

impl<'a> StandIns<'a> {
    pub fn new(program: &'a Program, scene: Option<&'a Scene<'a>>, is_timed: bool) -> Self {
        StandIns { program, scene, is_timed, served: 0, redirected: None, seen: Vec::new(), halt: None }
    }

    fn due(&self) -> Option<&'a ScriptedCall> {
        let script = self.scene?.script;
        script.get(if self.is_timed { self.served.checked_rem(script.len())? } else { self.served })
    }

    /// The results, or how the whole call ends.
    fn answer(
        &mut self,
        import: &Import,
        slots: u64,
        memory: &mut dyn Memory,
    ) -> io::Result<Result<Vec<u128>, Outcome>> {
        let Import { role, signature, .. } = import;
        let callee = match (role, self.scene) {
            (Role::DeadEnd(outcome), _) => return Ok(Err(outcome.clone())),
            (Role::LibCall(name), _) => return libcall(*name, &arguments(signature, slots, memory)?, memory),
            (Role::Named(name), None) => {
                return Ok(Err(Outcome::NotRun(format!("it calls {name}, which is not defined"))));
            }
            (Role::Named(name), Some(_)) => Callee::Named(name.clone()),
            (Role::Indirect, _) => Callee::At(self.redirected.take().unwrap_or(0)),
        };
        let due = self.due().filter(|due| due.expected.callee == callee);
        if due.is_some_and(|due| due.signature != *signature) {
            return Ok(Err(Outcome::NotRun(format!("it calls {callee} by more than one signature"))));
        }
        let (scene, args) = (self.scene.expect("only a script redirects"), arguments(signature, slots, memory)?);
        self.served += 1;
        if !self.is_timed {
            if self.served > scene.script.len() + MOST_UNSCRIPTED {
                return Ok(Err(Outcome::Timeout));
            }
            self.seen.push(match due {
                Some(due) => look_as_told(&due.expected, &args, scene, memory)?,
                None => look_at_everything(callee, &args, slots, scene, memory)?,
            });
        }
        let Some(due) = due else { return Ok(Ok(Vec::new())) };
        for (at, byte) in &due.writes {
            memory.write((args[at.arg] as u64).wrapping_add(at.offset), &[*byte])?;
        }
        Ok(Ok(due.results.clone()))
    }
}

impl Host for StandIns<'_> {
    fn serve(&mut self, import: usize, slots: u64, memory: &mut dyn Memory) -> ControlFlow<()> {
        let Some(import) = self.program.imports.get(import) else { return ControlFlow::Break(()) };
        let Signature { params, returns, .. } = &import.signature;
        let served = self.answer(import, slots, memory).and_then(|answer| match answer {
            Ok(mut results) => {
                results.resize(returns.len(), 0);
                memory.write(slots + (params.len() * SLOT_BYTES) as u64, &adapters::to_bytes(&results)).map(|()| None)
            }
            Err(outcome) => Ok(Some(outcome)),
        });
        self.halt = served.unwrap_or_else(|_| Some(Outcome::Crash("a callee was given a bad pointer".into())));
        if self.halt.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn redirect(&mut self, address: u64) -> Option<u64> {
        let due = self.due().filter(|due| due.expected.callee == Callee::At(address))?;
        let mut imports = self.program.imports.iter();
        let import = imports.find(|import| import.role == Role::Indirect && import.signature == due.signature)?;
        self.redirected = Some(address);
        Some(self.program.placement().ok()?.addresses[import.unit])
    }
}

fn read(memory: &mut dyn Memory, start: u64, size: u64) -> io::Result<Vec<u8>> {
    memory.read(std::slice::from_ref(&(start..start.checked_add(size).ok_or(io::ErrorKind::InvalidInput)?)))
}

fn arguments(signature: &Signature, slots: u64, memory: &mut dyn Memory) -> io::Result<Vec<u128>> {
    let slots = adapters::from_bytes(&read(memory, slots, (signature.params.len() * SLOT_BYTES) as u64)?);
    Ok(slots.iter().zip(&signature.params).map(|(slot, param)| slot & ones(param.value_type.bits())).collect())
}

/// Looks at what the interpreter knows of, so that the two can be compared.
fn look_as_told(told: &Sighting, args: &[u128], scene: &Scene, memory: &mut dyn Memory) -> io::Result<Sighting> {
    let mut slots = told.slots.clone();
    for bytes in slots.chunk_by_mut(|a, b| a.0.arg == b.0.arg) {
        let last = bytes[bytes.len() - 1].0;
        let slot = read(memory, args[last.arg] as u64, last.offset + 1)?;
        bytes.iter_mut().for_each(|(at, byte)| *byte = slot[at.offset as usize]);
    }
    let written = scene.written.iter().map(|(start, before)| (*start, &before[..]));
    Ok(Sighting {
        callee: told.callee.clone(),
        args: args.iter().zip(&told.args).map(|(&arg, told)| told.and(Some(arg))).collect(),
        slots,
        heap: told.heap.map(|_| digest(written, memory)).transpose()?,
    })
}

/// Past the script there is only the other side to compare with. `slots` lies just below the caller's frame.
fn look_at_everything(
    callee: Callee,
    args: &[u128],
    slots: u64,
    scene: &Scene,
    memory: &mut dyn Memory,
) -> io::Result<Sighting> {
    let is_placed =
        |arg: u128| u64::try_from(arg).is_ok_and(|at| CODE.contains(&at) || at.abs_diff(slots) < STACK_BYTES);
    let args = args.iter().map(|&arg| Some(arg).filter(|&arg| !is_placed(arg))).collect();
    let pages = scene.pages.iter().map(|(start, before)| (*start, &before[..PAGE as usize]));
    Ok(Sighting { callee, args, slots: Vec::new(), heap: Some(digest(pages, memory)?) })
}

/// Of how some runs of bytes differ from their first values.
fn digest<'a>(runs: impl Iterator<Item = (u64, &'a [u8])> + Clone, memory: &mut dyn Memory) -> io::Result<u64> {
    let ranges: Vec<Range<u64>> = runs.clone().map(|(start, before)| start..start + before.len() as u64).collect();
    let bytes = runs.flat_map(|(start, before)| (start..).zip(before)).zip(memory.read(&ranges)?);
    let changed = bytes.filter(|&((_, &before), after)| before != after);
    Ok(changed.fold(0, |sum, ((at, &before), after)| sum.wrapping_add(weigh_change(at, before, after))))
}

fn libcall(libcall: LibCall, args: &[u128], memory: &mut dyn Memory) -> io::Result<Result<Vec<u128>, Outcome>> {
    let result = match (libcall, &*Vec::from_iter(args.iter().map(|&arg| arg as u64))) {
        (LibCall::Memcpy | LibCall::Memmove, &[to, from, size @ ..MOST_BYTES]) => {
            let bytes = read(memory, from, size)?;
            memory.write(to, &bytes).map(|()| Some(to.into()))?
        }
        (LibCall::Memset, &[to, byte, size @ ..MOST_BYTES]) => {
            memory.write(to, &vec![byte as u8; size as usize]).map(|()| Some(to.into()))?
        }
        (LibCall::Memcmp, &[left, right, size @ ..MOST_BYTES]) => {
            Some(compare_bytes(&read(memory, left, size)?, &read(memory, right, size)?) as u128)
        }
        _ => float_libcall(libcall, args),
    };
    Ok(result.map(|bits| vec![bits]).ok_or_else(|| Outcome::NotRun(format!("this call of %{libcall} has no answer"))))
}
