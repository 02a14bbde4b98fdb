//! An allocator that finds the exact peak of the heap.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    /// The bytes in use and their peak. It is `None` outside `peak`, so that an instruction count
    /// pays for one test and no more.
    static USE: Cell<Option<(isize, isize)>> = const { Cell::new(None) };
}

/// Runs `work`, and gives the most bytes that it had allocated at once, on this thread.
pub fn peak<T>(work: impl FnOnce() -> T) -> (T, isize) {
    USE.set(Some((0, 0)));
    let result = work();
    (result, USE.take().map_or(0, |(_, peak)| peak))
}

fn note(change: isize) {
    if let Some((now, peak)) = USE.get() {
        USE.set(Some((now + change, peak.max(now + change))));
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        note(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        note(layout.size() as isize);
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        note(size as isize - layout.size() as isize);
        unsafe { System.realloc(pointer, layout, size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        note(-(layout.size() as isize));
        unsafe { System.dealloc(pointer, layout) }
    }
}
