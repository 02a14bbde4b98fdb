//! Work spread over all cores, with results in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

/// Cranelift and its interpreter recurse over their input. Only the pages touched cost memory.
const STACK_BYTES: usize = 256 << 20;

/// Applies `work` to every item, on threads with large stacks, and keeps the order.
pub fn parallel_map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let mut results = Vec::with_capacity(items.len());
    parallel_for_each(items, work, |result| results.push(result));
    results
}

/// Like [`parallel_map`], but hands each result to `deliver`, on the calling thread, as soon as
/// those before it are done.
pub fn parallel_for_each<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync, mut deliver: impl FnMut(R)) {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in 0..cores.min(items.len()) {
            let (sender, next, work) = (sender.clone(), &next, &work);
            let worker = move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(item) = items.get(index) else { break };
                    if sender.send((index, work(item))).is_err() {
                        break;
                    }
                }
            };
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, worker)
                .expect("the system can start a thread");
        }
        drop(sender);

        let mut early = BTreeMap::new();
        let mut due = 0;
        for (index, result) in receiver {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                deliver(result);
                due += 1;
            }
        }
    });
}
