//! Pages from the kernel.

use std::io;
use std::ops::Range;
use std::ptr;

/// Private pages, inaccessible until `protect` says otherwise.
pub(super) struct Mapping {
    pub start: usize,
    len: usize,
}

impl Mapping {
    pub fn reserve(len: usize) -> io::Result<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: the kernel picks an address that nothing else uses.
        let start = unsafe { libc::mmap(ptr::null_mut(), len, libc::PROT_NONE, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let start = start as usize;
        Ok(Self { start, len })
    }

    /// `offsets` must start on a page boundary.
    pub fn protect(&self, offsets: Range<usize>, protection: i32) -> io::Result<()> {
        assert!(offsets.end <= self.len);
        let start = (self.start + offsets.start) as *mut libc::c_void;
        // SAFETY: the pages are this mapping's, and no Rust reference points into them.
        super::guard::check(unsafe { libc::mprotect(start, offsets.len(), protection) })
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the pages are this mapping's.
        unsafe { libc::munmap(self.start as *mut libc::c_void, self.len) };
    }
}
