//! The ignored files that a new worktree gets: those that `.worktreeinclude` names, and git's hooks.
//!
//! [`list`] finds the files, [`inclusion`] copies those that may come, and [`tally`] tells the user.

mod inclusion;
mod list;
mod tally;

use std::path::{Path, PathBuf};

use anyhow::Result;

use self::inclusion::Inclusion;
pub use self::list::MAX_LIST_MIB;
use self::list::{IncludeList, LIST};
use self::tally::Omission;
pub use self::tally::virtualenv_stays;
use super::draft::is_real_folder;
use super::file_names::FileNames;
use super::sources::Sources;
use super::{copy, discard};
use crate::git::checkout::Checkout;
use crate::git::command::{QUICK, git};
use crate::git::config::GitConfig;
use crate::git::listing::{self, GitStatus};
use crate::git::nested::{self, WalkEntry};
use crate::session::compare;
use crate::system::notice::Notice;
use crate::system::text::{count, show};
use crate::system::{parallel, paths, readers};

/// Copies to the worktree at `root`, from the first of `sources` that has a list. Without one, says what stays behind.
/// A copy that `is_resumed` finds its own earlier files in the way, which is not worth a word.
pub fn copy(Sources { own: sources, left, .. }: &Sources, root: &Path, is_resumed: bool) -> Result<Vec<Notice>> {
    let mut notices = Vec::new();
    let list = IncludeList::first_of(sources)?;
    if let Some(list) = &list {
        let (tally, uncopyable) = parallel::join(
            || Inclusion::new(list.source, root)?.copy_all(|take| list.each_match(take)),
            || list.uncopyable(),
        );
        let mut tally = tally?;
        uncopyable?.into_iter().for_each(|(path, omission)| tally.omit(omission, &path));
        tally.omitted.retain(|omission, _| !is_resumed || *omission != Omission::InTheWay);
        let from = if list.source == left { String::new() } else { format!(", from {}", show(&list.source.root)) };
        let copied = format!("Copied {} that {LIST} names{from}.", count(tally.copied, "file"));
        notices.extend((tally.copied > 0).then(|| Notice::info(copied)));
        notices.extend(tally.notices());
    }
    notices.extend(copy_hooks(sources, &left.common_dir, root)?);
    notices.extend(sources.first().filter(|_| list.is_none()).and_then(|source| notice_of_ignored_files(source, root)));
    Ok(notices)
}

/// Copies git's hooks if they lie in an ignored folder, as husky's do. Without them, commits in the worktree would skip every check.
fn copy_hooks(sources: &[Checkout], common_dir: &Path, root: &Path) -> Result<Vec<Notice>> {
    // One value is the one that we set for each command.
    if GitConfig::in_checkout(root, common_dir)?.all("core.hooksPath").len() < 2 {
        return Ok(Vec::new());
    }
    let named = git(root, &["config", "--path", "--default=", "core.hooksPath"]).with_hooks().text()?;
    let folder = paths::absolute(named.trim_end_matches('\n'), root);
    let Some(folder) = folder.strip_prefix(root).ok().filter(|folder| folder.parent().is_some()) else {
        return Ok(Vec::new());
    };
    let has_it = |source: &&Checkout| {
        copy::has_no_symlink_ancestors(&source.root, folder) && is_real_folder(&source.root.join(folder))
    };
    let Some(source) = sources.iter().find(has_it).filter(|_| !folder.starts_with(".git")) else {
        return Ok(Vec::new());
    };
    let mut tally = Inclusion::new(source, root)?.copy_all(|take| nested::walk(source, folder, take))?;
    // Hooks that are tracked come with the branch.
    tally.omitted.retain(|omission, _| *omission == Omission::NotIgnoredInWorktree);
    let copied = (tally.copied > 0).then(|| Notice::info(format!("Copied git's hooks in {}.", show(folder))));
    Ok(copied.into_iter().chain(tally.notices()).collect())
}

fn notice_of_ignored_files(source: &Checkout, root: &Path) -> Option<Notice> {
    let mut ignored = GitStatus::with_timeout(&source.root, QUICK).ok()?.ignored;
    ignored.retain(|path| {
        let there = source.root.join(path);
        !paths::exists_no_follow(&root.join(path))
            && !root.starts_with(&there)
            && !nested::is_other_worktree(source, &there)
    });
    let names: FileNames = FileNames::most_valuable_first(ignored);
    let notice = Notice::info(format!("Ignored files stay behind: {names}."));
    (!names.is_empty()).then(|| notice.advice(format!("New worktrees get those that you list in {LIST}.")))
}

/// Deletes each file that release 0.3 was killed while copying. It kept a file private until it was whole, and the system
/// writes whole pages. The source has every byte of it.
pub fn drop_half_copies(sources: &Sources, root: &Path) -> Result<()> {
    const PAGE: u64 = 4096;
    let Some(list) = IncludeList::first_of(&sources.own)? else { return Ok(()) };
    let tracked = listing::in_index(root)?;
    let is_half = |file: &PathBuf| -> std::io::Result<bool> {
        let (original, copy) = (list.source.root.join(file), root.join(file));
        let (whole, own) = (original.symlink_metadata()?, copy.symlink_metadata()?);
        Ok(whole.is_file()
            && readers::mode_of(&own) == 0o100600
            && own.len() < whole.len()
            && own.len() % PAGE == 0
            && compare::common(compare::from(&original, 0)?, compare::from(&copy, 0)?)? == own.len())
    };
    list.each_match(&mut |inside| {
        if let WalkEntry::File(file) = inside
            && is_half(&file).unwrap_or(false)
            && !tracked.contains_key(&file)
            && copy::has_no_symlink_ancestors(root, paths::folder_of(&file))
        {
            discard::own_file(&root.join(file))?;
        }
        Ok(())
    })
}
