//! Tab completion of directories, known places and branches.

use std::path::{Path, PathBuf, is_separator};

use serde::Serialize;

use super::fit::fold;
use super::places::{self, Destination, Effort, Origin, PlaceSource};
use super::typed;
use crate::session::Store;
use crate::system::paths;
use crate::system::text::show;

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Candidate {
    /// Replaces all of the prefix.
    pub value: String,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

/// The directories here, and then the known places whose name has `prefix` in it. Only a directory of the
/// repository that has exactly that name goes before those here that merely start with it.
/// Branches are offered only if there is a `worktree_option` to put before them.
pub fn with_places(store: &Store, origin: &Origin, prefix: &str, worktree_option: Option<&str>) -> Vec<Candidate> {
    let mut candidates = directories(&origin.cwd, prefix);
    // After a directory and its separator, Tab descends.
    let is_descending = prefix.ends_with(is_separator) && origin.cwd.join(prefix).is_dir();
    let name = if prefix.is_empty() { Some(String::new()) } else { typed::as_name(prefix, &origin.cwd) };
    let Some(name) = name.filter(|name| !is_descending && !name.starts_with(['.', '-'])) else { return candidates };

    let mut exact = usize::from(origin.cwd.join(&name).is_dir()).min(candidates.len());
    for place in places::matching(store, origin, &name, Effort::Quick) {
        let is_tracked = place.source == Some(PlaceSource::Tracked);
        let description = place.source.map(|source| source.to_string());
        let (value, label) = match (place.destination, worktree_option) {
            (Destination::Dir(dir), _) => {
                let local =
                    dir.strip_prefix(&origin.cwd).ok().map(|local| with_separator(&local.to_string_lossy(), prefix));
                if let Some(listed) = candidates.iter_mut().find(|listed| Some(&listed.value) == local.as_ref()) {
                    listed.description = description.filter(|_| !is_tracked);
                    continue;
                }
                // Any other start might be read as an option, or as a home directory.
                match local.filter(|local| is_tracked && local.starts_with(char::is_alphanumeric)) {
                    Some(local) => (local.clone(), show(local)),
                    None => (with_separator(&dir.to_string_lossy(), ""), show(abbreviate(&dir))),
                }
            }
            (Destination::Branch(branch), Some(option)) => (format!("{option} {branch}"), show(branch)),
            (Destination::Branch(_), None) => continue,
        };
        let candidate = Candidate { value, label, description };
        if is_tracked && place.is_exact {
            candidates.insert(exact, candidate);
            exact += 1;
        } else {
            candidates.push(candidate);
        }
    }
    candidates
}

/// The directories that continue `prefix`, in the form in which it was typed.
pub fn directories(cwd: &Path, prefix: &str) -> Vec<Candidate> {
    if matches!(prefix.rsplit(is_separator).next(), Some("..")) || prefix == "~" {
        return vec![Candidate {
            value: with_separator(prefix, prefix),
            label: format!("{prefix}/"),
            description: None,
        }];
    }
    let (head, stem) = prefix.split_at(prefix.rfind(is_separator).map_or(0, |at| at + 1));
    let Ok(parent) = (if head.is_empty() { Ok(cwd.to_owned()) } else { typed::resolve(head, cwd) }) else {
        return Vec::new();
    };
    let decoded = typed::decode(prefix, cwd).unwrap_or_default();
    let decoded = decoded.rsplit(is_separator).next().unwrap_or_default();
    let lowered = fold(decoded);
    let is_visible = |name: &str| !name.starts_with('.') || decoded.starts_with('.');
    let mut names = subdirectories(&parent, |name| {
        is_visible(name) && (name.starts_with(stem) || fold(name).starts_with(&lowered))
    });
    for exact in [stem, decoded] {
        if names.iter().any(|name| name.starts_with(exact)) {
            names.retain(|name| name.starts_with(exact));
            break;
        }
    }
    let candidate = |name: String| {
        let mut value = with_separator(&format!("{head}{name}"), head);
        // A name such as `$id` must not be read as a variable along with the text before it.
        if name.contains(['$', '\\', '\'', '"']) && typed::resolve(&value, cwd).ok() != Some(parent.join(&name)) {
            value = with_separator(&parent.join(&name).to_string_lossy(), "");
        }
        Candidate { value, label: format!("{}/", show(name)), description: None }
    };
    names.into_iter().map(candidate).collect()
}

/// The names of the directories in `parent`, symlinked ones too, that are `wanted`; sorted.
pub fn subdirectories(parent: &Path, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let name_of = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| wanted(name))?;
        let kind = entry.file_type().ok()?;
        (kind.is_dir() || (kind.is_symlink() && entry.path().is_dir())).then_some(name)
    };
    let mut names: Vec<_> = paths::entries(parent).filter_map(name_of).collect();
    names.sort_unstable();
    names
}

/// `dir` with the separator that `typed` ends in, so that the next Tab descends.
fn with_separator(dir: &str, typed: &str) -> String {
    let separator = if cfg!(windows) && typed.ends_with('\\') { '\\' } else { '/' };
    format!("{}{separator}", dir.trim_end_matches(is_separator))
}

/// `dir` with `~` for the home directory.
pub fn abbreviate(dir: &Path) -> PathBuf {
    match paths::home_dir().and_then(|home| dir.strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").components().chain(rest.components()).collect(),
        None => dir.to_owned(),
    }
}
