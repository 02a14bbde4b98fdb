//! The third opinion: Cranelift's interpreter, stepped over a sparse heap.
//!
//! An oracle must know when to keep silent. A run ends as [`End::Undefined`] where CLIF allows more
//! than one answer, and as [`End::Unsupported`] where the interpreter has none.

pub(crate) mod bits;
mod calls;
pub(crate) mod contents;
mod corrections;
mod cycle;
pub(crate) mod heap;
mod outside;
pub(crate) mod provenance;
mod stack;
mod state;
mod stepper;
#[cfg(test)]
mod tests;

use cranelift_codegen::ir::{Function, TrapCode};

use self::contents::{Contents, Pointers};
use self::heap::Heap;
use self::provenance::Clues;
use self::stepper::Stepper;
pub(crate) use self::stepper::address_operand;
use crate::execute::scene::ScriptedCall;

const READS_OPEN_BITS: End = End::Undefined("it reads the bits of a computed NaN, or a copy of unwritten ones");
const DEPENDS_ON_ADDRESS: End = End::Undefined("its result depends on where code or stack lie");

/// How an interpreted call ended.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum End {
    Returned(Vec<u128>),
    Trapped(TrapCode),
    /// It came back to a state that it had been in.
    Endless,
    /// CLIF does not say what this call does, for the reason given.
    Undefined(&'static str),
    /// The call needs what is named, and the interpreter lacks it.
    Unsupported(String),
    OutOfFuel,
}

impl End {
    /// Whether the interpreter knows what the call does.
    pub fn is_answer(&self) -> bool {
        matches!(self, End::Returned(_) | End::Trapped(_) | End::Endless)
    }
}

pub(crate) struct Run {
    pub end: End,
    pub heap: Heap,
    /// Its calls of functions that are not there.
    pub script: Vec<ScriptedCall>,
    pub steps: u64,
    /// Arithmetic made a NaN, so the sign and payload of a NaN among the results are open.
    pub made_nan: bool,
    /// It took the address of a stack slot or a function.
    took_address: bool,
}

/// A call to interpret.
pub(crate) struct Call<'a> {
    /// The function to call, then those that it may reach.
    pub functions: &'a [&'a Function],
    pub args: &'a [u128],
    pub contents: Contents,
    pub pointers: &'a Pointers,
    /// The most instructions to execute.
    pub fuel: u64,
}

pub(crate) fn interpret(call: &Call) -> Run {
    let [first, others @ ..] = stack::SKEWS;
    let mut run = Stepper::new(call, first).run();
    let is_used = run.end.is_answer() || (!run.script.is_empty() && !matches!(run.end, End::Undefined(_)));
    if run.took_address && is_used && !others.into_iter().all(|skew| run.meet(&Stepper::new(call, skew).run())) {
        run.end = DEPENDS_ON_ADDRESS;
    }
    run
}

/// Runs `call`, and says where its addresses came from.
pub(crate) fn trace(call: &Call) -> (Run, Clues) {
    Stepper::new(call, stack::SKEWS[0]).trace()
}

impl Run {
    /// Whether `moved`, whose stack and code lay elsewhere, did the same. What only a stand-in saw differ becomes open.
    fn meet(&mut self, moved: &Run) -> bool {
        self.end == moved.end
            && self.heap.touched == moved.heap.touched
            && self.script.len() == moved.script.len()
            && self.script.iter_mut().zip(&moved.script).all(|(own, moved)| outside::meet(own, moved))
    }
}
