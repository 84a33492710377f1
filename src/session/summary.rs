//! A session's name, first message and times. Only the two ends of the file are read, however large it is.

use std::cell::RefCell;
use std::fs::File;
use std::io;
#[cfg(not(unix))]
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::Value;

use super::{Session, lines};
use crate::system::whole_file;

/// How much of each end is searched for a name.
const NAME_SEARCH_BYTES: u64 = 32 << 10;
/// How far the first message is looked for. The system prompt comes before it.
const MAX_SEARCH_BYTES: u64 = 1 << 20;
const MAX_MESSAGE_CHARS: usize = 200;

static USER: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"user\""));
/// Without its quotes, which the search would take for rare bytes although JSON is full of them.
static SESSION_INFO: LazyLock<Finder> = LazyLock::new(|| Finder::new("session_info"));

#[derive(Debug, Default)]
pub struct Summary {
    pub name: Option<String>,
    pub first_message: Option<String>,
}

impl Summary {
    pub fn read(session: &Session) -> io::Result<Self> {
        Self::read_from(&File::open(&session.path)?, session.size)
    }

    pub fn read_from(file: &File, size: u64) -> io::Result<Self> {
        // A list reads thousands of files, so each thread keeps one buffer for them.
        thread_local!(static BUFFER: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) });
        BUFFER.with_borrow_mut(|buffer| {
            let mut summary = Self::default();
            let mut reached = 0;
            for limit in [NAME_SEARCH_BYTES, 4 * NAME_SEARCH_BYTES, MAX_SEARCH_BYTES] {
                reached = limit.min(size);
                let head = read_part(file, 0, reached, buffer)?;
                summary.first_message = entries_with(head, &USER).find_map(first_words);
                if summary.first_message.is_some() || limit >= size {
                    break;
                }
            }
            let mut name = last_name(&buffer[..reached as usize]);
            if size > reached {
                name = last_name(read_part(file, size - NAME_SEARCH_BYTES, NAME_SEARCH_BYTES, buffer)?).or(name);
            }
            summary.name = name.filter(|name| !name.is_empty());
            Ok(summary)
        })
    }
}

fn read_part<'a>(file: &File, start: u64, length: u64, buffer: &'a mut Vec<u8>) -> io::Result<&'a [u8]> {
    buffer.resize(buffer.len().max(length as usize), 0);
    let part = &mut buffer[..length as usize];
    #[cfg(unix)]
    std::os::unix::fs::FileExt::read_exact_at(file, part, start)?;
    #[cfg(not(unix))]
    Seek::seek(&mut &*file, SeekFrom::Start(start)).and_then(|_| Read::read_exact(&mut &*file, part))?;
    Ok(part)
}

/// The fields that a summary needs. The others are skipped, which is much quicker than building them.
#[derive(Deserialize)]
struct SummaryEntry {
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    name: Value,
    message: Option<SummaryMessage>,
}

#[derive(Deserialize)]
struct SummaryMessage {
    role: String,
    content: Value,
}

/// The whole entries in `bytes` that contain `needle`. The others are never parsed.
fn entries_with<'a>(bytes: &'a [u8], needle: &'a Finder) -> impl Iterator<Item = SummaryEntry> + 'a {
    let mut done = 0;
    needle.find_iter(bytes).filter_map(move |at| {
        if at < done {
            return None;
        }
        let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
        done = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        serde_json::from_str(&String::from_utf8_lossy(&bytes[start..done])).ok()
    })
}

/// Empty if the name was taken away again.
fn last_name(bytes: &[u8]) -> Option<String> {
    let naming = entries_with(bytes, &SESSION_INFO).filter(|entry| entry.kind == "session_info").last()?;
    Some(naming.name.as_str().unwrap_or_default().trim().to_owned())
}

pub fn parse_entry(line: &[u8]) -> Option<Value> {
    serde_json::from_str(&String::from_utf8_lossy(line)).ok()
}

fn first_words(entry: SummaryEntry) -> Option<String> {
    let content = entry.message.filter(|message| entry.kind == "message" && message.role == "user")?.content;
    let text = content.as_str().or_else(|| content.as_array()?.iter().find_map(|block| block["text"].as_str()))?;
    let mut words = Vec::from_iter(text.split_whitespace().take(MAX_MESSAGE_CHARS)).join(" ");
    words.truncate(words.char_indices().nth(MAX_MESSAGE_CHARS).map_or(words.len(), |(end, _)| end));
    Some(words)
}

/// The file's modification time, by which `pi -c` chooses a session. No move changes it.
pub fn modified_time(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}

/// The time of the last message, if the end of the file shows it, and otherwise [`modified_time`].
pub fn last_message_time(path: &Path) -> Option<Timestamp> {
    let message = last_entry(path, |entry| entry["type"] == "message");
    let said = message.and_then(|entry| entry["timestamp"].as_str()?.parse().ok());
    said.or_else(|| modified_time(path))
}

/// Whether the session came to its directory by a move inside pi, and nothing has been said since.
pub fn is_silent_since_move(path: &Path) -> bool {
    let is_move = |entry: &Value| entry["customType"] == "pi-cwd" && entry["data"]["from"] != entry["data"]["to"];
    last_entry(path, |entry| is_message(entry) || is_move(entry)).is_some_and(|entry| is_move(&entry))
}

/// The last entry that `is_wanted`. Only the end of the file is searched.
fn last_entry(path: &Path, is_wanted: impl FnMut(&Value) -> bool) -> Option<Value> {
    whole_file::tail(path, MAX_SEARCH_BYTES).rsplit(|&byte| byte == b'\n').filter_map(parse_entry).find(is_wanted)
}

fn is_message(entry: &Value) -> bool {
    matches!(entry["message"]["role"].as_str(), Some("user" | "assistant"))
}

/// Whether the session has a user or assistant message; until then pi keeps no file. A damaged line counts as one.
pub fn has_conversation(path: &Path) -> io::Result<bool> {
    for line in lines::read(path)? {
        let Some(line) = line?.text else { return Ok(true) };
        let said = match parse_entry(&line) {
            Some(entry) => is_message(&entry),
            None => !line.trim_ascii().is_empty(),
        };
        if said {
            return Ok(true);
        }
    }
    Ok(false)
}
