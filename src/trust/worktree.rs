//! The trust that a worktree takes from another checkout. We never save it, and look it up each time that pi asks.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::saved;
use crate::git::checkout::{Checkout, text_of};
use crate::git::worktrees;
use crate::session::Store;
use crate::state::settings::Settings;
use crate::system::paths;

/// A file in the record of a worktree that began as the same code as another checkout. It holds that checkout's path,
/// or `MAIN`, which stays true when the project is renamed.
const SOURCE_MARK: &str = "pi-cwd-source";
const MAIN: &str = "main checkout";

/// What the mark of a new branch's worktree says, if the branch starts at the `HEAD` of `source`.
/// A checkout that the user has not decided about passes nothing on: by the time they do, it may hold other code.
pub fn mark_for(store: &Store, source: &Checkout) -> Option<String> {
    let has_own = saved::read(store).ok()?.keys().any(|dir| Path::new(dir).starts_with(&source.root));
    let passed_on = mark_of(source).filter(|_| !has_own);
    if passed_on.is_some() || !(has_own || saved::saved(store, &source.root).is_some()) {
        return passed_on;
    }
    if source.is_linked { source.root.to_str().map(str::to_owned) } else { source.main_root().map(|_| MAIN.to_owned()) }
}

pub fn write_mark(record: &Path, mark: &str) -> Result<()> {
    Ok(fs_err::write(record.join(SOURCE_MARK), format!("{mark}\n"))?)
}

/// The decision that a linked worktree without one of its own takes from the checkout that it began as.
/// With `trustWorktrees`, any other takes that of its main checkout.
pub fn inherited(store: &Store, settings: &Settings, dir: &Path) -> Option<bool> {
    let dir = paths::real_on_drive(dir).ok()?;
    let checkout = Checkout::around(&dir).filter(worktrees::is_registered)?;
    let nearest = saved::saved(store, &dir);
    if nearest.as_ref().is_some_and(|(saved_for, _)| saved_for.starts_with(&checkout.root)) {
        return None;
    }
    let source = match settings.trust_worktrees {
        Some(false) => None,
        Some(true) => source_of(&checkout).or_else(|| checkout.main_root()),
        None => source_of(&checkout).filter(|_| !matches!(nearest, Some((_, false)))),
    };
    saved::saved(store, &source?.join(dir.strip_prefix(&checkout.root).ok()?)).map(|(_, trusted)| trusted)
}

/// Whether the user has saved a decision against `dir`. A file that cannot be read may hold one.
pub fn is_refused(store: &Store, settings: &Settings, dir: &Path) -> bool {
    let own = || Some(saved::saved(store, &paths::real_on_drive(dir).ok()?)?.1);
    inherited(store, settings, dir).or_else(own) == Some(false) || saved::read(store).is_err()
}

fn source_of(worktree: &Checkout) -> Option<PathBuf> {
    let mark = mark_of(worktree)?;
    if mark == MAIN { worktree.main_root() } else { Some(PathBuf::from(mark)).filter(|dir| dir.is_absolute()) }
}

fn mark_of(worktree: &Checkout) -> Option<String> {
    Some(text_of(&worktree.git_dir().join(SOURCE_MARK))?.strip_suffix('\n')?.to_owned())
}
