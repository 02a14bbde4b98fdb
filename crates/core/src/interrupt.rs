//! Leaves no temporary file behind when the process is told to end.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The folders to remove. The process does not end while this is locked.
static FOLDERS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

#[cfg(unix)]
const SIGNALS: [i32; 3] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP];

fn folders() -> MutexGuard<'static, Vec<PathBuf>> {
    FOLDERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From now on, an interrupt ends the process only once it has tidied up. For a program's `main`.
pub fn tidy_on_interrupt() -> io::Result<()> {
    #[cfg(unix)]
    {
        let mut signals =
            signal_hook::iterator::Signals::new(SIGNALS.into_iter().filter(|&signal| !is_ignored(signal)))?;
        std::thread::Builder::new().spawn(move || {
            for signal in signals.forever() {
                let folders = folders();
                for folder in &*folders {
                    // Another thread may still be filling it, which the new name stops.
                    let aside = folder.with_extension("gone");
                    let _ = std::fs::rename(folder, &aside).and_then(|()| std::fs::remove_dir_all(&aside));
                }
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        })?;
    }
    Ok(())
}

/// As under `nohup`.
#[cfg(unix)]
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zero is a valid `sigaction`, and this only reads the current one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// For a forked child, which would otherwise pass its own signals to its parent. It ends when that does.
#[cfg(all(target_arch = "x86_64", target_os = "linux"))]
pub(crate) fn forget() {
    // SAFETY: the call takes plain integers.
    SIGNALS.into_iter().for_each(|signal| _ = unsafe { libc::signal(signal, libc::SIG_IGN) });
}

/// Runs a short piece of `work` to its end, even if an interrupt comes.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = folders();
    work()
}

/// A temporary folder that an interrupt removes too.
pub(crate) struct Scratch(Option<tempfile::TempDir>);

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let mut folders = folders();
        let folder = tempfile::Builder::new().prefix("shiftfold-").tempdir()?;
        folders.push(folder.path().to_owned());
        Ok(Scratch(Some(folder)))
    }

    pub fn path(&self) -> &Path {
        self.0.as_ref().expect("it lives until the drop").path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let mut folders = folders();
        folders.retain(|folder| folder != self.path());
        self.0 = None;
    }
}
