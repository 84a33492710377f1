//! What a session is about, read from its two ends so that the cost does not grow with its size.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use memchr::memmem;
use serde_json::Value;

use super::{Session, lines};

/// How much of each end is searched for a name.
const END: u64 = 32 << 10;
/// How far the first message is looked for. The system prompt comes before it.
const REACH: u64 = 1 << 20;
const MAX_MESSAGE_CHARS: usize = 200;

#[derive(Debug, Default)]
pub struct Summary {
    pub name: Option<String>,
    pub first_message: Option<String>,
}

impl Summary {
    pub fn read(session: &Session) -> io::Result<Self> {
        Self::read_from(&std::fs::File::open(&session.path)?, session.size)
    }

    pub(super) fn read_from(mut file: &std::fs::File, size: u64) -> io::Result<Self> {
        file.rewind()?;
        let mut head = Vec::new();
        let mut first_message = None;
        for limit in [END, 4 * END, REACH] {
            let have = head.len();
            head.resize(limit.min(size) as usize, 0);
            file.read_exact(&mut head[have..])?;
            first_message = entries_with(&head, b"\"user\"").find_map(|entry| user_text(&entry));
            if first_message.is_some() || limit >= size {
                break;
            }
        }
        let mut tail = Vec::new();
        if size > head.len() as u64 {
            tail.resize(END as usize, 0);
            file.seek(SeekFrom::Start(size - END))?;
            file.read_exact(&mut tail)?;
        }
        let last_naming =
            |bytes| entries_with(bytes, b"\"session_info\"").filter(|entry| entry["type"] == "session_info").last();
        let naming = last_naming(&tail).or_else(|| last_naming(&head));
        let name =
            naming.and_then(|entry| Some(entry["name"].as_str()?.trim().to_owned())).filter(|name| !name.is_empty());
        Ok(Self { name, first_message })
    }
}

/// The whole entries in `bytes` that contain `needle`. The others are never parsed.
fn entries_with<'a>(bytes: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = Value> + 'a {
    let mut done = 0;
    memmem::find_iter(bytes, needle).filter_map(move |at| {
        if at < done {
            return None;
        }
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        done = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        parse_entry(&bytes[start..done])
    })
}

pub fn parse_entry(line: &[u8]) -> Option<Value> {
    serde_json::from_str(&String::from_utf8_lossy(line)).ok()
}

fn user_text(entry: &Value) -> Option<String> {
    let message = Some(&entry["message"]).filter(|message| entry["type"] == "message" && message["role"] == "user")?;
    let content = &message["content"];
    let text = content.as_str().or_else(|| content.as_array()?.iter().find_map(|block| block["text"].as_str()))?;
    let words: Vec<_> = text.split_whitespace().take(MAX_MESSAGE_CHARS).collect();
    Some(words.join(" ").chars().take(MAX_MESSAGE_CHARS).collect())
}

/// The time by which `pi -c` chooses a session. No move changes it.
pub(crate) fn last_written(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}

/// The time of the last message, if the end of the file shows it, and otherwise [`last_written`].
pub(crate) fn last_said(path: &Path) -> Option<Timestamp> {
    let (mut file, mut tail) = (std::fs::File::open(path).ok()?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata().ok()?.len().saturating_sub(REACH))).ok()?;
    file.take(REACH).read_to_end(&mut tail).ok()?;
    let message = tail.rsplit(|&byte| byte == b'\n').filter_map(parse_entry).find(|entry| entry["type"] == "message");
    let said = message.and_then(|entry| entry["timestamp"].as_str()?.parse().ok());
    said.or_else(|| last_written(path))
}

/// Whether anything was said: until then, pi itself keeps no file. A line in doubt counts as said.
pub fn has_conversation(path: &Path) -> io::Result<bool> {
    for line in lines::read(path)? {
        let Some(line) = line?.text else { return Ok(true) };
        let said = match parse_entry(&line) {
            Some(entry) => matches!(entry["message"]["role"].as_str(), Some("user" | "assistant")),
            None => !line.trim_ascii().is_empty(),
        };
        if said {
            return Ok(true);
        }
    }
    Ok(false)
}
