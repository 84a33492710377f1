//! Notices name variables, and never show their values.

use crate::system::text::show;

/// A notice names no more variables than this in one list.
const MAX_NAMES: usize = 12;

/// `None` if there are no names.
pub fn list(names: &[&String]) -> Option<String> {
    let shown: Vec<_> = names.iter().take(MAX_NAMES).map(show).collect();
    let more = if names.len() > MAX_NAMES { format!(" and {} more", names.len() - MAX_NAMES) } else { String::new() };
    (!names.is_empty()).then(|| shown.join(", ") + &more)
}

/// direnv's and mise's notes to themselves, which mean nothing to the user.
pub fn is_bookkeeping(name: &str) -> bool {
    name.starts_with("DIRENV_") || name.starts_with("__MISE_")
}
