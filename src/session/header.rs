//! The first record of a session file, and the only one that we parse in order to move it.
//!
//! A header is edited as text: one value is spliced in, so that key order, spacing, unknown keys
//! and the line ending stay exactly as they were.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, bail};
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::system::error::Code;
use crate::system::own_command::PI_CWD;
use crate::system::text::show;

pub const BOM: &[u8] = b"\xEF\xBB\xBF";
pub const CWD: &str = "cwd";
pub const PARENT: &str = "parentSession";

/// pi looks no further than this for a header.
const SCAN_LIMIT: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The line as it stands, without its `\n`.
    pub line: String,
    /// Where the line starts. Before it can be a byte-order mark, and lines that pi skips.
    pub start: u64,
    pub bom: bool,
    pub id: String,
    pub cwd: Option<String>,
    pub parent: Option<String>,
}

impl Header {
    /// Reads from a file that was just opened, by pi's rule: the first line that parses is the header.
    pub fn read(file: &fs_err::File) -> Result<Self> {
        let refuse =
            |cause: &str| Code::NotASession.because(format!("{} is not a pi session: {cause}", show(file.path())));
        let mut reader = BufReader::with_capacity(1024, file.take(SCAN_LIMIT + 1));
        let bom = reader.fill_buf()?.starts_with(BOM);
        let mut start = if bom { BOM.len() as u64 } else { 0 };
        reader.consume(start as usize);
        let mut bytes = Vec::new();
        let mut number = 0;
        loop {
            number += 1;
            bytes.clear();
            let length = reader.read_until(b'\n', &mut bytes)? as u64;
            if start + length > SCAN_LIMIT {
                bail!(refuse("there is no header in its first 1 MiB"));
            }
            if length == 0 {
                bail!(refuse(if start == 0 { "it is empty" } else { "no line of it is JSON in UTF-8" }));
            }
            let line = String::from_utf8_lossy(bytes.strip_suffix(b"\n").unwrap_or(&bytes));
            if let Some(header) = Self::parse(&line) {
                if std::str::from_utf8(&bytes).is_err() {
                    bail!(refuse("its header is not valid UTF-8"));
                }
                return Ok(Self { start, bom, ..header });
            }
            if serde_json::from_str::<IgnoredAny>(&line).is_ok()
                && !matches!(line.trim(), "null" | "false" | "0" | "\"\"")
            {
                let refusal = refuse("its first record is not a session header");
                bail!(match find_late_header(reader) {
                    Some(gap) => refusal.hint(format!(
                        "pi does not open it either; in an editor, move the header (line {}) to the top",
                        number + gap
                    )),
                    None if is_entry(&line) => refusal.hint(format!(
                        "if pi wrote it after the session was moved, `{PI_CWD} doctor --fix` rejoins it"
                    )),
                    None => refusal,
                });
            }
            start += length;
        }
    }

    pub fn parse(line: &str) -> Option<Self> {
        let fields = fields(line)?;
        let text =
            |key: &str| serde_json::from_str::<String>(fields.get(key)?.get()).ok().filter(|text| !text.is_empty());
        (text("type")? == "session").then_some(())?;
        Some(Self {
            line: line.to_owned(),
            start: 0,
            bom: false,
            id: text("id")?,
            cwd: text(CWD),
            parent: text(PARENT),
        })
    }

    /// Where the body starts: at the header's own `\n`.
    pub fn end(&self) -> u64 {
        self.start + self.line.len() as u64
    }

    /// The bytes before the header, less a byte-order mark.
    pub fn preamble(&self) -> std::ops::Range<u64> {
        (if self.bom { BOM.len() as u64 } else { 0 })..self.start
    }

    /// Whether the two differ in nothing but what a move changes.
    pub fn is_same_session(&self, other: &Self) -> bool {
        let fixed = |line| {
            let fields = fields(line).unwrap_or_default().into_iter();
            fields
                .filter(|(key, _)| key != CWD && key != PARENT)
                .map(|(key, value)| (key, value.get()))
                .collect::<Vec<_>>()
        };
        fixed(&self.line) == fixed(&other.line)
    }
}

/// How many lines further on a header stands.
fn find_late_header(rest: impl BufRead) -> Option<usize> {
    let mut lines = rest.split(b'\n').map_while(Result::ok);
    lines.position(|line| Header::parse(&String::from_utf8_lossy(&line)).is_some()).map(|index| index + 1)
}

/// Whether `line` is one of pi's entries, each of which names its parent.
fn is_entry(line: &str) -> bool {
    fields(line).is_some_and(|fields| fields.contains_key("parentId"))
}

/// The number of the line that holds the header of a file in which other records come first.
pub fn late_header_line(path: &std::path::Path) -> Option<usize> {
    find_late_header(BufReader::new(std::fs::File::open(path).ok()?.take(SCAN_LIMIT)))
}

fn fields(line: &str) -> Option<BTreeMap<String, &RawValue>> {
    serde_json::from_str(line).ok()
}

/// The header `line` with `key` set to `value`, and every other byte as it was.
pub fn with_field(line: &str, key: &str, value: &str) -> String {
    let encoded = Value::from(value);
    let mut edited = line.to_owned();
    match fields(line).and_then(|fields| fields.get(key).map(|old| old.get())) {
        Some(old) if serde_json::from_str::<String>(old).is_ok_and(|old| old == value) => {}
        Some(old) => {
            let at = old.as_ptr() as usize - line.as_ptr() as usize;
            edited.replace_range(at..at + old.len(), &encoded.to_string());
        }
        None => edited.insert_str(line.rfind('}').unwrap_or(line.len()), &format!(",\"{key}\":{encoded}")),
    }
    edited
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::{Value, json};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn rewriting_a_header_changes_one_value(old in any::<String>(), new in "(?s).+", decoy in any::<String>(), gap in "[ \t]{0,2}", end in "\r?") {
            let extra = json!({ "cwd": old, "text": decoy });
            let line = |cwd: &str| format!(r#"{{"extra":{extra},"n":1.50e3,"id":"s",{gap}"cwd"{gap}:{gap}{}{gap},"type":"session"}}{end}"#, json!(cwd));
            prop_assert_eq!(with_field(&line(&old), "cwd", &new), line(&new));
            prop_assert_eq!(Header::parse(&line(&new)).unwrap().cwd, Some(new));
        }

        #[test]
        fn a_missing_field_is_added_and_no_other(cwd in any::<String>(), decoy in any::<String>()) {
            let mut header = json!({ "type": "session", "id": "s", "text": decoy });
            let edited = with_field(&format!("{header}\r"), "cwd", &cwd);
            header["cwd"] = cwd.into();
            prop_assert_eq!(&edited[edited.len() - 2..], "}\r");
            prop_assert_eq!(serde_json::from_str::<Value>(&edited).unwrap(), header);
        }
    }

    #[test]
    fn of_a_repeated_key_the_last_counts_as_in_javascript() {
        assert_eq!(with_field(r#"{"cwd":"/1","c\u0077d":null}"#, "cwd", "/2"), r#"{"cwd":"/1","c\u0077d":"/2"}"#);
    }
}
