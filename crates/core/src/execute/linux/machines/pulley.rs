//! Runs bytecode on Pulley's interpreter, which the guard treats as it does generated code.

use std::ptr::NonNull;

use cranelift_codegen::ir::TrapCode;
use pulley_interpreter::XReg;
use pulley_interpreter::interp::{DoneReason, TrapKind, Val, Vm};

use super::super::guard::Guard;
use super::local::Own;
use super::{Host, Stop};
use crate::execute::addresses::STACK_BYTES;

struct Stretch {
    vm: Vm,
    from: u64,
    end: Option<DoneReason<()>>,
}

/// Interprets until the bytecode returns, traps or calls the host.
extern "C" fn interpret(stretch: &mut Stretch) {
    let from = NonNull::new(stretch.from as *mut u8).expect("no code lies at 0");
    // SAFETY: none. Bad bytecode faults, in a process that exists to be expendable.
    stretch.end = Some(unsafe { stretch.vm.call_run(from) });
}

pub(super) fn run(guard: &mut Guard, trampoline: u64, args: [u64; 4], host: &mut dyn Host) -> Result<(), Stop> {
    let mut vm = Vm::with_stack(STACK_BYTES as usize / 4).map_err(|_| Stop::StackOverflow)?;
    // SAFETY: a trampoline takes four words.
    unsafe { vm.call_start(&args.map(Val::from)) };
    let mut stretch = Stretch { vm, from: trampoline, end: None };
    loop {
        // SAFETY: `interpret` takes one reference.
        let ran = unsafe { guard.call(interpret as *const () as u64, [&raw mut stretch as u64, 0, 0, 0], |_| None) };
        stretch.from = match (ran, stretch.end.take()) {
            // It was fetching the first instruction of a callee that is not there, so its registers are whole.
            (Err(Stop::Fault { address, .. }), _) if let Some(stub) = host.redirect(address) => stub,
            (Err(stop), _) => return Err(stop),
            (_, Some(DoneReason::CallIndirectHost { resume, .. })) => {
                let [import, slots] = [XReg::x0, XReg::x1].map(|register| stretch.vm.state()[register].get_u64());
                host.serve(import as usize, slots, &mut Own).continue_value().ok_or(Stop::Halted)?;
                resume.as_ptr() as u64
            }
            (_, Some(DoneReason::Trap { pc, kind })) => return Err(trap(pc.as_ptr() as u64, kind)),
            _ => return Ok(()),
        };
    }
}

fn trap(pc: u64, kind: Option<TrapKind>) -> Stop {
    match kind {
        Some(TrapKind::DivideByZero) => Stop::Trap(TrapCode::INTEGER_DIVISION_BY_ZERO),
        Some(TrapKind::IntegerOverflow) => Stop::Trap(TrapCode::INTEGER_OVERFLOW),
        Some(TrapKind::BadConversionToInteger) => Stop::Trap(TrapCode::BAD_CONVERSION_TO_INTEGER),
        Some(TrapKind::MemoryOutOfBounds) => Stop::Trap(TrapCode::HEAP_OUT_OF_BOUNDS),
        Some(TrapKind::StackOverflow) => Stop::StackOverflow,
        Some(TrapKind::DisabledOpcode) | None => Stop::Fault { signal: libc::SIGILL, pc, address: pc },
    }
}
