//! Bringing the files of a worktree up to date with its branch's remote. Nothing of the user's is there to lose.

use std::path::Path;

use anyhow::Result;

use super::update::BranchUpdate;
use crate::git::checkout::Checkout;
use crate::git::command::{GitCommand, git};
use crate::git::listing::{self, FileMode, GitStatus};
use crate::git::{commits, head};
use crate::system::error::{Code, Failure};
use crate::system::notice::Notice;
use crate::system::text::show;
use crate::system::{interrupt, waiting};
use crate::worktree::file_names::FileNames;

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
    if let Some(command) = head::unfinished_command(&checkout.git_dir()) {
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
    let switched = waiting::doing("Updating the worktree", || check_out(root, &onto_branch, &update.from, &update.to))?;
    Ok(switched.map_or_else(|| Switched::Done(interrupt::ignored(|| submodules(root))), Switched::Refused))
}

/// Returns the reason, if git refuses because a file that it does not track is in the way.
fn check_out(root: &Path, how: &[&str], from: &str, to: &str) -> Result<Option<String>> {
    let checkout = git(root, &[&["checkout", "--quiet", "--no-overwrite-ignore"], how, &[to, "--"]].concat());
    let Err(error) = checkout.env("LC_ALL", "C").online().run() else { return Ok(None) };
    let Failure { code, message, .. } = Failure::of(&error);
    if code == Code::Refused && message.contains("untracked") {
        let files: FileNames<3> = message.lines().filter_map(|line| line.strip_prefix('\t')).map(Path::new).collect();
        return Ok(Some(format!("that would overwrite what git ignores there ({files})")));
    }
    // git has looked for files in its way before it writes any, so all that differs now is its own doing.
    interrupt::ignored(|| {
        if GitStatus::of(root).is_ok_and(|status| !status.uncommitted.is_empty()) {
            let steps = [git(root, &["read-tree", to]), git(root, &["reset", "--quiet", "--hard", from, "--"])];
            steps.into_iter().map(GitCommand::online).try_for_each(GitCommand::run)?;
        }
        Err(error)
    })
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
    let Some(from) = commits::head(submodule)?.filter(|from| from != to) else { return Ok(None) };
    if !commits::exists(submodule, to)? {
        git(submodule, &["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "origin", to]).online().run()?;
    }
    check_out(submodule, &["--detach"], &from, to)
}
