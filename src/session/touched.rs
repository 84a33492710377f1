//! The files that a session's tools worked on, as far as the start of the session shows them.

use std::io::Read;

use memchr::memmem;

use super::Session;
use crate::system::paths;

/// How much of a session is searched.
const MAX_SEARCH_BYTES: u64 = 128 << 10;
const PATH_KEY: &[u8] = b"\"path\":";

/// The `path` arguments of tool calls that lie below the session's directory, as components from there.
pub fn files(session: &Session) -> Vec<Vec<String>> {
    let (Some(cwd), Ok(file)) = (&session.header.cwd, std::fs::File::open(&session.path)) else { return Vec::new() };
    let mut bytes = Vec::with_capacity(session.size.min(MAX_SEARCH_BYTES) as usize);
    // What could be read before an error is evidence all the same.
    let _ = file.take(MAX_SEARCH_BYTES).read_to_end(&mut bytes);

    // Quotes inside a JSON string are escaped, so this finds keys only, and no entry has to be parsed.
    let argument_at = |at: usize| {
        let line_start = memchr::memrchr(b'\n', &bytes[..at]).unwrap_or(0);
        let line_end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |length| at + length);
        memmem::find(&bytes[line_start..line_end], b"\"toolCall\"")?;
        serde_json::Deserializer::from_slice(&bytes[at + PATH_KEY.len()..]).into_iter::<String>().next()?.ok()
    };
    let mut arguments: Vec<_> = memmem::find_iter(&bytes, PATH_KEY).filter_map(argument_at).collect();
    arguments.sort();
    arguments.dedup();
    let below_cwd = |path: &String| {
        let is_absolute = path.starts_with(['/', '~']) || paths::is_windows(path);
        paths::below(cwd, &if is_absolute { path.clone() } else { format!("{cwd}/{path}") })
    };
    arguments.iter().filter_map(below_cwd).filter(|parts| !parts.is_empty()).collect()
}
