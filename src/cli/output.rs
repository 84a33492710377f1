//! Results go to standard output, everything else to standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use serde_json::json;

use crate::system::error::{Code, Failure};
use crate::system::notice::{Level, Notice};
use crate::system::text::show;

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints `value` for a script, or `lines` for a person.
    pub fn result(self, value: &impl Serialize, lines: impl FnOnce() -> Vec<String>) -> Result<()> {
        let text = if self.json {
            serde_json::to_string(value)? + "\n"
        } else {
            lines().iter().flat_map(|line| [line, "\n"]).collect()
        };
        self.stream(text.as_bytes())
    }

    /// A reader that has left, as `head` does, is no error.
    pub fn stream(self, mut bytes: impl io::Read) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match io::copy(&mut bytes, &mut stdout).and_then(|_| stdout.flush()) {
            Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// A name for another program to read, or escaped if a terminal is going to.
    pub fn escape_if_terminal(self, text: &str) -> String {
        if io::stdout().is_terminal() { show(text) } else { text.to_owned() }
    }

    pub fn note(self, text: &str) {
        self.say(&Notice::info(text));
    }

    /// Prints a notice that speaks for itself.
    pub fn say(self, notice: &Notice) {
        let _ = writeln!(io::stderr(), "{}", notice.printable());
    }

    /// Prints a notice after the word for its level.
    pub fn tell(self, notice: &Notice) {
        let word = match notice.level {
            Level::Info => "note",
            Level::Warning => "warning",
            Level::Error => "error",
        };
        let _ = writeln!(io::stderr(), "{word}: {}", notice.printable());
    }

    pub fn fail(self, error: &anyhow::Error) -> ExitCode {
        let failure = Failure::of(error);
        if !self.json || self.result(&json!({ "error": failure }), Vec::new).is_err() {
            self.tell(&Notice::of_failure(&failure).at(Level::Error));
        }
        ExitCode::FAILURE
    }

    /// Also prints `--help` and `--version`, which clap hands over as errors.
    pub fn usage(self, error: &clap::Error) -> ExitCode {
        if !error.use_stderr() {
            let _ = error.print();
            return ExitCode::SUCCESS;
        }
        let text = error.to_string();
        if self.json {
            self.fail(
                &Code::Usage
                    .because(text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default())
                    .into(),
            );
        } else {
            self.note(text.trim_end());
        }
        ExitCode::from(2)
    }
}

/// A result that is in part a failure.
#[derive(Serialize)]
pub struct Partial<T> {
    #[serde(flatten)]
    pub result: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Failure>,
}

impl<T> Partial<T> {
    pub fn exit_code(&self) -> ExitCode {
        if self.error.is_some() { ExitCode::FAILURE } else { ExitCode::SUCCESS }
    }
}
