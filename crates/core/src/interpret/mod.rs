//! The third opinion: Cranelift's interpreter, stepped over a sparse heap.
//!
//! An oracle must know when to keep silent. A run ends as [`End::Undefined`] where CLIF allows more
//! than one answer, and as [`End::Unsupported`] where the interpreter has none.

pub(crate) mod bits;
mod corrections;
mod cycle;
pub(crate) mod heap;
mod stack;
mod state;
mod stepper;
#[cfg(test)]
mod tests;

use cranelift_codegen::ir::{Function, Inst, TrapCode};

use self::heap::Heap;
use self::stepper::Stepper;

const READS_NAN: End = End::Undefined("it reads the bits of a computed NaN");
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
    pub steps: u64,
    /// Arithmetic made a NaN, so the sign and payload of a NaN among the results are open.
    pub made_nan: bool,
}

/// A call to interpret.
pub(crate) struct Call<'a> {
    /// The function to call, then those that it may reach.
    pub functions: &'a [&'a Function],
    pub args: &'a [u128],
    pub contents: heap::Contents,
    /// Loads of the called function that find a pointer in memory, and the pointer that each finds.
    pub loaded_pointers: &'a [(Inst, u64)],
    /// The most instructions to execute.
    pub fuel: u64,
}

pub(crate) fn interpret(call: &Call) -> Run {
    let [first, others @ ..] = stack::SKEWS;
    let (mut run, took_address) = Stepper::new(call, first).run();
    let differs = |skew| {
        let (moved, _) = Stepper::new(call, skew).run();
        moved.end != run.end || moved.heap.touched != run.heap.touched
    };
    if took_address && run.end.is_answer() && others.into_iter().any(differs) {
        run.end = DEPENDS_ON_ADDRESS;
    }
    run
}
