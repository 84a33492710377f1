//! The work in a git folder that would go with a worktree: the worktree's record, or a whole repository inside it.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Result, bail};

use super::history;
use crate::git::command::{GitCommand, git};
use crate::git::{commits, head};
use crate::system::error::Code;
use crate::system::text::{quote, show};

/// Each worktree has its own refs of these kinds.
const OWN_REFS: [&str; 3] = ["refs/worktree/*", "refs/bisect/*", "refs/rewritten/*"];

pub struct GitFolder<'a> {
    pub path: &'a Path,
    /// Where the user knows it from: its checkout, if it has one.
    pub place: &'a Path,
}

/// Needs no working tree, which a submodule or a deleted worktree may lack.
fn git_for(folder: &Path, args: &[&str]) -> GitCommand {
    git(folder, args).env("GIT_DIR", folder).env("GIT_WORK_TREE", folder).env("GIT_NO_REPLACE_OBJECTS", "1")
}

impl GitFolder<'_> {
    fn git(&self, args: &[&str]) -> GitCommand {
        git_for(self.path, args)
    }

    pub fn ensure_idle(&self) -> Result<()> {
        let place = show(self.place);
        if let Some(command) = head::unfinished_command(self.path)? {
            let stop = if command == "bisect" { "reset" } else { "--abort" };
            let hint = format!("finish it, or run `git -C {} {command} {stop}`", quote(self.place));
            bail!(Code::Refused.because(format!("a git {command} is unfinished in {place}")).hint(hint));
        }
        let lock = self.path.join("index.lock");
        if lock.exists() {
            let hint = format!("let it finish; if no git is running, delete {}", show(lock));
            bail!(Code::Refused.because(format!("a git command is at work in {place}")).hint(hint));
        }
        Ok(())
    }

    /// For a folder whose checkout is not there to be asked.
    pub fn ensure_nothing_is_staged(&self) -> Result<()> {
        let compare = ["diff-index", "--cached", "--quiet", "--ignore-submodules=none", "HEAD", "--"];
        if self.path.join("index").exists() && !self.git(&compare).succeeds()? {
            let cause = format!("git still has changes that were staged in {}", show(self.place));
            bail!(Code::Refused.because(cause).hint("restore that checkout, and commit or discard them"));
        }
        Ok(())
    }

    /// For a worktree's record. The refs that all worktrees share stay.
    pub fn ensure_shared_refs_hold_all(&self) -> Result<()> {
        let own = OWN_REFS
            .iter()
            .fold(self.commits_of_head(&["--max-count=1"])?, |list, refs| list.arg(format!("--glob={refs}")));
        let unheld = OWN_REFS.iter().fold(own.arg("--not"), |list, refs| list.arg(format!("--exclude={refs}")));
        let unheld = unheld.arg("--glob=refs/*").arg("--").text()?;
        if unheld.is_empty() {
            return Ok(());
        }
        let commit = commits::short(&unheld);
        let cause = format!("{} has the commit {commit}, which is on no branch", show(self.place));
        bail!(Code::Refused.because(cause).hint(format!("give it one with `git branch NAME {commit}`, and try again")))
    }

    /// For a whole repository. Each commit must be on one of its remotes, or in `twin`, a git folder that stays.
    pub fn ensure_others_hold_all(&self, twin: Option<&Path>) -> Result<()> {
        let stashes = self.git(&["rev-list", "--walk-reflogs", "--ignore-missing", "refs/stash", "--"]).text()?;
        let own = stashes.lines().fold(self.commits_of_head(&["--parents", "--glob=refs/*"])?, GitCommand::arg);
        let unpushed = own.arg("--not").arg("--remotes").arg("--").text()?;
        let parents: HashSet<_> = unpushed.lines().flat_map(|line| line.split(' ').skip(1)).collect();
        for tip in unpushed.lines().filter_map(|line| line.split(' ').next()).filter(|commit| !parents.contains(commit))
        {
            let unheld =
                twin.map(|twin| git_for(twin, &["rev-list", "--max-count=1", tip, "--not", "--all", "--"]).line());
            if unheld.transpose()?.flatten().is_none_or(|commit| !commit.is_empty()) {
                let (place, commit) = (show(self.place), commits::short(tip));
                let cause = format!("the repository in {place} has the commit {commit}, which exists nowhere else");
                bail!(
                    Code::Refused
                        .because(cause)
                        .hint("push it, drop it if it is a stash, or move that repository out of the worktree")
                );
            }
        }
        Ok(())
    }

    /// Starts a `rev-list` of `HEAD`, and of the commits that only its reflog may hold.
    fn commits_of_head(&self, options: &[&str]) -> Result<GitCommand> {
        let list = self.git(&[&["rev-list"], options].concat());
        let Some(head) = self.git(&["rev-parse", "--quiet", "--verify", "HEAD"]).line()? else { return Ok(list) };
        let left = history::left_behind(self.git(&[]))?;
        Ok(left.iter().fold(list.arg("--ignore-missing").arg(head), GitCommand::arg))
    }
}
