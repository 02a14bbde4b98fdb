//! Runs one instruction on this CPU, and catches its faults.

use std::arch::asm;
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr};

const PAGE: usize = 4096;
/// How many bytes lie before the unmapped page.
pub const WINDOW: usize = 32;

#[repr(C)]
#[derive(Clone, Debug)]
pub struct State {
    pub xmm: [u128; 16],
    /// The stack pointer's entry is ignored.
    pub gpr: [u64; 16],
    pub rflags: u64,
    pub memory: [u8; WINDOW],
}

/// A page of code, a page of data and an unmapped page.
pub struct Sandbox(*mut u8);

static CODE: AtomicUsize = AtomicUsize::new(0);
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// Skips to the `ret` at the start of the code page.
extern "C" fn on_fault(signal: i32, _: *mut libc::siginfo_t, context: *mut libc::ucontext_t) {
    // SAFETY: the kernel passes a valid context.
    unsafe {
        let ip = &mut (*context).uc_mcontext.gregs[libc::REG_RIP as usize];
        if (*ip as usize).wrapping_sub(CODE.load(Relaxed)) < PAGE {
            *ip = CODE.load(Relaxed) as i64;
            SIGNAL.store(signal, Relaxed);
        } else {
            libc::signal(signal, libc::SIG_DFL);
        }
    }
}

impl Sandbox {
    /// A process can have only one.
    pub fn new() -> Self {
        // SAFETY: the mapping is new, and the handler acts only on faults inside it.
        unsafe {
            let all = libc::PROT_READ | libc::PROT_WRITE | libc::PROT_EXEC;
            let pages = libc::mmap(ptr::null_mut(), 3 * PAGE, all, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
            assert_ne!(pages, libc::MAP_FAILED);
            assert_eq!(libc::mprotect(pages.add(2 * PAGE), PAGE, libc::PROT_NONE), 0);
            assert_eq!(CODE.swap(pages as usize, Relaxed), 0);
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_fault as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO;
            for signal in [libc::SIGSEGV, libc::SIGFPE, libc::SIGILL] {
                assert_eq!(libc::sigaction(signal, &action, ptr::null_mut()), 0);
            }
            Self(pages.cast())
        }
    }

    /// The address of the unmapped page.
    pub fn end(&self) -> u64 {
        self.0 as u64 + 2 * PAGE as u64
    }

    /// The state after `instruction`, or the signal that it raised. It must not jump or use the stack.
    pub fn run(&self, instruction: &[u8], before: &State) -> Result<State, i32> {
        const RET: u8 = 0xc3;
        let code = [&[RET], instruction, &[RET]].concat();
        let mut state = before.clone();
        SIGNAL.store(0, Relaxed);
        // SAFETY: the copies stay in the mapping, and the assembly saves or declares all that it changes.
        unsafe {
            let window = self.0.add(2 * PAGE - WINDOW).cast::<[u8; WINDOW]>();
            ptr::copy_nonoverlapping(code.as_ptr(), self.0, code.len());
            *window = state.memory;
            asm!(
                "push rbx", "push rbp", "push rdi", "push rsi",
                ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "movdqu xmm\\n, [rdi + 16*\\n]", ".endr",
                ".irp n, 8,9,10,11,12,13,14,15", "mov r\\n, [rdi + 256 + 8*\\n]", ".endr",
                "push qword ptr [rdi + 384]", "popfq",
                "mov rax, [rdi + 256]", "mov rcx, [rdi + 264]", "mov rdx, [rdi + 272]", "mov rbx, [rdi + 280]",
                "mov rbp, [rdi + 296]", "mov rsi, [rdi + 304]", "mov rdi, [rdi + 312]",
                "call qword ptr [rsp]",
                "xchg rdi, [rsp + 8]",
                "pushfq", "pop qword ptr [rdi + 384]",
                "mov [rdi + 256], rax", "mov [rdi + 264], rcx", "mov [rdi + 272], rdx", "mov [rdi + 280], rbx",
                "mov [rdi + 296], rbp", "mov [rdi + 304], rsi",
                ".irp n, 8,9,10,11,12,13,14,15", "mov [rdi + 256 + 8*\\n], r\\n", ".endr",
                ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15", "movdqu [rdi + 16*\\n], xmm\\n", ".endr",
                "pop rsi", "pop qword ptr [rdi + 312]", "pop rbp", "pop rbx",
                in("rdi") &raw mut state,
                in("rsi") self.0.add(1),
                out("r12") _, out("r13") _, out("r14") _, out("r15") _,
                clobber_abi("sysv64"),
            );
            state.memory = *window;
        }
        match SIGNAL.load(Relaxed) {
            0 => Ok(state),
            signal => Err(signal),
        }
    }
}
