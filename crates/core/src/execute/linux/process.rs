//! The child process, and the messages that it sends back.
//!
//! A message is a 32-bit length and one job's result. The two processes share no memory.

use std::io::{self, BufReader, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::calls::Sandbox;
use super::guard::{self, Guard, HEARTBEAT};
use crate::panic::{catch_panic, install_hook};

/// How long past the time limit a child may stay silent.
const PATIENCE: Duration = Duration::from_secs(60);

/// Runs `job` for each of `0..jobs`, in order, in a forked child, and gives the results.
///
/// Each call in a job gets `timeout` of CPU time. If the child dies, that job's result is the
/// reason, and a new child carries on; so does one after a job in which a call crashed. What a job
/// changes in memory is lost. It must take no lock that another thread may hold, such as that of
/// standard output.
pub fn sandbox<T: Serialize + DeserializeOwned>(
    timeout: Duration,
    jobs: usize,
    mut job: impl FnMut(&mut Sandbox, usize) -> T,
) -> Vec<Result<T, String>> {
    install_hook();
    let mut results = Vec::with_capacity(jobs);
    while results.len() < jobs {
        let first = results.len();
        let child = Child::fork(|parent| serve(parent, timeout, first..jobs, &mut job));
        let ending = match child {
            Ok(child) => child.collect(timeout, jobs, &mut results),
            Err(error) => Err(format!("cannot start a process: {error}")),
        };
        match ending {
            Ok(()) if results.len() > first => {}
            Ok(()) => results.push(Err("the sandbox exited".into())),
            Err(cause) => results.push(Err(cause)),
        }
    }
    results
}

fn serve<T: Serialize>(
    mut parent: &UnixStream,
    timeout: Duration,
    jobs: std::ops::Range<usize>,
    job: &mut impl FnMut(&mut Sandbox, usize) -> T,
) -> io::Result<()> {
    let parent_fd = parent.as_raw_fd();
    let mut send = |result: Result<T, String>| {
        let mut message = postcard::to_extend(&result, vec![0; 4]).map_err(io::Error::other)?;
        let length = u32::try_from(message.len() - 4).map_err(io::Error::other)?;
        message[..4].copy_from_slice(&length.to_le_bytes());
        parent.write_all(&message)
    };
    let guard = match Guard::install(timeout, parent_fd) {
        Ok(guard) => guard,
        Err(error) => return send(Err(format!("cannot set up the sandbox: {error}"))),
    };
    let mut sandbox = std::mem::ManuallyDrop::new(Sandbox::new(guard, timeout));
    for index in jobs {
        let result = catch_panic(|| job(&mut sandbox, index));
        let spent = sandbox.crashed || result.is_err();
        send(result.map_err(|message| format!("panicked: {message}")))?;
        if spent {
            break;
        }
    }
    Ok(())
}

struct Child {
    pid: libc::pid_t,
    messages: BufReader<UnixStream>,
}

impl Child {
    fn fork(work: impl FnOnce(&UnixStream) -> io::Result<()>) -> io::Result<Self> {
        // Another thread's child must not inherit the sending end, or it would never close.
        static FORKING: Mutex<()> = Mutex::new(());
        let _alone = FORKING.lock().unwrap_or_else(PoisonError::into_inner);
        let (receiver, sender) = UnixStream::pair()?;
        // SAFETY: the child uses only the allocator, which the C library keeps usable across a
        // fork, and never returns into the frames of its parent.
        let pid = unsafe { libc::fork() };
        guard::check(pid)?;
        if pid == 0 {
            // SAFETY: both system calls take plain integers.
            unsafe {
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                crate::interrupt::forget();
                let served = matches!(catch_panic(|| work(&sender)), Ok(Ok(())));
                libc::_exit(i32::from(!served));
            }
        }
        let messages = BufReader::new(receiver);
        Ok(Self { pid, messages })
    }

    /// Reads results until there are `jobs`, or the child ends. An error is the next job's result.
    fn collect<T: DeserializeOwned>(
        mut self,
        timeout: Duration,
        jobs: usize,
        results: &mut Vec<Result<T, String>>,
    ) -> Result<(), String> {
        let patience = Some(timeout.saturating_add(PATIENCE));
        let mut reading = self.messages.get_ref().set_read_timeout(patience);
        while reading.is_ok() && results.len() < jobs {
            reading = self.receive().map(|result| results.push(result));
        }
        let closed = matches!(&reading, Err(e) if e.kind() == io::ErrorKind::UnexpectedEof);
        let status = self.reap(!closed);
        match reading {
            Ok(()) => Ok(()),
            Err(_) if closed => explain(status),
            Err(e) if e.kind() == io::ErrorKind::WouldBlock => Err("stopped responding".into()),
            Err(e) => Err(format!("crashed: the sandbox was corrupted ({e})")),
        }
    }

    fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Result<T, String>> {
        let mut length = HEARTBEAT;
        while length == HEARTBEAT {
            self.messages.read_exact(&mut length)?;
        }
        let length = u64::from(u32::from_le_bytes(length));
        let mut message = Vec::new();
        if (&mut self.messages).take(length).read_to_end(&mut message)? as u64 != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        catch_panic(|| postcard::from_bytes(&message)).map_err(io::Error::other)?.map_err(io::Error::other)
    }

    fn reap(self, kill: bool) -> i32 {
        let mut status = 0;
        // SAFETY: the child has not been waited for, so the id is still its own.
        unsafe {
            if kill {
                libc::kill(self.pid, libc::SIGKILL);
            }
            while guard::check(libc::waitpid(self.pid, &mut status, 0))
                .is_err_and(|error| error.kind() == io::ErrorKind::Interrupted)
            {}
        }
        status
    }
}

/// Why a child ended early, unless it retired in good order.
fn explain(status: i32) -> Result<(), String> {
    let signal = match libc::WEXITSTATUS(status) {
        _ if libc::WIFSIGNALED(status) => libc::WTERMSIG(status),
        0 => return Ok(()),
        code if code > guard::SIGNAL_STATUS => code - guard::SIGNAL_STATUS,
        code => return Err(format!("the sandbox exited with status {code}")),
    };
    Err(match signal {
        guard::TICK => "timed out".into(),
        _ => format!("crashed: {}", guard::describe(signal)),
    })
}
