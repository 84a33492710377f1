//! Finishes a move in the background, once the session is in place: repoints its forks, and closes the record.
//!
//! Finding the forks takes long in a large store, and rewriting them needs the store's lock. pi waits
//! for neither.

use std::sync::mpsc::Sender;

use crate::helper::pipe::Input;
use crate::moves::forks::Forks;
use crate::moves::runner;
use crate::session::Store;
use crate::system::notice::Notice;
use crate::system::own_command::PI_CWD;
use crate::system::waiting::Wait;
use crate::transaction::Settled;
use crate::transaction::lock::StoreLock;

enum ForkSearch {
    NotStarted,
    Running(u64),
    Done(Forks),
}

struct ClosingMove {
    seat: u32,
    settled: Settled,
    search: ForkSearch,
}

pub struct Closing {
    jobs: Vec<ClosingMove>,
    inputs: Sender<Input>,
    searches: u64,
}

impl Closing {
    pub fn new(inputs: Sender<Input>) -> Self {
        Self { jobs: Vec::new(), inputs, searches: 0 }
    }

    /// Returns the warnings that are known by now.
    pub fn add(&mut self, store: &Store, seat: u32, mut settled: Settled) -> Vec<Notice> {
        let mut warnings = std::mem::take(&mut settled.outcome.warnings);
        let mut job = ClosingMove { seat, settled, search: ForkSearch::NotStarted };
        // The shell waits for all of it, so that an `undo` can follow at once.
        if job.settled.command().is_some() || job.settled.moved().next().is_none() {
            job.search_on_this_thread(store);
            warnings.extend(self.close(store, job));
        } else {
            self.jobs.push(job);
        }
        warnings
    }

    pub fn found(&mut self, search: u64, forks: Forks) {
        if let Some(job) =
            self.jobs.iter_mut().find(|job| matches!(job.search, ForkSearch::Running(own) if own == search))
        {
            job.search = ForkSearch::Done(forks);
        }
    }

    pub fn is_waiting_for_lock(&self) -> bool {
        self.jobs.iter().any(|job| matches!(job.search, ForkSearch::Done(_)))
    }

    /// Does what can be done without waiting. Returns each seat's warnings.
    pub fn advance(&mut self, store: &Store) -> Vec<(u32, Vec<Notice>)> {
        let mut warnings = Vec::new();
        for mut job in std::mem::take(&mut self.jobs) {
            if matches!(job.search, ForkSearch::NotStarted) {
                self.start_search(store, &mut job);
            }
            warnings.push((job.seat, self.close(store, job)));
        }
        warnings
    }

    /// The helper is about to exit. If the store stays locked, the record is left to the next command.
    pub fn finish(mut self, store: &Store) {
        self.jobs.iter_mut().for_each(|job| job.search_on_this_thread(store));
        let mut wait = Wait::start();
        while !self.jobs.is_empty() && !wait.is_long() {
            self.advance(store);
            let _ = wait.pause(String::new);
        }
    }

    fn start_search(&mut self, store: &Store, job: &mut ClosingMove) {
        self.searches += 1;
        let (search, inputs, own_store) = (self.searches, self.inputs.clone(), store.clone());
        let moves: Vec<_> = job.settled.moved().cloned().collect();
        let scan = move || drop(inputs.send(Input::Forks(search, Forks::scan(&own_store, &moves))));
        match std::thread::Builder::new().spawn(scan) {
            Ok(_) => job.search = ForkSearch::Running(search),
            Err(_) => job.search_on_this_thread(store),
        }
    }

    /// Closes the job and returns its warnings, or keeps it for later.
    fn close(&mut self, store: &Store, mut job: ClosingMove) -> Vec<Notice> {
        if let ForkSearch::Done(forks) = &mut job.search {
            if !job.settled.moved().any(|mv| forks.any_of(mv)) {
                return runner::close_without_forks(store, job.settled).warnings;
            }
            match StoreLock::try_acquire(store) {
                Ok(Some(lock)) => return runner::close(&lock, job.settled, forks).warnings,
                Ok(None) => {}
                Err(error) => {
                    return vec![
                        Notice::warning(format!("forks were not repointed: {error:#}"))
                            .hint(format!("`{PI_CWD} doctor --fix` does that")),
                    ];
                }
            }
        }
        self.jobs.push(job);
        Vec::new()
    }
}

impl ClosingMove {
    fn search_on_this_thread(&mut self, store: &Store) {
        self.search = ForkSearch::Done(Forks::scan_if_moved(store, &self.settled));
    }
}
