//! Reads the extension's calls from standard input, and writes answers and events to standard output.

use std::collections::HashMap;
use std::io::{BufRead, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::protocol::Event;
use crate::adopt::LeftBehind;
use crate::moves::forks::Forks;
use crate::system::interrupt;
use crate::system::notice::Notice;

/// The extension replaces a helper that owes it an answer and stays silent for several times this long.
const ALIVE_EVERY: Duration = Duration::from_millis(500);

/// What wakes the helper's main thread, which is the only one that changes files.
pub enum Input {
    Call(Value),
    /// The fields that can be read of a call with half of a surrogate pair, which JavaScript allows and Rust does not.
    BrokenCall(Value),
    /// The shell has left requests.
    Requests,
    /// The search for forks that had this number has ended.
    Forks(u64, Forks),
    /// The search for sessions that were left behind has found some, for this seat.
    LeftBehind(u32, LeftBehind),
    /// pi is gone.
    End,
}

/// Writes one line to pi. If pi is gone, the end of our input says so.
pub fn send(message: &impl Serialize) {
    if let Ok(line) = serde_json::to_string(message) {
        let _ = std::io::stdout().lock().write_all((line + "\n").as_bytes());
    }
}

pub fn tell(seat: u32, notices: Vec<Notice>) {
    if !notices.is_empty() {
        send(&Event::Notices { seat, notices });
    }
}

/// Reads on a thread of its own, so that an interruption or the end of pi reaches a call that is waiting.
pub fn read_calls(inputs: Sender<Input>) -> Result<()> {
    thread::Builder::new().spawn(move || {
        for line in std::io::stdin().lock().split(b'\n').map_while(Result::ok) {
            let Some(input) = read_call(&line) else { continue };
            if matches!(&input, Input::Call(call) if call["op"] == "interrupt") {
                interrupt::set_requested(true);
            }
            let _ = inputs.send(input);
        }
        interrupt::set_requested(true);
        let _ = inputs.send(Input::End);
    })?;
    Ok(())
}

fn read_call(line: &[u8]) -> Option<Input> {
    serde_json::from_slice(line).map(Input::Call).ok().or_else(|| {
        let fields: HashMap<String, &RawValue> = serde_json::from_slice(line).ok()?;
        let readable = |(name, raw): (String, &RawValue)| Some((name, serde_json::from_str(raw.get()).ok()?));
        Some(Input::BrokenCall(Value::Object(fields.into_iter().filter_map(readable).collect())))
    })
}

/// Tells pi that the helper is alive during long work, such as copying a large session.
pub struct Heartbeat(Sender<()>);

impl Heartbeat {
    pub fn start() -> Result<Self> {
        let (toggle, toggles): (_, Receiver<()>) = mpsc::channel();
        thread::Builder::new().spawn(move || {
            while toggles.recv().is_ok() {
                while toggles.recv_timeout(ALIVE_EVERY) == Err(RecvTimeoutError::Timeout) {
                    send(&Event::Alive);
                }
            }
        })?;
        Ok(Self(toggle))
    }

    pub fn during<T>(&self, work: impl FnOnce() -> T) -> T {
        let _ = self.0.send(());
        let result = work();
        let _ = self.0.send(());
        result
    }
}
