//! Notices name variables, and never show their values.

use std::collections::BTreeSet;

use super::shims;
use crate::system::text::show;
use crate::system::variables::Variables;

/// A notice names no more variables than this in one list.
const MAX_NAMES: usize = 12;

/// `None` if there are no names.
pub fn list(names: &[&String]) -> Option<String> {
    let shown: Vec<_> = names.iter().take(MAX_NAMES).map(show).collect();
    let more = if names.len() > MAX_NAMES { format!(" and {} more", names.len() - MAX_NAMES) } else { String::new() };
    (!names.is_empty()).then(|| shown.join(", ") + &more)
}

/// The notes that direnv and mise keep, and ours for mise, which mean nothing to the user.
pub fn is_bookkeeping(name: &str) -> bool {
    name.starts_with("DIRENV_") || name.starts_with("__MISE_") || name == shims::IGNORED
}

/// The names of the variables that are not the same in both.
pub fn differing<'a>(one: &'a Variables, other: &'a Variables) -> impl Iterator<Item = &'a String> {
    let names: BTreeSet<_> = one.keys().chain(other.keys()).collect();
    names.into_iter().filter(|name| one.get(*name) != other.get(*name))
}
