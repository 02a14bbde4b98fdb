//! What generated code may call besides other generated code.

use std::arch::asm;
use std::arch::x86_64::__m128i;
use std::collections::HashMap;
use std::ptr;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering};

use cranelift_codegen::ir::LibCall;

use crate::compat::{Handler, catcher};

/// The name under which Cranelift's filetests expect a function that throws an exception.
pub(super) const THROW: &str = "%__cranelift_throw";

/// By the offset of its return address in an image, each call that has exception handlers.
pub(super) type Handlers = HashMap<usize, CallSite>;

pub(super) struct CallSite {
    pub function: usize,
    pub frame_size: usize,
    pub handlers: Vec<Handler>,
}

static HANDLERS: AtomicPtr<Handlers> = AtomicPtr::new(ptr::null_mut());
static IMAGE: AtomicUsize = AtomicUsize::new(0);

/// Tells `throw` whose handlers to search during the next call, and where their image is.
pub(super) fn set_handlers(handlers: &Handlers, image: usize) {
    HANDLERS.store(ptr::from_ref(handlers).cast_mut(), Ordering::SeqCst);
    IMAGE.store(image, Ordering::SeqCst);
}

/// The address of the handler for `tag` at a call, and the size of the frame that it expects.
fn handler(handlers: &Handlers, return_address: usize, tag: u32) -> Option<(usize, usize)> {
    let image = IMAGE.load(Ordering::SeqCst);
    let site = handlers.get(&return_address.wrapping_sub(image))?;
    let offset = site.handlers.iter().find_map(|handler| catcher(handler, tag))?;
    Some((image + site.function + offset, site.frame_size))
}

pub(super) fn libcall_address(libcall: LibCall) -> Option<usize> {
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
        LibCall::Memcmp => libc::memcmp as *const (),
        LibCall::X86Pshufb => pshufb as *const (),
        LibCall::Probestack => probestack as *const (),
        LibCall::ElfTlsGetAddr | LibCall::ElfTlsGetOffset => return None,
    };
    Some(function as usize)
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
pub(super) unsafe extern "C" fn throw(
    entry_frame: *const usize,
    exit_frame: *const usize,
    _exit_pc: usize,
    tag: u32,
    payload0: usize,
    payload1: usize,
) -> ! {
    // SAFETY: the program outlives the call. Bad frame pointers fault, which the guard catches.
    unsafe {
        let handlers = &*HANDLERS.load(Ordering::SeqCst);
        let mut frame = exit_frame;
        while frame < entry_frame {
            let return_address = *frame.wrapping_add(1);
            frame = *frame as *const usize;
            if let Some((handler, frame_size)) = handler(handlers, return_address, tag) {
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
