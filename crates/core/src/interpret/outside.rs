//! What a run gets from outside its functions: pointers in memory, libcalls, and stand-ins for other callees.

use cranelift_codegen::ir::{ArgumentPurpose, Inst, LibCall, Signature, Value, types};

use super::End;
use super::bits::{nan_lanes, ones};
use super::contents::Source;
use super::stack::{Loan, Stack};
use super::stepper::Stepper;
use crate::execute::THROW;
use crate::execute::addresses::mix;
use crate::execute::libcalls::{compare_bytes, float_libcall};
use crate::execute::scene::{Behind, Callee, ScriptedCall, Sighting};

/// How much of a stack slot a stand-in looks at.
const SHOWN_BYTES: u64 = 512;
/// What a stand-in costs, in instructions. Machine code takes far longer over it than over one.
const STAND_IN_STEPS: u64 = 30;

impl Stepper<'_> {
    /// The next pointer from `source`, if it gives pointers.
    fn next_pointer(&mut self, source: Source) -> Option<u64> {
        let kind = *self.call.pointers.get(&source)?;
        let given = self.given.entry(source).or_default();
        *given += 1;
        Some(self.call.contents.pointer(source, kind, *given - 1))
    }

    /// Decides what the load `source` finds at `address`, where nothing has yet.
    pub(super) fn provide(&mut self, source: Source, address: u64) {
        if !Stack::contains(address) {
            if self.call.pointers.contains_key(&source) && self.machine.heap.get_mut().is_fresh(address) {
                let pointer = self.next_pointer(source).expect("it gives pointers");
                self.machine.heap.get_mut().plant(address, pointer);
            }
        } else if self.machine.stack.loan_at(address).is_some() {
            let is_fresh = (address..address + 8).all(|at| !self.machine.stack.bytes.contains_key(&at));
            let pointer = is_fresh.then(|| self.next_pointer(source)).flatten();
            let bytes = pointer.map(|pointer| self.call.contents.bytes_of(pointer));
            (address..).zip(bytes.into_iter().flatten()).for_each(|(at, byte)| self.fill(at, Some(byte)));
            let Source::Inst(_, load) = source else { return };
            let dfg = &self.function().dfg;
            let size = dfg.inst_results(load).first().map_or(0, |&result| dfg.value_type(result).bytes());
            (address..address + u64::from(size)).for_each(|at| self.fill(at, None));
        }
    }

    /// If nothing has written this byte of a stack slot, the last stand-in that was lent the slot did.
    fn fill(&mut self, address: u64, wanted: Option<u8>) {
        let stack = &mut self.machine.stack;
        if let Some(loan) = stack.loan_at(address).filter(|_| !stack.bytes.contains_key(&address)) {
            let offset = address - loan.bytes.start;
            let byte = wanted.unwrap_or_else(|| self.call.contents.byte(((loan.call as u64) << 32) + offset));
            self.script[loan.call].writes.push((Behind { arg: loan.arg, offset }, byte));
            stack.bytes.insert(address, Some(byte));
        }
    }

    /// Adds a call to the script, and gives its results.
    pub(super) fn stand_in(
        &mut self,
        inst: Inst,
        callee: Callee,
        signature: &Signature,
        args: &[Value],
        is_tail: bool,
    ) -> Result<Vec<u128>, End> {
        if callee == Callee::Named(THROW.into()) {
            return Err(End::Unsupported("exceptions".into()));
        }
        self.steps += STAND_IN_STEPS;
        let call = self.script.len();
        let heap = self.machine.heap.get_mut().digest();
        let mut expected = Sighting { callee, args: Vec::new(), slots: Vec::new(), heap };
        for (arg, (&value, param)) in args.iter().zip(&signature.params).enumerate() {
            let bits = self.bits_of(value);
            if matches!(param.purpose, ArgumentPurpose::StructArgument(_)) && !Stack::contains(bits as u64) {
                return Err(End::Unsupported("struct arguments".into()));
            }
            expected.args.push(Some(bits).filter(|_| !self.made_nan || self.nans_in(value) == 0));
            let stack = &mut self.machine.stack;
            // A tail call's slots are gone.
            let Some(mut bytes) =
                stack.rest_of_slot(bits as u64).filter(|_| param.value_type == types::I64 && !is_tail)
            else {
                continue;
            };
            match param.purpose {
                ArgumentPurpose::StructArgument(size) => bytes.end = bytes.end.min(bytes.start + u64::from(size)),
                _ => stack.lend(Loan { bytes: bytes.clone(), call, arg }),
            }
            let shown = bytes.zip(0..SHOWN_BYTES);
            expected
                .slots
                .extend(shown.filter_map(|(at, offset)| Some((Behind { arg, offset }, (*stack.bytes.get(&at)?)?))));
        }

        let source = Source::Inst(self.running, inst);
        let results = signature.returns.iter().zip(0..).map(|(result, index): (_, u64)| {
            let is_first_word = index == 0 && result.value_type == types::I64;
            let half = |half: u64| u128::from(self.call.contents.number(mix((call as u64) << 16 | index << 1 | half)));
            let number = (half(0) | half(1) << 64) & ones(result.value_type.bits());
            is_first_word.then(|| self.next_pointer(source)).flatten().map_or(number, u128::from)
        });
        let results = Vec::from_iter(results);
        self.script.push(ScriptedCall {
            signature: signature.clone(),
            expected,
            results: results.clone(),
            writes: vec![],
        });
        Ok(results)
    }

    pub(super) fn libcall(&mut self, libcall: LibCall, signature: &Signature, args: &[u128]) -> Result<Vec<u128>, End> {
        let result = match (libcall, args) {
            (LibCall::Memcpy | LibCall::Memmove | LibCall::Memset | LibCall::Memcmp, &[first, second, size]) => {
                self.on_bytes(libcall, first as u64, second as u64, size as u64)?
            }
            _ => float_libcall(libcall, args).ok_or_else(|| End::Unsupported(format!("the libcall {libcall}")))?,
        };
        let results = signature.returns.iter().map(|it| {
            self.made_nan |= nan_lanes(result, it.value_type) != 0;
            result & ones(it.value_type.bits())
        });
        Ok(results.collect())
    }

    fn on_bytes(&mut self, libcall: LibCall, first: u64, second: u64, size: u64) -> Result<u128, End> {
        self.steps = self.steps.saturating_add(size / 2).min(self.call.fuel);
        if self.steps == self.call.fuel {
            return Err(End::OutOfFuel);
        }
        if libcall == LibCall::Memcpy && first.abs_diff(second) < size {
            return Err(End::Undefined("the two sides of a `memcpy` overlap"));
        }
        let bytes = match libcall {
            LibCall::Memset => vec![Some(second as u8); size as usize],
            _ => self.read_bytes(1, second, size)?,
        };
        if libcall == LibCall::Memcmp {
            let known = |bytes: Vec<Option<u8>>| Option::<Vec<u8>>::from_iter(bytes).ok_or(super::READS_OPEN_BITS);
            return Ok(compare_bytes(&known(self.read_bytes(0, first, size)?)?, &known(bytes)?) as u128);
        }
        self.tracer.iter_mut().for_each(|tracer| tracer.copy(libcall, first, second, size));
        for (byte, offset) in bytes.into_iter().zip(0..) {
            match first.wrapping_add(offset) {
                at if Stack::contains(at) => self.machine.stack.write(at, byte)?,
                at => self.machine.heap.get_mut().write(at, byte)?,
            }
        }
        Ok(first.into())
    }

    /// The bytes behind the argument of index `arg`.
    fn read_bytes(&mut self, arg: usize, start: u64, size: u64) -> Result<Vec<Option<u8>>, End> {
        self.tracer.iter_mut().for_each(|tracer| tracer.reach_through_argument(arg));
        let read = |offset| match start.wrapping_add(offset) {
            at if Stack::contains(at) => {
                self.fill(at, None);
                self.machine.stack.read(at)
            }
            at => self.machine.heap.get_mut().read(at),
        };
        (0..size).map(read).collect()
    }
}

/// Whether `moved` is the same call, from a stack and code that lie elsewhere. Opens what follows from that.
pub(super) fn meet(own: &mut ScriptedCall, moved: &ScriptedCall) -> bool {
    let (seen, other) = (&mut own.expected, &moved.expected);
    for (arg, other) in seen.args.iter_mut().zip(&other.args) {
        arg.take_if(|arg| Some(*arg) != *other);
    }
    seen.heap.take_if(|digest| Some(*digest) != other.heap);
    // The bytes of an address that are the same here may differ on a real stack.
    let differing = Vec::from_iter(seen.slots.iter().filter(|byte| !other.slots.contains(byte)).map(|byte| byte.0));
    seen.slots
        .retain(|(at, _)| differing.iter().all(|open| open.arg != at.arg || open.offset.abs_diff(at.offset) >= 8));
    seen.callee == other.callee && own.writes == moved.writes
}
