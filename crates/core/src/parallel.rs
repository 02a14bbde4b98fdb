//! Work on rayon's threads, with results in order.

use std::sync::{Arc, mpsc};
use std::thread;

/// Cranelift, its interpreter and the prover recurse over their input. Only the pages touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// Applies `work` to every item, on all cores.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    in_order(cores(), items, work, |results| results.collect())
}

/// Like [`parallel_map`], but hands each result to `deliver` as soon as those before it are done.
pub fn parallel_for_each<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync, deliver: impl FnMut(R)) {
    in_order(cores(), items, work, |results| results.for_each(deliver));
}

/// `consume` reads the results on the calling thread, as they come. No item is started once it has ended.
pub fn in_order<T: Sync, R: Send, O>(
    threads: usize,
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
    consume: impl FnOnce(&mut dyn Iterator<Item = R>) -> O,
) -> O {
    // Each call has a pool of its own: a worker that waited here for a shared one could be waiting for itself.
    let room = room_for_stacks();
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads.min(items.len()).min(room / STACK_BYTES).max(1))
        .stack_size(STACK_BYTES.min(room));
    let work = &work;
    let Ok(pool) = pool.build() else { return consume(&mut items.iter().map(work)) };
    pool.in_place_scope_fifo(|scope| {
        let reader = Arc::new(());
        let results = Vec::from_iter(items.iter().map(|item| {
            let ((sender, result), reader) = (mpsc::sync_channel(1), Arc::downgrade(&reader));
            scope.spawn_fifo(move |_| drop((reader.strong_count() > 0).then(|| sender.send(work(item)))));
            result
        }));
        // After a panic there is no result, and the scope passes the panic on.
        consume(&mut results.into_iter().map_while(|result| result.recv().ok()))
    })
}

/// Under a limit on address space, most of that is left for the heap.
fn room_for_stacks() -> usize {
    #[cfg(unix)]
    {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the structure is valid.
        unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
        usize::try_from(limit.rlim_cur / 16).unwrap_or(usize::MAX)
    }
    #[cfg(not(unix))]
    usize::MAX
}

fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}
