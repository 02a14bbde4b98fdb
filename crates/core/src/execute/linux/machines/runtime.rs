//! What x86-64 code may call besides other generated code.

use std::arch::asm;
use std::arch::x86_64::__m128i;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use cranelift_codegen::ir::LibCall;

use super::super::guard;
use super::super::link::Program;
use super::Host;
use super::local::Own;
use crate::compat::catcher;
use crate::execute::libcalls::compare_bytes;

/// What the call in progress reaches from generated code.
struct Served<'a> {
    program: &'a Program,
    host: &'a mut dyn Host,
}

static SERVED: AtomicPtr<Served<'static>> = AtomicPtr::new(ptr::null_mut());

/// Lets the generated code that `work` runs reach `host`, and the exception handlers of `program`.
pub(super) fn serving<T>(program: &Program, host: &mut dyn Host, work: impl FnOnce() -> T) -> T {
    let mut served = Served { program, host };
    SERVED.store((&raw mut served).cast(), Ordering::SeqCst);
    work()
}

/// # Safety
///
/// Only for use inside [`serving`], by one caller at a time.
unsafe fn served<'a>() -> &'a mut Served<'static> {
    // SAFETY: the caller's promise.
    unsafe { &mut *SERVED.load(Ordering::SeqCst) }
}

/// What a stub calls.
pub(in crate::execute) unsafe extern "C" fn call_host(import: usize, slots: u64) {
    // SAFETY: generated code runs only inside `serving`.
    guard::uninterrupted(|| unsafe { served() }.host.serve(import, slots, &mut Own));
}

pub(super) fn redirect(address: u64) -> Option<u64> {
    // SAFETY: the guard asks only while generated code runs.
    unsafe { served() }.host.redirect(address)
}

/// The address of the handler for `tag` at a call, and the size of the frame that it expects.
fn handler(program: &Program, return_address: u64, tag: u32) -> Option<(u64, usize)> {
    let (unit, offset) = program.locate(return_address)?;
    let catch = unit.catches.iter().find(|catch| catch.return_offset == offset)?;
    let handler = catch.handlers.iter().find_map(|handler| catcher(handler, tag))?;
    Some((return_address - u64::from(offset) + handler as u64, catch.frame_size as usize))
}

pub(in crate::execute) fn libcall(libcall: LibCall) -> Option<u64> {
    macro_rules! method {
        ($float:ty, $name:ident $(, $arg:ident)*) => {{
            extern "C" fn call(x: $float $(, $arg: $float)*) -> $float {
                x.$name($($arg),*)
            }
            call as *const ()
        }};
    }
    let function = match libcall {
        LibCall::CeilF32 => method!(f32, ceil),
        LibCall::CeilF64 => method!(f64, ceil),
        LibCall::FloorF32 => method!(f32, floor),
        LibCall::FloorF64 => method!(f64, floor),
        LibCall::TruncF32 => method!(f32, trunc),
        LibCall::TruncF64 => method!(f64, trunc),
        LibCall::NearestF32 => method!(f32, round_ties_even),
        LibCall::NearestF64 => method!(f64, round_ties_even),
        LibCall::FmaF32 => method!(f32, mul_add, y, z),
        LibCall::FmaF64 => method!(f64, mul_add, y, z),
        LibCall::Memcpy => libc::memcpy as *const (),
        LibCall::Memset => libc::memset as *const (),
        LibCall::Memmove => libc::memmove as *const (),
        LibCall::Memcmp => memcmp as *const (),
        LibCall::X86Pshufb => pshufb as *const (),
        LibCall::Probestack => probestack as *const (),
        LibCall::ElfTlsGetAddr | LibCall::ElfTlsGetOffset => return None,
    };
    Some(function as u64)
}

unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, size: usize) -> i32 {
    // SAFETY: a bad pointer faults, which the guard catches.
    let bytes = |start| unsafe { std::slice::from_raw_parts(start, size) };
    if size == 0 { 0 } else { compare_bytes(bytes(left), bytes(right)) }
}

#[expect(improper_ctypes_definitions, reason = "System V passes vectors in XMM registers")]
extern "C" fn pshufb(table: __m128i, indexes: __m128i) -> __m128i {
    // SAFETY: all of these are 16 bytes of plain data.
    let [table, indexes]: [[u8; 16]; 2] = unsafe { std::mem::transmute([table, indexes]) };
    let picked = indexes.map(|i| if i < 0x80 { table[usize::from(i % 16)] } else { 0 });
    // SAFETY: as above.
    unsafe { std::mem::transmute(picked) }
}

/// It must keep every register. The gap below the stack makes probing needless.
#[unsafe(naked)]
extern "C" fn probestack() {
    std::arch::naked_asm!("ret")
}

/// Follows frame pointers from `exit_frame` up to `entry_frame`, and jumps to the first handler
/// for `tag`. Without one it faults, like any uncaught error.
pub(in crate::execute) unsafe extern "C" fn throw(
    entry_frame: *const usize,
    exit_frame: *const usize,
    _exit_pc: usize,
    tag: u32,
    payload0: usize,
    payload1: usize,
) -> ! {
    // SAFETY: the program outlives the call. Bad frame pointers fault, which the guard catches.
    unsafe {
        let program = served().program;
        let mut frame = exit_frame;
        while frame < entry_frame {
            let return_address = *frame.wrapping_add(1);
            frame = *frame as *const usize;
            if let Some((handler, frame_size)) = handler(program, return_address as u64, tag) {
                asm!(
                    "mov rsp, rsi; mov rbp, rdi; jmp rcx",
                    in("rsi") frame.wrapping_byte_sub(frame_size),
                    in("rdi") frame,
                    in("rcx") handler,
                    in("rax") payload0,
                    in("rdx") payload1,
                    options(noreturn),
                );
            }
        }
        asm!("ud2", options(noreturn))
    }
}
