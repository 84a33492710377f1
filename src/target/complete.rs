//! What Tab offers.

use std::cmp::Reverse;
use std::path::{Path, PathBuf, is_separator};

use serde::Serialize;

use super::{typed, worktrees};
use crate::paths;
use crate::session::{Session, Store, store};
use crate::text::show;

const RECENT_DIRS: usize = 8;
/// Recent directories come from this many of the newest files in this many of the newest folders.
const RECENT_SAMPLE: usize = 24;

#[derive(Debug, Serialize)]
pub struct Candidate {
    /// Replaces all of the prefix.
    pub value: String,
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
}

pub fn complete(store: &Store, cwd: &Path, prefix: &str) -> Vec<Candidate> {
    let mut candidates = directories(cwd, prefix);
    let mut offered = vec![cwd.to_owned()];
    let mut offer = |dir: PathBuf, description: String| {
        let listed = candidates.iter_mut().find(|candidate| cwd.join(&candidate.value) == dir);
        if let Some(candidate) = listed {
            candidate.description.get_or_insert(description);
        } else if !offered.contains(&dir) {
            let value = with_separator(&dir.to_string_lossy(), "");
            candidates.push(Candidate { label: show(abbreviate(&dir)), value, description: Some(description) });
            offered.push(dir);
        }
    };
    if !prefix.starts_with(['/', '.', '~']) {
        for tree in worktrees::list(cwd) {
            match tree.branch {
                Some(branch) if branch.starts_with(prefix) => offer(tree.dir, format!("worktree: {}", show(branch))),
                None if prefix.is_empty() => offer(tree.dir, "worktree: detached".into()),
                _ => {}
            }
        }
    }
    if prefix.is_empty() {
        recent(store)
            .into_iter()
            .filter(|dir| dir != cwd)
            .take(RECENT_DIRS)
            .for_each(|dir| offer(dir, "recent".into()));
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
    let decoded = typed::decode(prefix).unwrap_or_default();
    let decoded = decoded.rsplit(is_separator).next().unwrap_or_default();
    let lowered = decoded.to_lowercase();
    let is_visible = |name: &str| !name.starts_with('.') || decoded.starts_with('.');
    let mut names = subdirectories(&parent, |name| {
        is_visible(name) && (name.starts_with(stem) || name.to_lowercase().starts_with(&lowered))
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
    match dirs::home_dir().and_then(|home| dir.strip_prefix(home).ok()) {
        Some(rest) => Path::new("~").components().chain(rest.components()).collect(),
        None => dir.to_owned(),
    }
}

/// Existing directories that had sessions lately, latest first.
fn recent(store: &Store) -> Vec<PathBuf> {
    let newest_first = |path: &PathBuf| Reverse(path.metadata().and_then(|metadata| metadata.modified()).ok());
    let mut folders: Vec<_> = paths::entries(&store.sessions_dir()).map(|entry| entry.path()).collect();
    folders.push(store.home(&store.launch_dir).dir);
    folders.sort_by_cached_key(newest_first);
    let samples =
        folders.iter().map(|folder| store::files_in(folder)).filter(|files| !files.is_empty()).take(RECENT_SAMPLE);
    let mut files: Vec<_> = samples.flat_map(|files| files.into_iter().rev().take(RECENT_SAMPLE)).collect();
    files.sort_by_cached_key(newest_first);

    let mut dirs = Vec::new();
    for dir in files.iter().filter_map(|file| Session::read(file).ok()?.header.cwd).map(PathBuf::from) {
        if !dirs.contains(&dir) && dir.is_absolute() && dir.is_dir() {
            dirs.push(dir);
        }
        if dirs.len() > RECENT_DIRS {
            break;
        }
    }
    dirs
}
