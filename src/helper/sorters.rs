//! Sorting what an ended worktree held, on a thread, so that the user need not wait for it.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};

use super::pipe;
use super::protocol::PiState;
use crate::system::notice::Notice;
use crate::system::waiting;
use crate::worktree::kept::sorting;

#[derive(Default)]
pub struct Sorters {
    threads: RefCell<Vec<JoinHandle<()>>>,
    is_pi_gone: Arc<AtomicBool>,
}

impl Sorters {
    /// Finishes the repository's sortings. Print mode is about to exit, so it waits, and gets the notices here.
    pub fn sort(&self, seat: u32, common_dir: &Path, state: &PiState) -> Vec<Notice> {
        if sorting::unfinished(common_dir).is_empty() {
            return Vec::new();
        }
        let (folder, is_pi_gone) = (common_dir.to_owned(), self.is_pi_gone.clone());
        let tell = move |notices| {
            pipe::tell(seat, notices);
            !is_pi_gone.load(SeqCst)
        };
        let sort = move || waiting::silently(|| sorting::finish_all(&folder, tell));
        match state.can_ask.then(|| thread::Builder::new().spawn(sort).ok()).flatten() {
            Some(thread) => self.threads.borrow_mut().push(thread),
            None => return sorting::finish_all_now(common_dir),
        }
        Vec::new()
    }
}

/// The helper outlives pi until the sorting has ended.
impl Drop for Sorters {
    fn drop(&mut self) {
        self.is_pi_gone.store(true, SeqCst);
        self.threads.take().into_iter().for_each(|thread| drop(thread.join()));
    }
}
