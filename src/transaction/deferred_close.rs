//! Closing a deleted file is what frees its blocks, and can take longer than copying it did. Nothing
//! depends on that, so it is done on other threads.

use std::ops::Deref;
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, LazyLock, Mutex};
use std::thread;

use fs_err::File;

const THREADS: usize = 4;
const MAX_OPEN: usize = 64;

/// How many files may be open only to be closed: a quarter of what `ulimit -n` allows.
fn allowance() -> usize {
    #[cfg(unix)]
    if let Some(limit) = rustix::process::getrlimit(rustix::process::Resource::Nofile).current {
        return (limit / 4).min(MAX_OPEN as u64) as usize;
    }
    MAX_OPEN
}

static CLOSERS: LazyLock<SyncSender<File>> = LazyLock::new(|| {
    let backlog = allowance().saturating_sub(THREADS);
    let (sender, receiver) = mpsc::sync_channel(backlog);
    let receiver = Arc::new(Mutex::new(receiver));
    for _ in 0..THREADS.min(backlog) {
        let receiver = receiver.clone();
        let next = move || receiver.lock().ok()?.recv().ok();
        // If no thread starts, sending fails and the file is closed on the spot.
        let _ = thread::Builder::new().stack_size(64 << 10).spawn(move || std::iter::from_fn(next).for_each(drop));
    }
    sender
});

pub struct DeferredClose(Option<File>);

impl DeferredClose {
    pub fn new(file: File) -> Self {
        Self(Some(file))
    }
}

impl Deref for DeferredClose {
    type Target = File;

    fn deref(&self) -> &File {
        self.0.as_ref().expect("it is there until it is dropped")
    }
}

impl Drop for DeferredClose {
    fn drop(&mut self) {
        // Windows keeps a deleted name taken for as long as the file is open.
        if let Some(file) = self.0.take().filter(|_| cfg!(unix)) {
            let _ = CLOSERS.send(file);
        }
    }
}
