//! Running work on several threads. If no thread can be started, the work runs on the caller's.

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
    const CHUNK_SIZE: usize = 32;
    map_in_chunks(items, CHUNK_SIZE, threads, work)
}

/// [`map`] for work so slow that one item is worth a thread, such as running a program.
pub fn map_slow<T: Sync, R: Send>(items: &[T], work: &(impl Fn(&T) -> R + Sync)) -> Vec<R> {
    const MAX_THREADS: usize = 8;
    map_in_chunks(items, 1, thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS), work)
}

fn map_in_chunks<T: Sync, R: Send>(
    items: &[T],
    chunk_size: usize,
    threads: usize,
    work: &(impl Fn(&T) -> R + Sync),
) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let chunks = Mutex::new(items.chunks(chunk_size).zip(results.chunks_mut(chunk_size)));
    let next_chunk = || chunks.lock().ok()?.next();
    let worker = || {
        for (item, result) in std::iter::from_fn(next_chunk).flat_map(|(items, results)| items.iter().zip(results)) {
            *result = Some(work(item));
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads.min(items.len().div_ceil(chunk_size)) {
            // The others do the work of one that cannot be started.
            let _ = thread::Builder::new().spawn_scoped(scope, worker);
        }
        worker();
    });
    results.into_iter().flatten().collect()
}
