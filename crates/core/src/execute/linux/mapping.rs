//! Pages from the kernel, at addresses of our choice.

use std::io;
use std::ops::Range;

/// Maps zeroed, writable pages. Fails if any of them is in use.
pub(super) fn map(pages: Range<u64>) -> io::Result<()> {
    let (start, len) = (pages.start as *mut libc::c_void, (pages.end - pages.start) as usize);
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: without `MAP_FIXED` the address is a hint, so no existing mapping is replaced.
    let mapped = unsafe { libc::mmap(start, len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
    if mapped == libc::MAP_FAILED {
        return Err(io::Error::last_os_error());
    }
    if mapped != start {
        // SAFETY: these pages were mapped just now.
        unsafe { libc::munmap(mapped, len) };
        return Err(io::ErrorKind::AddrInUse.into());
    }
    Ok(())
}

/// # Safety
///
/// The pages must be from [`map`], and no Rust reference may point into them.
pub(super) unsafe fn unmap(pages: Range<u64>) {
    // SAFETY: the caller's promise.
    unsafe { libc::munmap(pages.start as *mut _, (pages.end - pages.start) as usize) };
}

/// # Safety
///
/// As for [`unmap`].
pub(super) unsafe fn make_executable(pages: Range<u64>) -> io::Result<()> {
    let len = (pages.end - pages.start) as usize;
    // SAFETY: the caller's promise.
    super::guard::check(unsafe { libc::mprotect(pages.start as *mut _, len, libc::PROT_READ | libc::PROT_EXEC) })
}
