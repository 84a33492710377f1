//! Doing two things at once, or one after the other where the machine has no thread to spare.

use std::sync::Mutex;
use std::thread;

pub fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, &beside);
        let first = here();
        (first, worker.ok().and_then(|worker| worker.join().ok()).unwrap_or_else(&beside))
    })
}

/// `items.iter().map(work)`, in their order, on up to `threads` threads. Each takes the next share when it is free,
/// since a new thread can wait for milliseconds before it gets a processor of its own.
pub fn map<T: Sync, R: Send>(items: &[T], threads: usize, work: &(impl Fn(&T) -> R + Sync)) -> Vec<R> {
    /// Fewer items are done sooner than a thread is started.
    const SHARE: usize = 32;
    map_in_shares(items, SHARE, threads, work)
}

/// [`map`] for work so slow that one item is worth a thread, such as running a program.
pub fn map_slow<T: Sync, R: Send>(items: &[T], work: &(impl Fn(&T) -> R + Sync)) -> Vec<R> {
    const MAX_THREADS: usize = 8;
    map_in_shares(items, 1, thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS), work)
}

fn map_in_shares<T: Sync, R: Send>(
    items: &[T],
    share: usize,
    threads: usize,
    work: &(impl Fn(&T) -> R + Sync),
) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let shares = Mutex::new(items.chunks(share).zip(results.chunks_mut(share)));
    let next_share = || shares.lock().ok()?.next();
    let work_off = || {
        for (item, result) in std::iter::from_fn(next_share).flat_map(|(items, results)| items.iter().zip(results)) {
            *result = Some(work(item));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(items.len().div_ceil(share)) {
            // The others do the work of one that cannot be started.
            let _ = thread::Builder::new().spawn_scoped(scope, work_off);
        }
        work_off();
    });
    results.into_iter().flatten().collect()
}
