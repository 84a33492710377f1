//! Has the disk begin to write a batch's copies while the later ones are still being made. It would otherwise
//! stand idle until the batch is synced. This is only a hint: the sync alone makes anything durable.

use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use super::disk::Syncs;

/// Runs `write`, which calls its argument with each file that it has completed. None is open afterwards.
pub fn alongside(syncs: Syncs, write: impl FnOnce(&dyn Fn(PathBuf))) {
    let (sender, written) = mpsc::channel();
    thread::scope(|scope| {
        if matches!(syncs, Syncs::Shared) {
            // Without the thread, the sync does it all.
            let _ = thread::Builder::new().spawn_scoped(scope, || written.into_iter().for_each(begin));
        }
        write(&move |file| drop(sender.send(file)));
    });
}

#[cfg(target_os = "linux")]
fn begin(file: PathBuf) {
    use std::os::fd::AsRawFd;
    if let Ok(file) = std::fs::File::open(file) {
        // SAFETY: the call takes no pointer, and the file is open. It does not wait, so any error is left for the sync.
        unsafe { libc::sync_file_range(file.as_raw_fd(), 0, 0, libc::SYNC_FILE_RANGE_WRITE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn begin(_: PathBuf) {}
