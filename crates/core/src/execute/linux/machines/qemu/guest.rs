//! One QEMU process, and our side of the conversation with its runner.

use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::Range;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::Arc;
use std::time::Duration;

use super::executable::{CALLED, Executable, READY, REFUSED, RETURNED, RUNNING, Routine, SIGNAL};
use crate::execute::Outcome;
use crate::execute::addresses::{SIGNAL_STACK, STACK, STACK_BYTES};
use crate::execute::host::guard;
use crate::execute::host::link::adapters;
use crate::execute::host::machines::{Call, Host, Machine, Memory, Stop};

/// Where the arguments of calls and system calls go. QEMU brings its own stack, so these addresses are free.
const SCRATCH: Range<u64> = STACK;
/// These three architectures number their signals and flags as x86-64 does.
const INTERRUPT: i32 = libc::SIGALRM;
const SIGNALS: [i32; 6] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGTRAP, INTERRUPT];
/// Where a signal's information has the address that faulted.
const FAULT_ADDRESS: u64 = 16;
/// So many commands fit a socket's buffer, so sending them cannot wait for the runner while that waits for us.
const COMMANDS_AT_ONCE: usize = 512;
const LONGEST_WAIT: Duration = Duration::from_millis(100);

pub(in crate::execute) struct Guest {
    executable: Arc<Executable>,
    process: Child,
    complaints: std::fs::File,
    reports: BufReader<UnixStream>,
    /// What is not sent yet.
    commands: Vec<u8>,
    /// A stack pointer with which the runner can start again.
    first_frame: u64,
    timeout: Duration,
}

impl Guest {
    pub fn start(executable: &Arc<Executable>, timeout: Duration) -> Result<Self, String> {
        let mut guest = Self::spawn(executable, timeout).map_err(|error| format!("cannot start QEMU: {error}"))?;
        if let Err(error) = guest.set_up() {
            let reason = guest.complaints().lines().last().map_or(error.to_string(), str::to_owned);
            return Err(format!("QEMU did not start: {reason}"));
        }
        Ok(guest)
    }

    fn spawn(executable: &Arc<Executable>, timeout: Duration) -> io::Result<Self> {
        let ((ours, theirs), complaints) = (UnixStream::pair()?, tempfile::tempfile()?);
        let file = executable.file.as_raw_fd();
        let mut command = executable.emulator.command();
        command.arg("-s").arg(STACK_BYTES.to_string()).arg(format!("/proc/self/fd/{file}"));
        command.stdin(OwnedFd::from(theirs.try_clone()?)).stdout(OwnedFd::from(theirs)).stderr(complaints.try_clone()?);
        // SAFETY: these are system calls on plain values.
        unsafe {
            command.pre_exec(move || {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                guard::check(libc::fcntl(file, libc::F_SETFD, 0))
            })
        };
        let (executable, process, reports) = (executable.clone(), command.spawn()?, BufReader::new(ours));
        Ok(Guest { executable, process, complaints, reports, commands: Vec::new(), first_frame: 0, timeout })
    }

    fn set_up(&mut self) -> io::Result<()> {
        let [READY, frame, ..] = self.report()? else { return Err(confused()) };
        self.first_frame = frame & !15;
        let numbers = &self.executable.emulator.linux.numbers;
        self.map(SCRATCH)?;
        self.map(SIGNAL_STACK)?;
        self.write_words(SCRATCH.start, &[SIGNAL_STACK.start, 0, SIGNAL_STACK.end - SIGNAL_STACK.start])?;
        self.insist(numbers.sigaltstack, [SCRATCH.start, 0, 0, 0], 0);
        // No signal is ever blocked, so a handler need not return.
        let flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_NODEFER;
        self.write_words(SCRATCH.start, &[self.executable.address(Routine::Signal), flags as u64, 0, 0])?;
        SIGNALS.iter().for_each(|&signal| self.insist(numbers.sigaction, [signal as u64, SCRATCH.start, 0, 8], 0));
        self.read_word(SCRATCH.start).map(drop)
    }

    pub fn runs(&self, executable: &Arc<Executable>) -> bool {
        Arc::ptr_eq(&self.executable, executable)
    }

    /// What it means that the conversation has broken off.
    pub fn explain(&mut self, error: &io::Error) -> Outcome {
        if error.kind() == io::ErrorKind::InvalidData {
            let _ = self.process.kill();
        }
        match self.process.wait().ok().and_then(|status| status.code()) {
            Some(code) if code as u64 == REFUSED => Outcome::NotRun("its memory cannot be mapped under QEMU".into()),
            _ => ending(&self.complaints()),
        }
    }

    fn complaints(&mut self) -> String {
        self.complaints.rewind().and_then(|()| io::read_to_string(&self.complaints)).unwrap_or_default()
    }

    fn command(&mut self, function: u64, args: &[u64]) {
        let words = [function].into_iter().chain(args.iter().copied()).chain([0; 6]).take(7);
        self.commands.extend(words.flat_map(u64::to_le_bytes));
    }

    fn routine(&mut self, routine: Routine, args: &[u64]) {
        self.command(self.executable.address(routine), args);
    }

    fn go_on(&mut self) {
        self.command(0, &[]);
    }

    fn insist(&mut self, number: u64, [a, b, c, d]: [u64; 4], result: u64) {
        self.routine(Routine::Insist, &[a, b, c, d, number, result]);
    }

    fn receive(&mut self, bytes: &mut [u8]) -> io::Result<()> {
        self.flush()?;
        self.reports.read_exact(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.reports.get_ref().write_all(&std::mem::take(&mut self.commands))
    }

    fn report(&mut self) -> io::Result<[u64; 4]> {
        let mut words = [[0; 8]; 4];
        self.receive(words.as_flattened_mut())?;
        Ok(words.map(u64::from_le_bytes))
    }

    /// Whether a report comes before the process has used `deadline` of CPU time.
    fn reports_by(&mut self, deadline: Duration) -> io::Result<bool> {
        self.flush()?;
        let mut used = Duration::ZERO;
        while self.reports.buffer().is_empty() {
            let before = std::mem::replace(&mut used, self.cpu_time()?);
            if before != Duration::ZERO && used > before {
                guard::heartbeat();
            }
            let wait = deadline.saturating_sub(used).min(LONGEST_WAIT);
            let mut socket = libc::pollfd { fd: self.reports.get_ref().as_raw_fd(), events: libc::POLLIN, revents: 0 };
            // SAFETY: the structure is valid.
            if unsafe { libc::poll(&mut socket, 1, wait.as_micros().div_ceil(1000) as i32) } > 0 {
                break;
            }
            if wait.is_zero() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn cpu_time(&self) -> io::Result<Duration> {
        let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
        // SAFETY: the structures are valid, and the process has not been waited for.
        unsafe {
            libc::clock_getcpuclockid(self.process.id() as i32, &mut clock);
            guard::check(libc::clock_gettime(clock, &mut time))?;
        }
        Ok(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
    }

    fn in_own_order(&self, word: u64) -> u64 {
        if self.executable.emulator.is_s390x() { word.swap_bytes() } else { word }
    }

    fn read_word(&mut self, address: u64) -> io::Result<u64> {
        let bytes = self.read(std::slice::from_ref(&(address..address + 8)))?;
        Ok(self.in_own_order(u64::from_le_bytes(bytes.try_into().expect("eight were read"))))
    }

    fn write_words(&mut self, address: u64, words: &[u64]) -> io::Result<()> {
        let bytes = Vec::from_iter(words.iter().flat_map(|&word| self.in_own_order(word).to_le_bytes()));
        self.write(address, &bytes)
    }

    /// Gives up the call in progress. The runner must be in generated code, or waiting for a command.
    fn abandon(&mut self) -> io::Result<()> {
        // SAFETY: the process has not been waited for, so the id is still its own.
        guard::check(unsafe { libc::kill(self.process.id() as i32, INTERRUPT) })?;
        loop {
            if let [SIGNAL, signal, _, context] = self.report()?
                && signal as i32 == INTERRUPT
            {
                return self.start_again(context);
            }
        }
    }

    /// Makes the handler that has `context` return to the runner's start.
    fn start_again(&mut self, context: u64) -> io::Result<()> {
        let linux = self.executable.emulator.linux;
        self.write_words(context + linux.pc, &[self.executable.address(Routine::Start)])?;
        self.write_words(context + linux.sp, &[self.first_frame])?;
        self.go_on();
        if self.report()?[0] == READY { Ok(()) } else { Err(confused()) }
    }

    fn fault(&mut self, signal: i32, information: u64, mut pc: u64) -> io::Result<Stop> {
        let address = self.read_word(information + FAULT_ADDRESS)?;
        // s390x has gone past such an instruction, and Cranelift marks its last byte.
        pc -= u64::from(self.executable.emulator.is_s390x() && [libc::SIGILL, libc::SIGFPE].contains(&signal));
        let under_stack = self.first_frame - STACK_BYTES - (1 << 20)..self.first_frame;
        let overflowed = signal == libc::SIGSEGV && under_stack.contains(&address);
        Ok(if overflowed { Stop::StackOverflow } else { Stop::Fault { signal, pc, address } })
    }
}

/// What QEMU's last words say of the call. The translator of 7.2 aborts on some sound s390x code, by its address.
fn ending(complaints: &str) -> Outcome {
    match complaints.lines().find(|line| line.ends_with("tcg fatal error")) {
        Some(line) => Outcome::NotRun(format!("QEMU cannot translate it: {line}")),
        None => Outcome::Crash(complaints.lines().last().unwrap_or("it ended the emulator").into()),
    }
}

fn confused() -> io::Error {
    io::ErrorKind::InvalidData.into()
}

impl Memory for Guest {
    fn read(&mut self, ranges: &[Range<u64>]) -> io::Result<Vec<u8>> {
        let (mut bytes, write) = (Vec::new(), self.executable.emulator.linux.numbers.write);
        for ranges in ranges.chunks(COMMANDS_AT_ONCE) {
            let start = bytes.len();
            for range in ranges.iter().filter(|range| !range.is_empty()) {
                self.routine(Routine::Transfer, &[1, range.start, range.end - range.start, write]);
                bytes.resize(bytes.len() + (range.end - range.start) as usize, 0);
            }
            self.receive(&mut bytes[start..])?;
        }
        Ok(bytes)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> io::Result<()> {
        if !bytes.is_empty() {
            let read = self.executable.emulator.linux.numbers.read;
            self.routine(Routine::Transfer, &[0, address, bytes.len() as u64, read]);
            self.commands.extend_from_slice(bytes);
        }
        Ok(())
    }
}

impl Machine for Guest {
    fn map(&mut self, pages: Range<u64>) -> io::Result<()> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        let mut args =
            [pages.start, pages.end - pages.start, (libc::PROT_READ | libc::PROT_WRITE) as u64, flags as u64];
        if self.executable.emulator.is_s390x() {
            // It takes them from memory, and between calls the stack has room.
            let block = self.first_frame - STACK_BYTES / 2;
            self.write_words(block, &[args[0], args[1], args[2], args[3], u64::MAX, 0])?;
            args[0] = block;
        }
        self.insist(self.executable.emulator.linux.numbers.mmap, args, pages.start);
        Ok(())
    }

    fn unmap(&mut self, pages: Range<u64>) -> io::Result<()> {
        self.insist(self.executable.emulator.linux.numbers.munmap, [pages.start, pages.end - pages.start, 0, 0], 0);
        Ok(())
    }

    fn run(&mut self, call: &mut Call, host: &mut dyn Host) -> io::Result<Result<(), Stop>> {
        let slots = adapters::to_bytes(&call.slots);
        self.write(SCRATCH.start, &slots)?;
        self.routine(Routine::Run, &[call.trampoline, call.callee, SCRATCH.start, call.repeats]);
        let mut deadline = None;
        loop {
            let stop = match self.report()? {
                // Only now has it read all that was sent, so only now may it be interrupted.
                [RUNNING, ..] => {
                    let limit = call.limit.unwrap_or(self.timeout);
                    let deadline = *deadline.get_or_insert(self.cpu_time()?.saturating_add(limit));
                    if self.reports_by(deadline)? {
                        continue;
                    }
                    self.abandon().map(|()| Stop::Timeout)?
                }
                [RETURNED, ..] => {
                    let slots = SCRATCH.start..SCRATCH.start + slots.len() as u64;
                    call.slots = adapters::from_bytes(&self.read(&[slots])?);
                    return Ok(Ok(()));
                }
                [CALLED, import, slots, _] => {
                    if host.serve(import as usize, slots, self).is_continue() {
                        self.go_on();
                        continue;
                    }
                    self.read_word(SCRATCH.start)?;
                    self.abandon().map(|()| Stop::Halted)?
                }
                [SIGNAL, signal, information, context] => {
                    let place = context + self.executable.emulator.linux.pc;
                    let pc = self.read_word(place)?;
                    if let Some(stub) = host.redirect(pc) {
                        self.write_words(place, &[stub])?;
                        self.go_on();
                        continue;
                    }
                    let stop = self.fault(signal as i32, information, pc)?;
                    self.start_again(context).map(|()| stop)?
                }
                _ => return Err(confused()),
            };
            return Ok(Err(stop));
        }
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_of_the_translator_is_not_blamed_on_the_code() {
        let last = "qemu: uncaught target signal 6 (Aborted) - core dumped";
        assert!(matches!(ending(&format!("tcg.c:3243: tcg fatal error\n{last}\n")), Outcome::NotRun(_)));
        assert!(matches!(ending(last), Outcome::Crash(reason) if reason == last));
    }
}
