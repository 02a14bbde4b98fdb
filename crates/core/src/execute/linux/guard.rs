//! Calls generated code on a stack of its own, and gets control back after a fault or a timeout.
//!
//! This runs only in the child, which has one thread, so its state can be static.

use std::arch::naked_asm;
use std::ffi::c_void;
use std::ops::ControlFlow;
use std::os::fd::RawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU32, AtomicU64, AtomicUsize};
use std::time::Duration;
use std::{io, mem, ptr};

use super::machines::Stop;
use super::mapping;
use crate::execute::addresses::{BELOW_STACK, SIGNAL_STACK, STACK};

/// An empty message, by which a child in a long call shows that its timer still works.
pub(super) const HEARTBEAT: [u8; 4] = [0; 4];

const FAULTS: [i32; 5] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP];

/// One timer runs throughout, so that a call costs no system call. It counts CPU time, so that a
/// busy machine causes no timeouts.
pub(super) const TICK: i32 = libc::SIGPROF;
const TICKS_ALLOWED: u32 = 20;
/// That timer is as coarse as the scheduler's tick. For a brief call, one on the wall clock polls the CPU time.
const ALARM: i32 = libc::SIGALRM;
/// In the place of a signal, where the host ended the call.
const HALTED: i32 = -1;

/// The child's exit status is this plus the signal, when it gets one outside generated code.
pub(super) const SIGNAL_STATUS: i32 = 128;

/// The caller's stack pointer while generated code runs, and otherwise 0.
static CALLER_SP: AtomicUsize = AtomicUsize::new(0);
static WATCHING: AtomicBool = AtomicBool::new(false);
static IN_HOST: AtomicBool = AtomicBool::new(false);
static REDIRECT: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());
static TICKS: AtomicU32 = AtomicU32::new(0);
/// The CPU time, in nanoseconds, at which a brief call is stopped.
static DEADLINE: AtomicU64 = AtomicU64::new(0);
static PARENT: AtomicI32 = AtomicI32::new(-1);
/// What stopped the last call. The signal is 0 if it returned.
static SIGNAL: AtomicI32 = AtomicI32::new(0);
static FAULT_PC: AtomicU64 = AtomicU64::new(0);
static FAULT_ADDRESS: AtomicU64 = AtomicU64::new(0);

/// Says where code that has jumped to an address, and found no code, is to go on.
type Redirect = fn(u64) -> Option<u64>;

pub(super) struct Guard(());

impl Guard {
    /// Takes over the process's fault signals and its profiling timer.
    pub fn install(timeout: Duration, parent: RawFd) -> io::Result<Self> {
        mapping::map(STACK)?;
        mapping::map(SIGNAL_STACK)?;
        PARENT.store(parent, SeqCst);

        let signal_stack = libc::stack_t {
            ss_sp: SIGNAL_STACK.start as *mut c_void,
            ss_flags: 0,
            ss_size: (SIGNAL_STACK.end - SIGNAL_STACK.start) as usize,
        };
        let tick = (timeout / TICKS_ALLOWED).max(Duration::from_millis(1));
        // SAFETY: the structures are valid, zero is a valid `sigaction`, and the child exits
        // without unmapping the signal stack.
        unsafe {
            check(libc::sigaltstack(&signal_stack, ptr::null_mut()))?;
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = on_signal as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
            libc::sigfillset(&mut action.sa_mask);
            for signal in FAULTS.into_iter().chain([TICK, ALARM]) {
                check(libc::sigaction(signal, &action, ptr::null_mut()))?;
            }
        }
        set_timer(libc::ITIMER_PROF, tick)?;
        Ok(Self(()))
    }

    /// Starts the time limit afresh.
    pub fn restart_clock(&mut self) {
        TICKS.store(0, SeqCst);
    }

    /// Runs `code(args…)`, for as long as the clock allows.
    ///
    /// # Safety
    ///
    /// The code may do anything to this process.
    pub unsafe fn call(&mut self, code: u64, [a, b, c, d]: [u64; 4], redirect: Redirect) -> Result<(), Stop> {
        SIGNAL.store(0, SeqCst);
        REDIRECT.store(redirect as *mut (), SeqCst);
        // SAFETY: the caller's promise.
        unsafe { enter(a, b, c, d, code, STACK.end) };
        IN_HOST.store(false, SeqCst);

        let address = FAULT_ADDRESS.load(SeqCst);
        match SIGNAL.load(SeqCst) {
            0 => Ok(()),
            HALTED => Err(Stop::Halted),
            TICK | ALARM => Err(Stop::Timeout),
            libc::SIGSEGV if BELOW_STACK.contains(&address) => Err(Stop::StackOverflow),
            signal => Err(Stop::Fault { signal, pc: FAULT_PC.load(SeqCst), address }),
        }
    }

    /// Runs Rust code, and ends the process if that takes too long.
    pub fn watch<T>(&mut self, work: impl FnOnce() -> T) -> T {
        TICKS.store(0, SeqCst);
        WATCHING.store(true, SeqCst);
        let result = work();
        WATCHING.store(false, SeqCst);
        result
    }
}

/// Runs Rust code that generated code has called. No timer stops it, since it may hold the allocator's lock. If it
/// breaks, the whole call ends.
pub(super) fn uninterrupted(work: impl FnOnce() -> ControlFlow<()>) {
    IN_HOST.store(true, SeqCst);
    if work().is_break() {
        SIGNAL.store(HALTED, SeqCst);
        // SAFETY: generated code is running, and the frames above it own nothing.
        unsafe { leave() }
    }
    IN_HOST.store(false, SeqCst);
}

/// Tells the parent that a long call is still making progress.
pub(super) fn heartbeat() {
    // SAFETY: `write` may be called from a handler. No message is half sent during a call.
    unsafe { libc::write(PARENT.load(SeqCst), HEARTBEAT.as_ptr().cast(), HEARTBEAT.len()) };
}

/// Stops the call that `work` makes once `limit` of CPU time has gone by.
pub(super) fn with_alarm<T>(limit: Option<Duration>, work: impl FnOnce() -> T) -> T {
    let Some(limit) = limit else { return work() };
    DEADLINE.store(u64::MAX, SeqCst);
    set_timer(libc::ITIMER_REAL, limit + limit / 4).expect("the interval is valid");
    DEADLINE.store(cpu_nanoseconds() + limit.as_nanos() as u64, SeqCst);
    let result = work();
    set_timer(libc::ITIMER_REAL, Duration::ZERO).expect("the interval is valid");
    result
}

/// A period of zero stops the timer.
fn set_timer(which: i32, period: Duration) -> io::Result<()> {
    let interval =
        libc::timeval { tv_sec: period.as_secs().min(u32::MAX.into()) as _, tv_usec: period.subsec_micros().into() };
    let timer = libc::itimerval { it_interval: interval, it_value: interval };
    // SAFETY: the structure is valid.
    check(unsafe { libc::setitimer(which, &timer, ptr::null_mut()) })
}

fn cpu_nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the structure is valid, and `clock_gettime` may be called from a handler.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Saves the caller's registers, switches stacks and calls `code` with the first four arguments.
#[unsafe(naked)]
unsafe extern "C" fn enter(a: u64, b: u64, c: u64, d: u64, code: u64, stack: u64) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov [rip + {caller_sp}], rsp",
        "mov rsp, r9",
        "call r8",
        "jmp {leave}",
        caller_sp = sym CALLER_SP,
        leave = sym leave,
    )
}

/// Returns from `enter`, whatever the registers hold.
#[unsafe(naked)]
unsafe extern "C" fn leave() {
    naked_asm!(
        "mov rsp, [rip + {caller_sp}]",
        "mov qword ptr [rip + {caller_sp}], 0",
        "cld",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
        caller_sp = sym CALLER_SP,
    )
}

unsafe extern "C" fn on_signal(signal: i32, info: *mut libc::siginfo_t, context: *mut c_void) {
    let in_call = CALLER_SP.load(SeqCst) != 0;
    if signal == ALARM && (!in_call || SIGNAL.load(SeqCst) != 0 || cpu_nanoseconds() < DEADLINE.load(SeqCst)) {
        return;
    }
    if signal == TICK {
        if !in_call && !WATCHING.load(SeqCst) {
            return;
        }
        heartbeat();
        if TICKS.fetch_add(1, SeqCst) < TICKS_ALLOWED {
            return;
        }
    }
    if [TICK, ALARM].contains(&signal) && IN_HOST.load(SeqCst) {
        return;
    }
    // SAFETY: `_exit` may be called from a handler, and the kernel passes valid pointers.
    unsafe {
        if !in_call {
            libc::_exit(SIGNAL_STATUS + signal);
        }
        let registers = &mut (*context.cast::<libc::ucontext_t>()).uc_mcontext.gregs;
        let pc = &mut registers[libc::REG_RIP as usize];
        let redirect = mem::transmute::<*mut (), Redirect>(REDIRECT.load(SeqCst));
        if signal == libc::SIGSEGV
            && !IN_HOST.load(SeqCst)
            && let Some(stub) = redirect(*pc as u64)
        {
            *pc = stub as i64;
            return;
        }
        SIGNAL.store(signal, SeqCst);
        FAULT_PC.store(*pc as u64, SeqCst);
        FAULT_ADDRESS.store((*info).si_addr() as u64, SeqCst);
        *pc = leave as *const () as i64;
    }
}

pub(super) fn describe(signal: i32) -> String {
    match signal {
        libc::SIGSEGV => "segmentation fault".into(),
        libc::SIGBUS => "bus error".into(),
        libc::SIGILL => "illegal instruction".into(),
        libc::SIGFPE => "arithmetic fault".into(),
        libc::SIGTRAP => "breakpoint".into(),
        libc::SIGABRT => "abort".into(),
        _ => format!("signal {signal}"),
    }
}

pub(super) fn check(status: i32) -> io::Result<()> {
    match status {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
