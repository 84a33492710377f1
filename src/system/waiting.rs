//! Waiting for another process. After a second the user is told for whom, and can always interrupt.

use std::io::Write;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::interrupt;
use super::text::show_lines;

const SILENT_FOR: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

static TELL: OnceLock<fn(&str)> = OnceLock::new();

/// Sends the notes about waiting to `tell`, in place of standard error.
pub(crate) fn report_to(tell: fn(&str)) {
    TELL.get_or_init(|| tell);
}

pub(crate) struct Wait {
    started: Instant,
    last_note: Option<String>,
}

impl Wait {
    pub(crate) fn start() -> Self {
        Self { started: Instant::now(), last_note: None }
    }

    pub(crate) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Whether the wait has become long enough for a person to wonder.
    pub(crate) fn is_long(&self) -> bool {
        self.elapsed() >= SILENT_FOR
    }

    /// Sleeps for a moment before the caller looks again. Fails if the user has interrupted.
    pub(crate) fn pause(&mut self, for_whom: impl FnOnce() -> String) -> Result<()> {
        self.check(for_whom)?;
        std::thread::sleep((self.elapsed() / 8).clamp(Duration::from_micros(200), LONGEST_PAUSE));
        Ok(())
    }

    /// [`Self::pause`] for a caller that does its own sleeping.
    pub(crate) fn check(&mut self, for_whom: impl FnOnce() -> String) -> Result<()> {
        if self.is_long() {
            let note = show_lines(&format!("Waiting for {}", for_whom()));
            if self.last_note.as_ref() != Some(&note) {
                match TELL.get() {
                    Some(tell) => tell(&note),
                    None => drop(writeln!(std::io::stderr(), "{note}. Press Ctrl-C to stop.")),
                }
                self.last_note = Some(note);
            }
        }
        interrupt::check()
    }
}
