//! Waiting for another process. After a second the user is told for whom, and can always interrupt.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::interrupt;
use super::text::show_lines;

const SILENT_FOR: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

static TELL: OnceLock<fn(&str)> = OnceLock::new();
thread_local!(static STEP: RefCell<Option<String>> = const { RefCell::new(None) });
thread_local!(static IS_SILENT: Cell<bool> = const { Cell::new(false) });

/// Sends the notes about waiting to `tell`, in place of standard error.
pub fn report_to(tell: fn(&str)) {
    TELL.get_or_init(|| tell);
}

/// Runs `work`. A long wait in it is announced as `step`, such as "Fetching origin/main", in place of "Waiting for git".
pub fn doing<T>(step: impl Into<String>, work: impl FnOnce() -> T) -> T {
    let outer = STEP.replace(Some(step.into()));
    let result = work();
    STEP.set(outer);
    result
}

/// Runs `work`, which nobody waits for, so a long wait in it is not announced.
pub fn silently<T>(work: impl FnOnce() -> T) -> T {
    let before = IS_SILENT.replace(true);
    let result = work();
    IS_SILENT.set(before);
    result
}

pub struct Wait {
    started: Instant,
    last_note: Option<String>,
    last_message_time: Instant,
}

impl Wait {
    pub fn start() -> Self {
        Self { started: Instant::now(), last_note: None, last_message_time: Instant::now() }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Whether the wait has become long enough for a person to wonder.
    pub fn is_long(&self) -> bool {
        self.elapsed() >= SILENT_FOR
    }

    /// Sleeps for a moment before the caller looks again. Fails if the user has interrupted.
    pub fn pause(&mut self, for_whom: impl FnOnce() -> String) -> Result<()> {
        self.check(for_whom)?;
        std::thread::sleep((self.elapsed() / 8).clamp(Duration::from_micros(200), LONGEST_PAUSE));
        Ok(())
    }

    /// [`Self::pause`] for a caller that does its own sleeping.
    pub fn check(&mut self, for_whom: impl FnOnce() -> String) -> Result<()> {
        self.say(|| STEP.with_borrow(Clone::clone).unwrap_or_else(|| format!("Waiting for {}", for_whom())))
    }

    /// For long work of our own: says how far it has come, once a second. Fails if the user has interrupted.
    pub fn progress(&mut self, how_far: impl FnOnce() -> String) -> Result<()> {
        if self.last_message_time.elapsed() < SILENT_FOR { interrupt::check() } else { self.say(how_far) }
    }

    fn say(&mut self, note: impl FnOnce() -> String) -> Result<()> {
        if self.is_long() && !IS_SILENT.get() {
            let note = show_lines(&note());
            if self.last_note.as_ref() != Some(&note) {
                tell(&note);
                (self.last_note, self.last_message_time) = (Some(note), Instant::now());
            }
        }
        interrupt::check()
    }
}

/// Two threads that wait for the same thing say so once.
fn tell(note: &str) {
    static LAST: Mutex<Option<(String, Instant)>> = Mutex::new(None);
    let last = LAST.lock().unwrap_or_else(PoisonError::into_inner).replace((note.to_owned(), Instant::now()));
    if last.is_some_and(|(said, when)| said == note && when.elapsed() < SILENT_FOR) {
        return;
    }
    match TELL.get() {
        Some(tell) => tell(note),
        None => drop(writeln!(std::io::stderr(), "{note}. Press Ctrl-C to stop.")),
    }
}
