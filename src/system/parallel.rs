//! Doing two things at once, or one after the other where the machine has no thread to spare.

use std::thread;

pub(crate) fn join<A, B: Send>(here: impl FnOnce() -> A, beside: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let worker = thread::Builder::new().spawn_scoped(scope, &beside);
        let first = here();
        (first, worker.ok().and_then(|worker| worker.join().ok()).unwrap_or_else(&beside))
    })
}

/// `items.iter().map(work)`, in their order, on up to `threads` threads.
pub(crate) fn map<T: Sync, R: Send>(items: &[T], threads: usize, work: &(impl Fn(&T) -> R + Sync)) -> Vec<R> {
    /// Fewer items are done sooner than a thread is started.
    const WORTH_A_THREAD: usize = 32;
    if threads < 2 || items.len() < WORTH_A_THREAD {
        return items.iter().map(work).collect();
    }
    let (first, second) = items.split_at(items.len() / 2);
    let (mut all, rest) = join(|| map(first, threads / 2, work), || map(second, threads / 2, work));
    all.extend(rest);
    all
}
