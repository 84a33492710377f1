//! Bringing the files of a worktree up to date with its branch's remote. Nothing of the user's is there to lose.

use std::path::Path;

use anyhow::Result;

use super::update::BranchUpdate;
use crate::git::checkout::Checkout;
use crate::git::command::git;
use crate::git::listing::{self, FileMode, GitStatus, InIndex, OnDisk};
use crate::git::{commits, head};
use crate::session::compare;
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{interrupt, waiting};
use crate::worktree::file_names::FileNames;
use crate::worktree::merge::{Merger, Version};

pub enum Switched {
    /// With what is to be said about its submodules.
    Done(Vec<Notice>),
    /// Nothing was changed, for this reason.
    Refused(String),
}

/// Why the checkout must stay as it is, in words that follow "because".
pub fn obstacle(checkout: &Checkout, update: &BranchUpdate) -> Result<Option<String>> {
    if !checkout.is_linked {
        return Ok(Some("it is checked out in the main checkout".into()));
    }
    if let Some(command) = head::unfinished_command(&checkout.git_dir())? {
        return Ok(Some(format!("a git {command} is unfinished there")));
    }
    if commits::head(&checkout.root)?.as_ref() != Some(&update.from) {
        return Ok(Some("its worktree has moved to another commit meanwhile".into()));
    }
    let changed: FileNames<3> = GitStatus::of(&checkout.root)?.uncommitted.keys().collect();
    Ok((!changed.is_empty()).then(|| format!("its worktree has uncommitted changes ({changed})")))
}

/// Updates a worktree that has no [`obstacle`]. If that fails, it is as it was.
pub fn switch(root: &Path, update: &BranchUpdate) -> Result<Switched> {
    let onto_branch = ["--no-track", "-B", &update.branch];
    let switched = waiting::doing("Updating the worktree", || check_out(root, &onto_branch, &update.to))?;
    Ok(switched.map_or_else(|| Switched::Done(interrupt::ignored(|| submodules(root))), Switched::Refused))
}

/// Returns the reason, if git refuses because a file of the user's is in the way.
fn check_out(root: &Path, how: &[&str], to: &str) -> Result<Option<String>> {
    let checkout = git(root, &[&["checkout", "--quiet", "--no-overwrite-ignore"], how, &[to, "--"]].concat());
    let Err(error) = checkout.env("LC_ALL", "C").online().run() else { return Ok(None) };
    let Failure { code, message, .. } = Failure::of(&error);
    if code == Code::Refused && (message.contains("untracked") || message.contains("local changes")) {
        let files: FileNames<3> = message.lines().filter_map(|line| line.strip_prefix('\t')).map(Path::new).collect();
        let what = if message.contains("untracked") { "what git ignores" } else { "uncommitted changes" };
        return Ok(Some(format!("that would overwrite {what} there ({files})")));
    }
    interrupt::ignored(|| take_back(root, to))?;
    Err(error)
}

/// Undoes what git has written of the commit `to`. The user may have edited files meanwhile, and those stay.
fn take_back(root: &Path, to: &str) -> Result<()> {
    if GitStatus::of(root)?.uncommitted.is_empty() {
        return Ok(());
    }
    git(root, &["read-tree", to]).run()?;
    let (changes, merger) = (GitStatus::of(root)?.uncommitted, Merger::new(root)?);
    let is_half_written = |path: &Path, object: &str| -> Result<bool> {
        let (file, whole) = (root.join(path), merger.write(path, Version::Object(object))?);
        Ok(compare::common(compare::from(&file, 0)?, compare::from(&whole, 0)?)? == file.metadata()?.len())
    };
    let written = changes.iter().filter(|(path, change)| match (&change.index, change.disk) {
        (InIndex::Staged(_) | InIndex::Removed, OnDisk::AsStaged(_) | OnDisk::Nothing) => true,
        (InIndex::Staged(new), OnDisk::Changed(_)) => is_half_written(path, &new.object).unwrap_or(false),
        _ => false,
    });
    let written: Vec<_> = written.map(|(path, _)| (":(literal)", &**path)).collect();
    let restore = git(root, &["restore", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"]);
    let restored = if written.is_empty() { Ok(()) } else { restore.reading(written).online().run() };
    git(root, &["reset", "--quiet"]).run().and(restored)
}

/// Has each submodule that is checked out follow, and names those that cannot.
fn submodules(root: &Path) -> Vec<Notice> {
    let mut notices = Vec::new();
    for (path, tracked) in listing::in_index(root).unwrap_or_default() {
        let dir = root.join(&path);
        if tracked.mode != FileMode::Submodule || !dir.join(".git").exists() {
            continue;
        }
        match follow(&dir, &tracked.object).unwrap_or_else(|error| Some(Failure::of(&error).message)) {
            Some(reason) => notices.push(
                Notice::warning(format!("The submodule {} was not updated: {reason}", show(&dir)))
                    .hint("run `git submodule update` there"),
            ),
            None => notices.extend(submodules(&dir)),
        }
    }
    notices
}

fn follow(submodule: &Path, to: &str) -> Result<Option<String>> {
    if commits::head(submodule)?.is_none_or(|from| from == to) {
        return Ok(None);
    }
    if !commits::exists(submodule, to)? {
        git(submodule, &["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", to]).online().run()?;
    }
    check_out(submodule, &["--detach"], to)
}
